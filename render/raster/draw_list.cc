#include "render/raster/draw_list.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel.h"
#include "render/image/rect.h"
#include "render/raster/slot_table.h"

namespace roadlens::render {
namespace {

static_assert(kMaxMeshletsInView < (1 << (31 - kTriangleBits)) / 8);

// Where a box may appear.
struct Footprint {
  Rect pixels;
  float nearest_m = 0;
};

class BoxProjector {
 public:
  BoxProjector(const View& view, const Projection& projection)
      : orthographic_(view.orthographic),
        anchor_m_(projection.anchor_m),
        rows_(glm::transpose(projection.linear)),
        offset_(projection.offset),
        half_px_(Vec2f(view.pinhole.width, view.pinhole.height) / 2.0F) {}

  // The pixels are empty if the box is out of view.
  Footprint Project(const Bounds& bounds_m) const {
    const Vec3f extent_m(bounds_m.extent());
    const Vec3f center = Vec3f(bounds_m.center() - anchor_m_) * rows_ + offset_;
    const float reach_m = glm::dot(glm::abs(rows_[2]), extent_m);
    Footprint footprint{.nearest_m = center.z - reach_m};
    Vec2f toward(0);
    Vec2f inverse_depths(1);
    if (!orthographic_) {
      const float farthest_m = center.z + reach_m;
      if (!(farthest_m > kNearM && footprint.nearest_m < kFarM)) return {};
      footprint.nearest_m = std::max(footprint.nearest_m, kNearM);
      inverse_depths = 1.0F / Vec2f(footprint.nearest_m, farthest_m);
      // Measuring from the ray toward the box keeps the bounds tight off axis.
      toward = glm::clamp(Vec2f(center) / std::max(center.z, kNearM), -half_px_,
                          half_px_);
    }
    std::array<int, 2> low, high;
    for (int axis = 0; axis < 2; ++axis) {
      const float middle = center[axis] - toward[axis] * center.z;
      const float reach =
          glm::dot(glm::abs(rows_[axis] - toward[axis] * rows_[2]), extent_m);
      const Vec2f lows = (middle - reach) * inverse_depths;
      const Vec2f highs = (middle + reach) * inverse_depths;
      const float origin = toward[axis] + half_px_[axis];
      const float size = 2 * half_px_[axis];
      low[axis] = static_cast<int>(
          std::clamp(origin + std::min(lows.x, lows.y), 0.0F, size));
      high[axis] = static_cast<int>(
          std::clamp(origin + std::max(highs.x, highs.y) + 1, 0.0F, size));
    }
    footprint.pixels = {low[0], low[1], high[0], high[1]};
    return footprint;
  }

