#ifndef ROADLENS_MAP_GROUND_H_
#define ROADLENS_MAP_GROUND_H_

#include <optional>

#include "map/ground_grid.h"
#include "map/lane_index.h"
#include "map/waypoint.h"

namespace roadlens::map {

// A point this near to a lane is on its level: roads do not always meet
// exactly.
inline constexpr double kSeamM = 0.25;

// See Map::GroundAt. Also unset if `ledger` refuses.
std::optional<Ground> FindGround(const Network& network, const LaneIndex& index,
                                 const Vec3& point_m, QueryLedger& ledger);

// See Map::PlaceOnGround. `grid` must have a margin of kSeamM.
Transform PlaceOnGround(const Network& network, const LaneIndex& index,
                        const GroundGrid& grid, const Transform& transform);

// Keeps the plan position and the yaw, and lays the rest on the surface.
Transform StandOn(const Transform& transform, double z_m, const Vec3& normal);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_GROUND_H_
