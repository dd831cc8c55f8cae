#ifndef ROADLENS_SERVER_WORLD_CALLS_H_
#define ROADLENS_SERVER_WORLD_CALLS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "roadlens/v1/world.pb.h"
#include "server/backend.h"

namespace roadlens::server {

// A world that no store holds yet. `checkpoint` is null for a fresh one.
absl::StatusOr<std::shared_ptr<World>> MakeWorld(
    Backend& backend, const std::string& map_id, const v1::TownSettings& town,
    const v1::Checkpoint* checkpoint, const v1::AssetEdits& edits);

// Applies `tick`, and returns the snapshot that it made. On an error the world
// is unchanged. A crowd is stood on the ground by `workers`, if they are idle.
absl::StatusOr<std::shared_ptr<const Snapshot>> ApplyTick(
    Workers& workers, World& world, const v1::Tick& tick,
    v1::Acknowledgement& acknowledgement);

absl::Status CreateWorld(Backend& backend,
                         const v1::CreateWorldRequest& request,
                         v1::CreateWorldResponse& response);

absl::Status DestroyWorld(Backend& backend,
                          const v1::DestroyWorldRequest& request,
                          v1::DestroyWorldResponse& response);

absl::Status Update(Backend& backend, const v1::UpdateRequest& request,
                    v1::Acknowledgement& response);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORLD_CALLS_H_
