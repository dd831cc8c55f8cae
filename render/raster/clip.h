#ifndef ROADLENS_RENDER_RASTER_CLIP_H_
#define ROADLENS_RENDER_RASTER_CLIP_H_

#include <array>
#include <span>

#include "core/vector.h"
#include "render/raster/draw_list.h"

namespace roadlens::render {

// Corners may lie this far from the middle of the image without clipping.
// It keeps snapped differences below 2^22.
inline constexpr float kGuardBandPx = 8000;

// A convex polygon in a Projection's space, one array per axis.
struct ClippedPolygon {
  // Each plane adds at most a corner; the rest is room for vector loads.
  static constexpr int kCapacity = 16;

  int count = 0;
  std::array<std::array<float, kCapacity>, 3> corners{};
};

// The part of a triangle inside the guard band and the world's planes `cuts`
// and, if perspective, beyond the near plane. Triangles that share an edge get
// the same points on it.
ClippedPolygon ClipTriangle(const std::array<Vec3f, 3>& triangle,
                            bool orthographic, const Projection& projection,
                            std::span<const ClipPlane> cuts);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_CLIP_H_
