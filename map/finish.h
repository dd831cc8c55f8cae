#ifndef ROADLENS_MAP_FINISH_H_
#define ROADLENS_MAP_FINISH_H_

// The last steps of loading, which need the lane index. Each returns false if
// `ledger` refuses.

#include <vector>

#include "core/pose.h"
#include "map/lane_index.h"

namespace roadlens::map {

// Sets each junction's box and crossings.
[[nodiscard]] bool MeasureJunctions(const LaneIndex& index, Network& network,
                                    BuildLedger& ledger);

// Moves signals off driving lanes, and stands them on the ground.
[[nodiscard]] bool PlaceSignals(const LaneIndex& index, Network& network,
                                BuildLedger& ledger);

// See Map::spawn_points.
[[nodiscard]] bool FindSpawnPoints(const Network& network, BuildLedger& ledger,
                                   std::vector<Transform>& points);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_FINISH_H_
