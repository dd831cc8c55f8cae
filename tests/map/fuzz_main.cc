// A libFuzzer target: loads a map, then asks it every kind of question.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "core/random.h"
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

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Most byte changes only break the XML, so usually change a value instead.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned int seed) {
  constexpr const char* kValues[] = {
      "0",      "1",    "-1",     "2",    "-2",    "0.5",   "3",
      "20",     "-7.3", "1e-3",   "1e-9", "1e-12", "-1e-7", "1e-300",
      "4e-324", "1e3",  "9e7",    "-1e8", "1e9",   "1e300", "",
      "true",   "end",  "direct", "LHT"};
  roadlens::Random random(seed);
  std::string text(data, data + size);
  const size_t open =
      text.find("=\"", random.Below(static_cast<int>(size) + 1));
  const size_t close =
      open == std::string::npos ? open : text.find('"', open + 2);
  if (close == std::string::npos || random.Chance(0.25)) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  text.replace(open + 2, close - open - 2,
               kValues[random.Below(std::size(kValues))]);
  return text.copy(reinterpret_cast<char*>(data), max_size);
}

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
