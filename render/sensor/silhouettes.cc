#include "render/sensor/silhouettes.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/silhouettes.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/sensor/slots-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Prepares `area` of a pinhole's `scratch` so that only pixels where the object
// may be hidden can be drawn: those that show something else, nearer than the
// object's far end. The rasterizer then culls the rest of the object. Returns
// the rectangle around those pixels.
Rect OpenWhereHidden(const Visibility& visibility, uint32_t id,
                     float least_nearness, const Rect& area,
                     SamplePlanes& scratch) {
  const int32_t* objects = visibility.slots().column(SlotTable::kObjectId);
  Rect open{area.x1, area.y1, area.x0, area.y0};
  for (int y = area.y0; y < area.y1; ++y) {
    for (int x = area.x0; x < PaddedWidth(area.x1); x += kLanes) {
      M hidden = Load(&visibility.nearness().At(x, y)) > least_nearness;
      if (Any(hidden)) {
        hidden = hn::AndNot(
            Equal(LookUp(objects, &visibility.ids().At(x, y)),
                  SplatInt(static_cast<int32_t>(id))),
            hn::And(hidden, Less(LaneIndex(), SplatInt(area.x1 - x))));
      }
      Store(Select(hidden, Splat(1 / kFarM), Splat(1e30F)),
            &scratch.nearness.At(x, y));
      Store(SplatInt(kSkyId), &scratch.ids.At(x, y));
      const unsigned bits = Bits(hidden);
      if (bits != 0)
        open = Union(open, {x & -kRowAlignment, y,
                            x + static_cast<int>(std::bit_width(bits)), y + 1});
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
      const M drawn = hn::And(Less(SplatInt(kSkyId), Load(&ids.At(x, y))),
                              Less(LaneIndex(), SplatInt(area.x1 - x)));
      sum += Select(drawn, uses.empty() ? SplatInt(1) : Load(&uses.At(x, y)),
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

// One object's draws on one face.
struct Subject {
  std::vector<int32_t> draws;
  Rect pixels;
  float farthest_m = 0;  // Along the face's axis.
};

// One for each sighting.
std::vector<Subject> FindSubjects(const View& view, std::span<const Draw> draws,
                                  std::span<const Sighting> sightings) {
  std::vector<Subject> subjects(sightings.size());
  const Vec3 axis = glm::transpose(view.world_to_view)[2];
  for (int32_t i = 0; i < std::ssize(draws); ++i) {
    const Draw& draw = draws[i];
    const uint32_t id = draw.instance->object_id;
    if (id == 0) continue;
    const auto match =
        std::ranges::lower_bound(sightings, id, {}, &Sighting::id);
    if (match == sightings.end() || match->id != id) continue;
    Subject& subject = subjects[match - sightings.begin()];
    const Rect pixels{draw.x0, draw.y0, draw.x1, draw.y1};
    subject.pixels =
        subject.draws.empty() ? pixels : Union(subject.pixels, pixels);
    subject.draws.push_back(i);
    const Bounds& bounds_m = draw.scene->InstanceBounds(draw.instance_index);
    constexpr double kRoundingM = 0.01;
    subject.farthest_m = std::max(
        subject.farthest_m,
        static_cast<float>(glm::dot(axis, bounds_m.center() - view.eye_m) +
                           glm::dot(glm::abs(axis), bounds_m.extent()) +
                           kRoundingM));
  }
  return subjects;
}

// Draws each object alone on one face. A pinhole counts only its hidden pixels.
void CountOnFace(const Visibility& visibility, int face,
                 std::span<const Sighting> sightings, std::span<int> counts) {
  const Lens& lens = visibility.lens();
  const View view = FaceView(lens, lens.faces()[face], visibility.pose());
  const std::vector<Subject> subjects =
      FindSubjects(view, visibility.draws(face), sightings);
  const TileGrid grid{view.pinhole.width, view.pinhole.height, kMaxTileWidth,
                      kMaxTileHeight};
  SamplePlanes scratch{{grid.width, grid.height}, {grid.width, grid.height}};
  const RasterJob job{.view = view,
                      .draws = visibility.draws(face),
                      .samples = {&scratch, 1},
                      .clears = !visibility.is_pinhole()};
  ParallelFor(grid.count(), [&](int tile) {
    for (size_t i = 0; i < subjects.size(); ++i) {
      const Subject& subject = subjects[i];
      Rect area = Intersection(grid.Tile(tile), subject.pixels);
      if (area.empty()) continue;
      area.x0 &= -kRowAlignment;
      if (visibility.is_pinhole()) {
        area = HWY_DYNAMIC_DISPATCH(OpenWhereHidden)(
            visibility, sightings[i].id, 1 / subject.farthest_m, area, scratch);
        if (area.empty()) continue;
      }
      std::vector<int32_t> touching;
      for (const int32_t index : subject.draws) {
        const Draw& draw = job.draws[index];
        if (!Intersection(area, {draw.x0, draw.y0, draw.x1, draw.y1}).empty())
          touching.push_back(index);
      }
      RasterizeTile(job, area, touching);
      std::atomic_ref(counts[i]) +=
          HWY_DYNAMIC_DISPATCH(CountDrawn)(scratch.ids, lens.uses(face), area);
    }
  });
}

}  // namespace

std::vector<int> CountUnoccludedPixels(const Visibility& visibility,
                                       std::span<const Sighting> sightings) {
  std::vector<int> counts;
  for (const Sighting& sighting : sightings)
    counts.push_back(visibility.is_pinhole() ? sighting.pixels : 0);
  if (sightings.empty()) return counts;
  for (int face = 0; face < std::ssize(visibility.lens().faces()); ++face)
    CountOnFace(visibility, face, sightings, counts);
  return counts;
}

}  // namespace roadlens::render
#endif
