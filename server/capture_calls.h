#ifndef ROADLENS_SERVER_CAPTURE_CALLS_H_
#define ROADLENS_SERVER_CAPTURE_CALLS_H_

#include "absl/status/status.h"
#include "roadlens/v1/sensor_service.pb.h"
#include "server/backend.h"
#include "server/rig.h"

namespace roadlens::server {

// Applies `tick` and shoots it. A tick that lacks a camera's parent, or the
// memory for its shots, is refused before it changes the world.
absl::Status TickAndShoot(Workers& workers, World& world, const v1::Tick& tick,
                          Rig& rig, Rig::Firing firing, v1::TickResult& result);

absl::Status Capture(Backend& backend, const v1::CaptureRequest& request,
                     v1::CaptureResponse& response);

// A Capture of one camera and one output.
absl::Status Render(Backend& backend, v1::Output output,
                    const v1::RenderRequest& request, v1::Shot& response);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CAPTURE_CALLS_H_
