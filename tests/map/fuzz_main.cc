// A libFuzzer target: loads a map, then asks it every kind of question.

#include <cstdint>
#include <cstdlib>

#include "map/map.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

// Small, so that a run is quick and refusals are explored too.
constexpr BuildWork kBudget = {
    .segments = 2000, .steps = 50'000, .terms = 300'000, .records = 3000};
constexpr QueryWork kQueryBudget = {100, 2000, 100'000, 2000, 2000, 10'000};

void Require(bool claim) {
  if (!claim) std::abort();
}

void Ask(const Map& map, const Vec3& point_m) {
  for (const QueryMode mode : {QueryMode::kNearest, QueryMode::kNearestIfInside,
                               QueryMode::kContaining}) {
    const CertifiedResult result =
        map.CertifiedWaypoint(point_m, {kEveryLane, mode, 1e-6, kQueryBudget});
    if (!result.match) continue;
    const LaneMatch& match = *result.match;
    Require(match.distance_lower_m <= match.distance_upper_m &&
            match.distance_upper_m - match.distance_lower_m <= 1e-6);
    Require(map.WaypointAt(match.waypoint.position, PoseModel::kCarla).ok());
    for (const Step step :
         {Step::kNext, Step::kPrevious, Step::kLeft, Step::kRight}) {
      map.StepWaypoint(match.waypoint.position, step, 150, PoseModel::kExact,
                       kQueryBudget)
          .IgnoreError();
    }
  }
  map.PlaceOnGround({point_m});
  map.CarlaWaypoint(point_m, kAnyLane);
}

}  // namespace
}  // namespace roadlens::map

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace map = roadlens::map;
  const auto loaded =
      map::Map::Load({reinterpret_cast<const char*>(data), size}, map::kBudget);
  if (!loaded.ok()) return 0;
  const map::Road& road = (*loaded)->roads().back();
  for (const double s_m : {0.0, road.length_m / 3}) {
    map::Ask(**loaded, map::CrossSection(road, s_m).DrawnPoint(-1));
  }
  return 0;
}
