#ifndef ROADLENS_CLIENT_CPP_REMOTE_WORLD_H_
#define ROADLENS_CLIENT_CPP_REMOTE_WORLD_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/connection.h"
#include "client/cpp/journal.h"

namespace roadlens::client {

using CameraHistory =
    google::protobuf::RepeatedPtrField<v1::Checkpoint::CameraHistory>;

// Where a world is now.
struct Place {
  std::string world_id;
  std::string route;

  bool operator==(const Place&) const = default;
};

// A world that outlives the replica that holds it: it is built again from its
// journal when it is lost. Thread-safe.
class RemoteWorld {
 public:
  // Returns false if the world moved meanwhile, and it must be called again.
  using Attempt = absl::FunctionRef<absl::StatusOr<bool>(const Place&)>;

  // Until Create it has no journal, as befits a world that another client made.
  // `connection` must outlive it.
  RemoteWorld(Connection& connection, const std::string& world_id)
      : connection_(connection), place_{world_id, connection.route()} {}

  // Returns the server's id for it.
  absl::StatusOr<std::string> Create(const v1::CreateWorldRequest& request);
  absl::Status Destroy();

  // Calls `attempt` until it works, and recovers the world in between.
  absl::Status Persist(Attempt attempt);
  bool CanRecover(const absl::Status& status) const;
  // Says that the world at `place` is gone, or may not be as the journal has
  // it.
  void Abandon(const Place& place);

  // Makes a call that changes nothing.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(Method<Request, Response> method,
                               Request request) {
    Response response;
    absl::Status status =
        Persist([&](const Place& place) -> absl::StatusOr<bool> {
          request.set_world_id(place.world_id);
          absl::Status sent =
              connection_.Send(method, request, place.route, response);
          if (!sent.ok()) return sent;
          return true;
        });
    if (!status.ok()) return status;
    return response;
  }
  absl::StatusOr<v1::Acknowledgement> Update(const WireTick& tick);
  absl::StatusOr<v1::UpdateAssetsResponse> UpdateAssets(
      v1::UpdateAssetsRequest request);

  bool WantsCheckpoint() const;
  // Notes a tick that was applied at `place`, and drops a checkpoint that only
  // the journal wanted. False if the world has moved without the tick.
  bool Record(const Place& place, const WireTick& tick,
              v1::Acknowledgement& acknowledgement);
  // What the checkpoint that made it said of cameras, for its first stream.
  CameraHistory TakeCameraHistory();

 private:
  // The caller of these three holds `mutex_`.
  absl::Status CreateAt(const v1::CreateWorldRequest& request,
                        const std::string& route);
  absl::Status DestroyHere() const;
  absl::Status Rebuild(const Journal& journal);

  // Where it is, after one try at building it again if it was lost.
  absl::StatusOr<Place> Locate();
  // Passes on the failure of a call that changes the world.
  absl::Status Doubt(const Place& place, absl::Status status);

  Connection& connection_;
  // These keep the journal in the server's order. They come before `mutex_`.
  std::mutex tick_turn_;
  std::mutex edit_turn_;
  mutable std::mutex mutex_;  // Guards what follows; held during a rebuild.
  Place place_;
  bool lost_ = false;
  Upload upload_;
  std::optional<Journal> journal_;
  CameraHistory camera_history_;
};

// A connection and the worlds that were made through it, by their first ids.
// Thread-safe.
class Session {
 public:
  Session(const std::shared_ptr<grpc::Channel>& channel, Options options)
      : connection_(channel, std::move(options)) {}

  Connection& connection() { return connection_; }

  absl::StatusOr<std::string> CreateWorld(
      const v1::CreateWorldRequest& request);
  // Never null: the server judges an id that is unknown here.
  std::shared_ptr<RemoteWorld> FindWorld(const std::string& world_id);
  absl::Status DestroyWorld(const std::string& world_id);

 private:
  Connection connection_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<RemoteWorld>> worlds_;
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_REMOTE_WORLD_H_
