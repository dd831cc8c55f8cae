#ifndef ROADLENS_RENDER_RASTER_DRAW_FINDER_H_
#define ROADLENS_RENDER_RASTER_DRAW_FINDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "render/image/rect.h"
#include "render/raster/draw_list.h"

namespace roadlens::render {

// Draws' numbers and their pixels, as PackedRects, with a vector to spare.
struct DrawRects {
  DrawRects() = default;
  explicit DrawRects(std::span<const Draw> draws);

  size_t count = 0;
  std::vector<int32_t> lows, highs, indices;
};

// Finds the draws that touch each of one thread's tiles.
class DrawFinder {
 public:
  // In their order, and valid until the next call. `all` is always the same.
  std::span<const int32_t> Find(const DrawRects& all, const Rect& window);

 private:
  // Tiles mostly come row by row, so a row's draws are picked out
  // first.
  Rect band_;
  DrawRects in_band_, in_window_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_DRAW_FINDER_H_
