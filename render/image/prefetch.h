#ifndef ROADLENS_RENDER_IMAGE_PREFETCH_H_
#define ROADLENS_RENDER_IMAGE_PREFETCH_H_

#include <hwy/cache_control.h>

#include "render/image/plane.h"
#include "render/image/rect.h"

namespace roadlens::render {

// Asks for the tile's part of row `y`, if the plane has one. A tile's rows are
// too short for the processor to notice that they are read in order.
template <typename T>
HWY_INLINE void PrefetchRow(const Plane<T>& plane, const Rect& tile, int y) {
  if (y >= plane.height()) return;
  for (int x = tile.x0; x < tile.x1; x += kRowAlignment)
    hwy::Prefetch(&plane.At(x, y));
}

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_IMAGE_PREFETCH_H_
