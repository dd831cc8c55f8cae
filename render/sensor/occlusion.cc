#include "render/sensor/occlusion.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/parallel.h"
#include "render/sensor/hull.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/occlusion.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/sensor/slots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Finds the pixels of `area` where the object may be hidden: they show
// something else, and their rays meet its hull behind that. Prepares `scratch`
// so that only they can be drawn, which lets the rasterizer cull the rest of
// the object. Returns the rectangle around them, which for most objects is
// empty.
Rect OpenWhereHidden(const SamplePlanes& seen, const SlotTable& slots,
                     uint32_t id, const Hull& hull, const Rect& area,
                     SamplePlanes& scratch) {
  const int32_t* objects = slots.column(SlotTable::kObjectId);
  const F least_nearness = Splat(hull.least_nearness);
  std::array<std::array<uint8_t, kMaxTileWidth / kLanes>, kMaxTileHeight>
      open_bits{};
  Rect open{area.x1, area.y1, area.x0, area.y0};
  for (int y = area.y0; y < area.y1; ++y) {
    const float* row = seen.nearness.Row(y);
    for (int x = area.x0; x < area.x1; x += kLanes) {
      const F nearness = Load(row + x);
      if (!Any(nearness > least_nearness)) continue;
      const M other = hn::AndNot(Equal(LookUp(objects, &seen.ids.At(x, y)),
                                       SplatInt(static_cast<int32_t>(id))),
                                 Less(LaneIndex(), SplatInt(area.x1 - x)));
      if (!Any(other)) continue;
      const F x_px = ToFloat(LaneIndex() + SplatInt(x));
      const auto at = [&](const Vec3f& plane) HWY_ATTR {
        return x_px * plane.x + (static_cast<float>(y) * plane.y + plane.z);
      };
      F front = nearness;
      for (const Vec3f& plane : hull.entries) front = hn::Min(front, at(plane));
      F back = least_nearness;
      for (const Vec3f& plane : hull.exits) back = hn::Max(back, at(plane));
      const unsigned bits = Bits(hn::And(other, front > back));
      if (bits == 0) continue;
      open_bits[y - area.y0][(x - area.x0) / kLanes] = bits;
      open = Union(open, {x & -kRowAlignment, y,
                          x + static_cast<int>(std::bit_width(bits)), y + 1});
    }
  }
  const I lane_bit = SplatInt(1) << LaneIndex();
  for (int y = open.y0; y < open.y1; ++y) {
    for (int x = open.x0; x < PaddedWidth(open.x1); x += kLanes) {
      const M closed = Equal(
          SplatInt(open_bits[y - area.y0][(x - area.x0) / kLanes]) & lane_bit,
          SplatInt(0));
      Store(Select(closed, Splat(1e30F), Splat(1 / kFarM)),
            &scratch.nearness.At(x, y));
      Store(SplatInt(kSkyId), &scratch.ids.At(x, y));
    }
  }
  return open;
}

// The drawn pixels of `area`, each as many times as `uses` says, or once.
int CountDrawn(const Plane<int32_t>& ids, const Plane<int32_t>& uses,
               const Rect& area) {
  I sum = SplatInt(0);
  for (int y = area.y0; y < area.y1; ++y) {
    for (int x = area.x0; x < area.x1; x += kLanes) {
      sum += Select(Less(SplatInt(kSkyId), Load(&ids.At(x, y))),
                    uses.empty() ? SplatInt(1) : Load(&uses.At(x, y)),
                    SplatInt(0));
    }
  }
  return hn::GetLane(hn::SumOfLanes(kI, sum));
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(OpenWhereHidden);
HWY_EXPORT(CountDrawn);

Rect PixelsOf(const Draw& draw) { return {draw.x0, draw.y0, draw.x1, draw.y1}; }

// One object's draws on one face.
struct Subject {
  std::vector<int32_t> draws;
  Rect pixels;
  Hull hull;
};

// One for each object.
std::vector<Subject> FindSubjects(const View& view, std::span<const Draw> draws,
                                  std::span<const SceneObject* const> objects) {
  std::vector<Subject> subjects(objects.size());
  for (int32_t i = 0; i < std::ssize(draws); ++i) {
    const uint32_t id = draws[i].instance->object_id;
    if (id == 0) continue;
    const auto match =
        std::ranges::lower_bound(objects, id, {}, &SceneObject::id);
    if (match == objects.end() || (*match)->id != id) continue;
    Subject& subject = subjects[match - objects.begin()];
    subject.pixels = subject.draws.empty()
                         ? PixelsOf(draws[i])
                         : Union(subject.pixels, PixelsOf(draws[i]));
    subject.draws.push_back(i);
  }
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (!subjects[i].draws.empty())
      subjects[i].hull = MakeHull(view, *objects[i], draws, subjects[i].draws);
  }
  return subjects;
}

// Draws each object alone on one face, where it may be hidden.
void CountOnFace(const Visibility& visibility, int face,
                 std::span<const SceneObject* const> objects,
                 std::span<int> counts) {
  const Lens& lens = visibility.lens();
  const View view = FaceView(lens, lens.faces()[face], visibility.pose());
  const std::vector<Subject> subjects =
      FindSubjects(view, visibility.draws(face), objects);
  const TileGrid grid{view.pinhole.width, view.pinhole.height, kMaxTileWidth,
                      kMaxTileHeight};
  SamplePlanes scratch{{grid.width, grid.height}, {grid.width, grid.height}};
  const RasterJob job{.view = view,
                      .draws = visibility.draws(face),
                      .samples = {&scratch, 1},
                      .clears = false};
  ParallelFor(grid.count(), [&](int tile) {
    std::vector<int32_t> touching;
    for (size_t i = 0; i < subjects.size(); ++i) {
      const Subject& subject = subjects[i];
      Rect area = Intersection(grid.Tile(tile), subject.pixels);
      if (area.empty()) continue;
      area.x0 &= -kRowAlignment;
      area = HWY_DYNAMIC_DISPATCH(OpenWhereHidden)(
          visibility.face_samples(face), visibility.slots(), objects[i]->id,
          subject.hull, area, scratch);
      if (area.empty()) continue;
      touching.clear();
      for (const int32_t index : subject.draws) {
        if (!Intersection(area, PixelsOf(job.draws[index])).empty())
          touching.push_back(index);
      }
      RasterizeTile(job, area, touching);
      std::atomic_ref(counts[i]) +=
          HWY_DYNAMIC_DISPATCH(CountDrawn)(scratch.ids, lens.uses(face), area);
    }
  });
}

}  // namespace

std::vector<int> CountHiddenPixels(
    const Visibility& visibility, std::span<const SceneObject* const> objects) {
  std::vector<int> counts(objects.size());
  if (objects.empty()) return counts;
  for (int face = 0; face < std::ssize(visibility.lens().faces()); ++face)
    CountOnFace(visibility, face, objects, counts);
  return counts;
}

}  // namespace roadlens::render
#endif
