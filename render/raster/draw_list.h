#ifndef ROADLENS_RENDER_RASTER_DRAW_LIST_H_
#define ROADLENS_RENDER_RASTER_DRAW_LIST_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/vector.h"
#include "render/image/rect.h"
#include "render/lens/lens.h"
#include "render/scene/scene.h"

namespace roadlens::render {

// Depth is clipped to this range. The sky reads as the far end, as in CARLA.
inline constexpr float kNearM = 0.05F;
inline constexpr float kFarM = 1000;

// In one view, so that the ids of all of a lens's faces fit 31 bits.
inline constexpr int kMaxMeshletsInView = (1 << 22) - 1;

// What the rasterizer looks through.
struct View {
  Mat3 world_to_view{1.0};  // To x right, y down, z forward: a reflection.
  Vec3 eye_m;
  Pinhole pinhole;
  // If set, rays are parallel and fx and fy are pixels per metre. The view
  // then has no near or far limit, and draws only what casts shadows.
  bool orthographic = false;
  // Chooses the levels of detail: pixels per radian, or per metre if
  // orthographic. The faces of one lens share it, so they meet without seams.
  double detail_px = 0;
};

// A view as an affine map from positions relative to `anchor_m` to (X, Y, Z).
// Z is depth, and (X / Z, Y / Z), or (X, Y) if orthographic, is in pixels from
// the middle of the image.
struct Projection {
  explicit Projection(const View& view);

  Vec3 anchor_m;  // Whole metres near the eye.
  Mat3f linear;
  Vec3f offset;
};

// One instance at one level of detail.
struct Draw {
  Rect pixels() const { return {x0, y0, x1, y1}; }

  const Scene* scene;
  int instance_index;
  const Instance* instance;
  const Mesh* mesh;
  // The instance's position less DrawList::anchor_m.
  Vec3f offset_m;
  // Its meshlets take the slots from here on.
  int32_t first_slot;
  // The size of a pixel at the nearest point of its box.
  float pixel_m;
  // No part of it is nearer to the eye than this, along the view's axis.
  float nearest_m;
  // The pixels it may touch, half-open.
  int16_t x0, y0, x1, y1;
};

// The instances inside a view's frustum, front to back.
struct DrawList {
  // Whole metres near the eye. Positions relative to it fit a float.
  Vec3 anchor_m;
  std::vector<Draw> draws;
  int32_t slot_count = 0;
  // Whether there were too many meshlets, so that the farthest are left out.
  bool is_overfull = false;
};

// Slots are numbered from 0 up to DrawList::slot_count.
DrawList CollectDraws(std::span<const Scene* const> scenes, const View& view);

// The mipmap level whose texels decide a cut-out meshlet's coverage.
int CutoutLevel(const Draw& draw, const Meshlet& meshlet);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_DRAW_LIST_H_
