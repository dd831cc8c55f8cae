#ifndef ROADLENS_MAP_LANE_TYPE_H_
#define ROADLENS_MAP_LANE_TYPE_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace roadlens::map {

// A set of lane types.
using LaneMask = uint32_t;

// CARLA's LaneType bits.
enum LaneType : LaneMask {
  kLaneNone = 1 << 0,
  kLaneDriving = 1 << 1,
  kLaneStop = 1 << 2,
  kLaneShoulder = 1 << 3,
  kLaneBiking = 1 << 4,
  kLaneSidewalk = 1 << 5,
  kLaneBorder = 1 << 6,
  kLaneRestricted = 1 << 7,
  kLaneParking = 1 << 8,
  kLaneBidirectional = 1 << 9,
  kLaneMedian = 1 << 10,
  kLaneSpecial1 = 1 << 11,
  kLaneSpecial2 = 1 << 12,
  kLaneSpecial3 = 1 << 13,
  kLaneRoadWorks = 1 << 14,
  kLaneTram = 1 << 15,
  kLaneRail = 1 << 16,
  kLaneEntry = 1 << 17,
  kLaneExit = 1 << 18,
  kLaneOffRamp = 1 << 19,
  kLaneOnRamp = 1 << 20,
};

// CARLA's Any, which leaves out kLaneNone.
inline constexpr LaneMask kAnyLane = ~LaneMask{kLaneNone};
inline constexpr LaneMask kEveryLane = ~LaneMask{0};

// By OpenDRIVE name, in any case; nullopt if CARLA has no such type.
std::optional<LaneType> LaneTypeFromName(absl::string_view name);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_LANE_TYPE_H_
