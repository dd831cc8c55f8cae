#ifndef ROADLENS_SERVER_MAP_CALLS_H_
#define ROADLENS_SERVER_MAP_CALLS_H_

#include "absl/status/status.h"
#include "roadlens/v1/map.pb.h"
#include "server/backend.h"

namespace roadlens::server {

absl::Status LoadMap(Backend& backend, const v1::LoadMapRequest& request,
                     v1::LoadMapResponse& response);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_MAP_CALLS_H_
