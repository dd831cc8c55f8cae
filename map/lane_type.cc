#include "map/lane_type.h"

#include "absl/strings/match.h"

namespace roadlens::map {
namespace {

// By bit.
constexpr absl::string_view kNames[] = {
    "none",     "driving",  "stop",       "shoulder", "biking",
    "sidewalk", "border",   "restricted", "parking",  "bidirectional",
    "median",   "special1", "special2",   "special3", "roadworks",
    "tram",     "rail",     "entry",      "exit",     "offramp",
    "onramp"};

}  // namespace

std::optional<LaneType> LaneTypeFromName(absl::string_view name) {
  for (size_t bit = 0; bit < std::size(kNames); ++bit) {
    if (absl::EqualsIgnoreCase(name, kNames[bit])) {
      return static_cast<LaneType>(1 << bit);
    }
  }
  return std::nullopt;
}

}  // namespace roadlens::map
