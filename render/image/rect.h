#ifndef ROADLENS_RENDER_IMAGE_RECT_H_
#define ROADLENS_RENDER_IMAGE_RECT_H_

#include <algorithm>

namespace roadlens::render {

// Pixels from (x0, y0) up to but not including (x1, y1).
struct Rect {
  int x0 = 0, y0 = 0, x1 = 0, y1 = 0;

  int width() const { return x1 - x0; }
  int height() const { return y1 - y0; }
  bool empty() const { return x0 >= x1 || y0 >= y1; }
};

// The smallest rectangle around two that are not empty.
inline Rect Union(const Rect& a, const Rect& b) {
  return {std::min(a.x0, b.x0), std::min(a.y0, b.y0), std::max(a.x1, b.x1),
          std::max(a.y1, b.y1)};
}
inline Rect Intersection(const Rect& a, const Rect& b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1),
          std::min(a.y1, b.y1)};
}

// An image cut into tiles, numbered row by row.
struct TileGrid {
  int width, height;
  int tile_width, tile_height;

  int columns() const { return (width + tile_width - 1) / tile_width; }
  int count() const {
    return columns() * ((height + tile_height - 1) / tile_height);
  }
  Rect Tile(int index) const {
    const int x0 = index % columns() * tile_width;
    const int y0 = index / columns() * tile_height;
    return {x0, y0, std::min(x0 + tile_width, width),
            std::min(y0 + tile_height, height)};
  }
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_IMAGE_RECT_H_
