#ifndef ROADLENS_RENDER_SENSOR_HULL_H_
#define ROADLENS_RENDER_SENSOR_HULL_H_

#include <array>
#include <span>

#include "render/raster/draw_list.h"

namespace roadlens::render {

// A box around an object, as a view sees it. Each plane gives, for a pixel
// (x, y, 1) from the view's middle, one over the depth at which that pixel's
// ray crosses a side.
struct Hull {
  // The ray enters at the least of `entries` and leaves at the greatest of
  // `exits`; it misses if that is the wrong way round.
  std::array<Vec3f, 3> entries;
  std::array<Vec3f, 6> exits;
  float least_nearness;  // At the farthest corner.
};

// Encloses the `chosen` draws of `object`, along the axes of its 3D box.
Hull MakeHull(const View& view, const SceneObject& object,
              std::span<const Draw> draws, std::span<const int32_t> chosen);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_HULL_H_
