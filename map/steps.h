#ifndef ROADLENS_MAP_STEPS_H_
#define ROADLENS_MAP_STEPS_H_

// Moves along and across lanes, by CARLA's rules. Positions must be on lanes.

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "map/network.h"
#include "map/waypoint.h"

namespace roadlens::map {

// The lane on the driver's right or left, which may be an oncoming one.
std::optional<LaneRef> Neighbour(const Network& network, LaneRef lane,
                                 bool right);

// The places `distance_m` of s ahead of `from`, or behind it.
absl::StatusOr<std::vector<LanePosition>> Travel(const Network& network,
                                                 const LanePosition& from,
                                                 bool ahead, double distance_m,
                                                 QueryLedger& ledger);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_STEPS_H_
