#ifndef ROADLENS_SERVER_LANE_CALLS_H_
#define ROADLENS_SERVER_LANE_CALLS_H_

#include "absl/status/status.h"
#include "roadlens/v1/lanes.pb.h"
#include "server/backend.h"

// A malformed request fails as a whole. A point whose budget runs out marks
// only its own row.

namespace roadlens::server {

absl::Status CertifiedWaypoint(Backend& backend,
                               const v1::CertifiedWaypointRequest& request,
                               v1::CertifiedWaypointResponse& response);

absl::Status Waypoint(Backend& backend, const v1::WaypointRequest& request,
                      v1::WaypointResponse& response);

absl::Status StepWaypoints(Backend& backend,
                           const v1::StepWaypointsRequest& request,
                           v1::StepWaypointsResponse& response);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_LANE_CALLS_H_
