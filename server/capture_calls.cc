#include "server/capture_calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/world_calls.h"

namespace roadlens::server {
namespace {

absl::Status CheckFrame(const v1::CaptureRequest& request,
                        const Snapshot& snapshot) {
  if (!request.has_frame() || request.frame() == snapshot.frame) {
    return absl::OkStatus();
  }
  return WithReason(absl::FailedPreconditionError(absl::StrCat(
                        "frame is ", request.frame(),
                        ", but the world is at frame ", snapshot.frame)),
                    "FRAME_UNAVAILABLE");
}

absl::StatusOr<std::shared_ptr<World>> WorldOf(
    Backend& backend, const v1::CaptureRequest& request) {
  if (request.has_world_id()) return backend.worlds.Find(request.world_id());
  if (!request.has_stand_alone()) {
    return BadField("world", "unset", "world_id or stand_alone");
  }
  const v1::StandAloneWorld& alone = request.stand_alone();
  return MakeWorld(backend, alone.map_id(), alone.town(),
                   alone.has_checkpoint() ? &alone.checkpoint() : nullptr,
                   alone.edits());
}

}  // namespace

absl::Status TickAndShoot(Workers& workers, World& world, const v1::Tick& tick,
                          Rig& rig, Rig::Firing firing,
                          v1::TickResult& result) {
  RETURN_IF_ERROR(rig.CheckParents([&](uint32_t id) {
    return std::ranges::count(tick.actors(), id, &v1::Actor::id) > 0;
  }));
  ASSIGN_OR_RETURN(const Lease memory, rig.Reserve());
  v1::Acknowledgement applied;
  const auto before = tick.reset() ? world.snapshot() : nullptr;
  ASSIGN_OR_RETURN(const auto snapshot,
                   ApplyTick(workers, world, tick, applied));
  v1::Acknowledgement& acknowledgement = *result.mutable_acknowledgement();
  acknowledgement = std::move(applied);
  if (tick.reset()) {
    // One that is sent again must get the same shots.
    rig.ForgetHistory(snapshot == before ? std::optional(tick.frame())
                                         : std::nullopt);
  }
  const absl::Status status =
      rig.Shoot(world.stage(), *snapshot, firing, *result.mutable_shots());
  v1::Checkpoint history;
  rig.SaveHistory(history);
  *result.mutable_camera_history() = history.cameras();
  if (tick.return_checkpoint()) {
    acknowledgement.mutable_checkpoint()->MergeFrom(history);
  }
  return status;
}

absl::Status Capture(Backend& backend, const v1::CaptureRequest& request,
                     v1::CaptureResponse& response) {
  if (request.cameras().empty()) {
    return BadField("cameras", "empty", "at least one");
  }
  const v1::StandAloneWorld& alone = request.stand_alone();
  ASSIGN_OR_RETURN(const Lease place, backend.workers.Admit());
  ASSIGN_OR_RETURN(Rig rig,
                   Rig::Make(request.cameras(), alone.checkpoint(), backend));
  ASSIGN_OR_RETURN(const auto world, WorldOf(backend, request));
  if (!alone.has_tick()) {
    const std::shared_ptr<const Snapshot> snapshot = world->snapshot();
    RETURN_IF_ERROR(CheckFrame(request, *snapshot));
    ASSIGN_OR_RETURN(const Lease memory, rig.Reserve());
    return rig.Shoot(world->stage(), *snapshot, Rig::Firing::kAll,
                     *response.mutable_shots());
  }
  RETURN_IF_ERROR(CheckFrame(request, {.frame = alone.tick().frame()}));
  v1::TickResult result;
  RETURN_IF_ERROR(TickAndShoot(backend.workers, *world, alone.tick(), rig,
                               Rig::Firing::kAll, result));
  response.mutable_shots()->Swap(result.mutable_shots());
  response.mutable_acknowledgement()->Swap(result.mutable_acknowledgement());
  return absl::OkStatus();
}

absl::Status Render(Backend& backend, v1::Output output,
                    const v1::RenderRequest& request, v1::Shot& response) {
  v1::CaptureRequest capture;
  capture.set_world_id(request.world_id());
  if (request.has_frame()) capture.set_frame(request.frame());
  v1::RigCamera& camera = *capture.add_cameras();
  *camera.mutable_camera() = request.camera();
  v1::OutputRequest& wanted = *camera.add_outputs();
  wanted.set_output(output);
  *wanted.mutable_encoding() = request.encoding();
  v1::CaptureResponse captured;
  RETURN_IF_ERROR(Capture(backend, capture, captured));
  response.Swap(captured.mutable_shots(0));
  return absl::OkStatus();
}

}  // namespace roadlens::server
