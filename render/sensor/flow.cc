#include "render/sensor/flow.h"

#include <algorithm>

#include "core/parallel.h"
#include "render/sensor/rewind.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/flow.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/lanes-inl.h"
#include "render/lens/point_row-inl.h"
#include "render/sensor/slots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The image's width if its rays repeat after that, so that flow must take the
// short way across its seam; else 0.
float PanoramaWidthPx(const Lens& lens) {
  const Vec3 axis(0, 0, 1);
  const std::optional<Vec3> again =
      lens.Unproject(*lens.Project(axis) + Vec2(lens.width(), 0));
  return again && glm::distance(*again, axis) < 1e-12
             ? static_cast<float>(lens.width())
             : 0;
}

// Writes each pixel's flow to x and y, and whether it is valid, 1 or 0, to z.
// `known` is a row to work in.
void TraceFlowRow(const Visibility& visibility, const Rewinds& rewinds, int y,
                  PointRow row, float* known) {
  const Lens& lens = visibility.lens();
  const int32_t* ids = visibility.ids().Row(y);
  const float* nearness = visibility.nearness().Row(y);
  const int32_t* objects = visibility.slots().column(SlotTable::kObjectId);
  const int32_t* draws = visibility.slots().column(SlotTable::kDraw);
  const bool is_pinhole = visibility.is_pinhole();
  const Rewind still = rewinds.still();
  const int count = visibility.ids().stride();
  lens.UnprojectRow(0, y, lens.width(), row);
  for (int x = 0; x < count; x += kLanes) {
    const F3 ray = Load(row, x);
    const M surface = Less(SplatInt(kOutsideLensId), Load(ids + x));
    // Dividing the point by its range leaves its direction, and suits the sky.
    const F per_range = Select(
        surface, is_pinhole ? Load(nearness + x) * ray.z : Load(nearness + x),
        Splat(0));
    F3 before = still.linear * ray + Splat(still.offset_m) * per_range;
    F valid = Splat(still.valid);
    // Scenery ids are negative here, and scenery stands still.
    const M actor = Less(SplatInt(0), LookUp(objects, ids + x));
    if (Any(actor)) {
      ForEachKey(
          LookUp(draws, ids + x), actor, [&](int draw, M lanes) HWY_ATTR {
            const Rewind& rewind = rewinds.Of(draw);
            before = Select(
                lanes, rewind.linear * ray + Splat(rewind.offset_m) * per_range,
                before);
            valid = Select(lanes, Splat(rewind.valid), valid);
          });
    }
    Store(before, row, x);
    Store(Select(surface, valid, Splat(0)), known + x);
  }
  lens.ProjectRow(count, row);
  const float period_px = PanoramaWidthPx(lens);
  const float y_px = static_cast<float>(y) + 0.5F;
  for (int x = 0; x < count; x += kLanes) {
    const F3 before = Load(row, x);
    const M seen = hn::AndNot(Equal(Load(ids + x), SplatInt(kOutsideLensId)),
                              before.z > 0.0F);
    F3 flow{ToFloat(LaneIndex() + SplatInt(x)) + 0.5F - before.x,
            y_px - before.y, Load(known + x)};
    if (period_px > 0)
      flow.x -= hn::Round(flow.x * (1 / period_px)) * period_px;
    Store(Select(seen, flow, Splat(Vec3f(0))), row, x);
  }
}

void PackFlowRow(PointRow row, int count, float* pairs, uint8_t* valid) {
  const hn::Rebind<uint8_t, IntTag> bytes;
  for (int x = 0; x < count; x += kLanes) {
    hn::StoreInterleaved2(Load(row.x + x), Load(row.y + x), kF, pairs + 2 * x);
    hn::StoreU(hn::DemoteTo(bytes, RoundToInt(Load(row.z + x))), bytes,
               valid + x);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(TraceFlowRow);
HWY_EXPORT(PackFlowRow);

constexpr int kRowsPerTask = 16;

}  // namespace

void WriteFlow(const Visibility& visibility, const Camera& camera,
               const Snapshot& snapshot, std::span<float> flow_px,
               std::span<uint8_t> valid) {
  const Rewinds rewinds(visibility, camera, snapshot, /*min_size_px=*/0);
  const int width = visibility.lens().width();
  ParallelRuns(
      visibility.lens().height(), kRowsPerTask, [&](int begin, int end) {
        Plane<float> rows(width, 6);
        Plane<uint8_t> bytes(width, 1);
        const PointRow row{rows.Row(0), rows.Row(1), rows.Row(2)};
        float* pairs = rows.Row(4);
        for (int y = begin; y < end; ++y) {
          HWY_DYNAMIC_DISPATCH(TraceFlowRow)
          (visibility, rewinds, y, row, rows.Row(3));
          HWY_DYNAMIC_DISPATCH(PackFlowRow)(row, width, pairs, bytes.Row(0));
          const size_t at = static_cast<size_t>(y) * width;
          if (!flow_px.empty()) std::copy_n(pairs, 2 * width, &flow_px[2 * at]);
          if (!valid.empty()) std::copy_n(bytes.Row(0), width, &valid[at]);
        }
      });
}

std::optional<MotionPlanes> MakeMotionPlanes(const Visibility& visibility,
                                             const Camera& camera,
                                             const Snapshot& snapshot) {
  const int width = visibility.lens().width();
  const int height = visibility.lens().height();
  const Rewinds rewinds(
      visibility, camera, snapshot,
      camera.post.motion_blur_min_object_screen_size / 100 * width);
  if (snapshot.step_s == 0 || !rewinds.any_motion()) return std::nullopt;
  MotionPlanes motion{{width, height}, {width, height}};
  ParallelRuns(height, kRowsPerTask, [&](int begin, int end) {
    Plane<float> rows(width, 2);
    for (int y = begin; y < end; ++y) {
      HWY_DYNAMIC_DISPATCH(TraceFlowRow)
      (visibility, rewinds, y,
       {motion.x_px.Row(y), motion.y_px.Row(y), rows.Row(0)}, rows.Row(1));
    }
  });
  return motion;
}

}  // namespace roadlens::render
#endif
