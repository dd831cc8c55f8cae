#ifndef ROADLENS_SERVER_RIG_H_
#define ROADLENS_SERVER_RIG_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "roadlens/v1/camera.pb.h"
#include "roadlens/v1/world.pb.h"
#include "server/backend.h"
#include "server/cadence.h"
#include "server/shot_writer.h"

namespace roadlens::server {

using RigCameras = google::protobuf::RepeatedPtrField<v1::RigCamera>;
using Shots = google::protobuf::RepeatedPtrField<v1::Shot>;

// A set of checked cameras and their history. Every image that the server
// returns comes from Shoot. Not thread-safe.
class Rig {
 public:
  enum class Firing { kAll, kBySensorTick };

  // `backend` must outlive it. Cameras take their history from `checkpoint`, by
  // name. LIMIT_EXCEEDED if the server could never find the memory to Shoot.
  static absl::StatusOr<Rig> Make(const RigCameras& cameras,
                                  const v1::Checkpoint& checkpoint,
                                  Backend& backend);

  // NotFound, with the reason ACTOR_NOT_FOUND, if `has_actor` denies the parent
  // of any camera.
  absl::Status CheckParents(absl::FunctionRef<bool(uint32_t)> has_actor) const;

  // Finds the memory for a Shoot, to hold until that returns.
  absl::StatusOr<Lease> Reserve() const;

  // Fills the empty `shots` with one from each camera that fires.
  absl::Status Shoot(const render::Stage& stage, const Snapshot& snapshot,
                     Firing firing, Shots& shots);

  // Forgets every camera's history, unless its last shot was of `kept_frame`.
  void ForgetHistory(std::optional<uint64_t> kept_frame);
  void SaveHistory(v1::Checkpoint& checkpoint) const;

 private:
  struct Member {
    std::string name;
    uint32_t parent = 0;
    render::CameraSetup setup;  // Its poses are in the parent's frame.
    Outputs outputs;
    std::optional<Exposure> given_exposure;  // Until its first shot.
    std::optional<Cadence> history;
  };

  Rig(Backend& backend, int64_t shoot_bytes)
      : backend_(&backend), shoot_bytes_(shoot_bytes) {}

  static absl::StatusOr<Member> Read(const v1::RigCamera& given,
                                     const v1::Checkpoint& checkpoint);
  static absl::Status Fire(Member& member, const render::Frame& frame,
                           const Snapshot& snapshot, ShotWriter& writer,
                           v1::Shot& shot);

  Backend* backend_;
  int64_t shoot_bytes_;
  std::vector<Member> members_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_RIG_H_
