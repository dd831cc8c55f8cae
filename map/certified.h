#ifndef ROADLENS_MAP_CERTIFIED_H_
#define ROADLENS_MAP_CERTIFIED_H_

#include <optional>

#include "absl/status/status.h"
#include "map/lane_index.h"
#include "map/waypoint.h"

namespace roadlens::map {

// Returns InvalidArgument, naming the field.
absl::Status CheckOptions(const CertifiedOptions& options);

// Whether queries accept it: finite, and within 1e9 m on each axis.
bool IsUsablePoint(const Vec3& point_m);

// See Map::CertifiedWaypoint. `options` must have passed CheckOptions.
CertifiedResult CertifiedQuery(const Network& network, const LaneIndex& index,
                               const Vec3& point_m,
                               const CertifiedOptions& options,
                               std::optional<double> yaw_deg);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_CERTIFIED_H_
