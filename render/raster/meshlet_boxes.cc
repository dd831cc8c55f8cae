#include "render/raster/meshlet_boxes.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/meshlet_boxes.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

template <bool kOrthographic>
HWY_INLINE void Project(const RasterJob& job, const Draw& draw,
                        const MeshletBoxes::Boxes& boxes) {
  const Vec2f first_px(draw.x0, draw.y0);
  const Vec2f half_px = (Vec2f(draw.x1, draw.y1) - first_px) / 2.0F;
  const Vec2f middle_px =
      first_px + half_px -
      Vec2f(job.view.pinhole.width, job.view.pinhole.height) / 2.0F;
  // Boxes are measured from the ray through the draw, where they are tight.
  Mat3f shear(1);
  if (!kOrthographic) shear[2] = Vec3f(-middle_px, 1);
  const Mat3f to_draw = shear * job.projection.linear;
  const Mat3f linear = to_draw * draw.instance->placement.basis;
  const Mat3f rows = glm::transpose(linear);
  const Vec3f offset = to_draw * draw.offset_m + shear * job.projection.offset -
                       Vec3f(kOrthographic ? middle_px : Vec2f(0), 0);
  const auto count = static_cast<int>(draw.mesh->meshlets.size());
  for (int first = 0; first < count; first += kLanes) {
    const auto load = [first](const auto& axes) HWY_ATTR {
      return F3{Load(&axes[0][first]), Load(&axes[1][first]),
                Load(&axes[2][first])};
    };
    const F3 center =
        linear * load(draw.mesh->meshlet_center_m) + Splat(offset);
    const F3 extent_m = load(draw.mesh->meshlet_extent_m);
    const F reach_m = Dot(extent_m, glm::abs(rows[2])) + kBoxMarginM;
    const F near_m = center.z - reach_m;
    const F far_m = center.z + reach_m;
    const F most = kOrthographic ? Splat(1) : 1.0F / Max(near_m, kNearM);
    const F least = kOrthographic ? Splat(1) : 1.0F / Max(far_m, kNearM);
    Store(kOrthographic ? -near_m : most, boxes.nearness + first);

    M inside = Less(LaneIndex(), SplatInt(count - first));
    if (!kOrthographic) inside = hn::And(inside, far_m > kNearM);
    const auto span = [&](F middle, int axis) HWY_ATTR {
      const Vec3f& row = rows[axis];
      const float half = half_px[axis];
      if constexpr (!kOrthographic) {
        // The sides' planes bound a long box much better than its rectangle.
        const F margin = (center.z + kBoxMarginM) * half;
        inside = hn::And(
            inside,
            hn::And(
                middle - Dot(extent_m, glm::abs(row - half * rows[2])) < margin,
                middle + Dot(extent_m, glm::abs(row + half * rows[2])) >
                    -margin));
      }
      const F reach = Dot(extent_m, glm::abs(row));
      const F low = hn::Min((middle - reach) * most, (middle - reach) * least);
      const F high = hn::Max((middle + reach) * most, (middle + reach) * least);
      const auto pixel = [&](F from_middle_px) HWY_ATTR {
        return RoundToInt(Clamp(from_middle_px, -half, half) +
                          (first_px[axis] + half));
      };
      const Pair pixels{pixel(low - 0.5F), pixel(high + 0.5F)};
      inside = hn::And(inside, Less(pixels.first, pixels.second));
      return pixels;
    };
    const auto [x0, x1] = span(center.x, 0);
    const auto [y0, y1] = span(center.y, 1);
    Store(x0 | hn::ShiftLeft<16>(y0), boxes.lows + first);
    Store(Select(inside, x1 | hn::ShiftLeft<16>(y1), SplatInt(0)),
          boxes.highs + first);
  }
}

}  // namespace

void ProjectMeshlets(const RasterJob& job, const Draw& draw,
                     const MeshletBoxes::Boxes& boxes) {
  job.view.orthographic ? Project<true>(job, draw, boxes)
                        : Project<false>(job, draw, boxes);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(ProjectMeshlets);

MeshletBoxes::MeshletBoxes(std::span<const Draw> draws)
    : is_found_(draws.size()) {
  if (draws.empty()) return;
  // Few distinct sizes let the buffer pool reuse them.
  const auto room = static_cast<int>(std::bit_ceil(
      draws.back().first_slot + draws.back().mesh->meshlets.size() +
      kMeshPadding * draws.size()));
  rects_ = {room, 2};
  nearness_ = {room, 1};
}

void MeshletBoxes::Find(const RasterJob& job, int draw_index,
                        const Boxes& boxes) {
  is_found_[job.first_draw + draw_index] = 1;
  HWY_DYNAMIC_DISPATCH(ProjectMeshlets)(job, job.draws[draw_index], boxes);
}

}  // namespace roadlens::render
#endif
