#ifndef ROADLENS_MAP_FINISH_H_
#define ROADLENS_MAP_FINISH_H_

// The last steps of loading, which need the lane index. Each fails only if
// `ledger` refuses.

#include <vector>

#include "core/pose.h"
#include "map/lane_index.h"

namespace roadlens::map {

// Sets each junction's box and crossings.
absl::Status MeasureJunctions(const LaneIndex& index, Network& network,
                              BuildLedger& ledger);

// Moves signals off driving lanes, and stands them on the ground.
absl::Status PlaceSignals(const LaneIndex& index, Network& network,
                          BuildLedger& ledger);

// See Map::spawn_points.
absl::StatusOr<std::vector<Transform>> FindSpawnPoints(const Network& network,
                                                       BuildLedger& ledger);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_FINISH_H_