 private:
  bool orthographic_;
  Vec3 anchor_m_;
  Mat3f rows_;
  Vec3f offset_;
  Vec2f half_px_;
};

float PixelSizeM(const View& view, const Bounds& bounds_m) {
  // Distance, unlike depth, does not change as the camera turns.
  const double distance_m =
      view.orthographic
          ? 1
          : glm::distance(view.eye_m,
                          glm::clamp(view.eye_m, bounds_m.min, bounds_m.max));
  return static_cast<float>(distance_m / view.detail_px);
}

const Mesh& ChooseLevel(const Instance& instance, const View& view,
                        float pixel_m) {
  const std::vector<Model::Level>& levels = instance.model->levels;
  if (instance.near_m > 0 && !view.orthographic) {
    const double distance_m =
        glm::distance(view.eye_m, instance.placement.position_m);
    return (distance_m < instance.near_m ? levels.front() : levels.back()).mesh;
  }
  const Mat3f& basis = instance.placement.basis;
  const float scale = std::sqrt(
      std::max({glm::dot(basis[0], basis[0]), glm::dot(basis[1], basis[1]),
                glm::dot(basis[2], basis[2])}));
  size_t level = 0;
  while (level + 1 < levels.size() &&
         levels[level + 1].error_m * scale <= pixel_m)
    ++level;
  return levels[level].mesh;
}

// A stable counting sort on the leading bits of the depth: the order only has
// to be good enough for occlusion culling.
std::vector<Draw> FrontToBack(const std::vector<Draw>& draws) {
  float front_m = kFarM;
  for (const Draw& draw : draws) front_m = std::min(front_m, draw.nearest_m);
  constexpr int kBuckets = 384;  // 32 for each doubling of the depth.
  const auto bucket = [&](const Draw& draw) {
    const float behind_m = 1 + (draw.nearest_m - front_m);
    return std::min(
        (std::bit_cast<int32_t>(behind_m) - std::bit_cast<int32_t>(1.0F)) >> 18,
        kBuckets - 1);
  };
  std::array<int, kBuckets> starts{};
  for (const Draw& draw : draws) ++starts[bucket(draw)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  std::vector<Draw> sorted(draws.size());
  for (const Draw& draw : draws) sorted[starts[bucket(draw)]++] = draw;
  return sorted;
}

}  // namespace

Projection::Projection(const View& view)
    : anchor_m(glm::floor(view.eye_m + 0.5)) {
  const Pinhole& pinhole = view.pinhole;
  const Vec3 shift_px(pinhole.cx - pinhole.width / 2.0,
                      pinhole.cy - pinhole.height / 2.0, 0);
  Mat3 scale(Vec3(pinhole.fx, 0, 0), Vec3(0, pinhole.fy, 0), Vec3(0, 0, 1));
  if (!view.orthographic) scale[2] += shift_px;
  const Mat3 to_clip = scale * view.world_to_view;
  linear = Mat3f(to_clip);
  offset = Vec3f(to_clip * (anchor_m - view.eye_m) +
                 (view.orthographic ? shift_px : Vec3(0)));
}

DrawList CollectDraws(std::span<const Scene* const> scenes, const View& view) {
  const Projection projection(view);
  const BoxProjector projector(view, projection);
  std::vector<std::pair<const Scene*, int>> candidates;
  for (const Scene* scene : scenes) {
    scene->VisitInstances(
        [&](const Bounds& bounds_m) {
          return !projector.Project(bounds_m).pixels.empty();
        },
        [&](int index) { candidates.emplace_back(scene, index); });
  }
  // Those out of view, or too small to draw, are left without a mesh.
  std::vector<Draw> draws(candidates.size());
  const auto prepare = [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      // Instances mostly come from far caches.
      const auto [next_scene, next] = candidates[std::min(i + 6, end - 1)];
      hwy::Prefetch(&next_scene->InstanceBounds(next));
      hwy::Prefetch(&next_scene->instances()[next]);
      hwy::Prefetch(&next_scene->instances()[next].placement.position_m.z);

      const auto [scene, index] = candidates[i];
      const Bounds& bounds_m = scene->InstanceBounds(index);
      const auto [pixels, nearest_m] = projector.Project(bounds_m);
      if (pixels.empty()) continue;
      const Instance& instance = scene->instances()[index];
      const float pixel_m = PixelSizeM(view, bounds_m);
      const Mesh& mesh = ChooseLevel(instance, view, pixel_m);
      if (mesh.meshlets.empty()) continue;
      draws[i] = {.scene = scene,
                  .instance_index = index,
                  .instance = &instance,
                  .mesh = &mesh,
                  .offset_m = Vec3f(instance.placement.position_m -
                                    projection.anchor_m),
                  .pixel_m = pixel_m,
                  .nearest_m = nearest_m,
                  .x0 = static_cast<int16_t>(pixels.x0),
                  .y0 = static_cast<int16_t>(pixels.y0),
                  .x1 = static_cast<int16_t>(pixels.x1),
                  .y1 = static_cast<int16_t>(pixels.y1)};
    }
  };
  const auto count = static_cast<int>(candidates.size());
  if (view.orthographic) {
    prepare(0, count);  // Shadow pages already keep every thread busy.
  } else {
    ParallelRuns(count, 256, prepare);
  }
  std::erase_if(draws, [](const Draw& draw) { return draw.mesh == nullptr; });
  DrawList list{projection.anchor_m, FrontToBack(draws)};
  size_t kept = 0;
  for (Draw& draw : list.draws) {
    const size_t end = list.slot_count + draw.mesh->meshlets.size();
    list.is_overfull = end > kMaxMeshletsInView;
    if (list.is_overfull) break;
    draw.first_slot = std::exchange(list.slot_count, static_cast<int32_t>(end));
    ++kept;
  }
  list.draws.resize(kept);
  return list;
}

int CutoutLevel(const Draw& draw, const Meshlet& meshlet) {
  const Material& material = draw.scene->Resolve(*meshlet.material);
  const CoverageMask& mask = material.coverage();
  float uv_per_m = meshlet.uv_per_m;
  if (const std::optional<UvTransform>& uv = material.uv_transform) {
    uv_per_m *= std::sqrt(
        std::abs(uv->per_u.x * uv->per_v.y - uv->per_u.y * uv->per_v.x));
  }
  const float texels_per_px = uv_per_m * static_cast<float>(mask.size()) *
                              draw.pixel_m /
                              glm::length(draw.instance->placement.basis[2]);
  return std::min(std::ilogb(std::max(texels_per_px * 1.5F, 1.0F)),
                  mask.coarsest_level());
}

}  // namespace roadlens::render
