#ifndef ROADLENS_CLIENT_CPP_CLIENT_H_
#define ROADLENS_CLIENT_CPP_CLIENT_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/errors.h"
#include "client/cpp/options.h"
#include "client/cpp/tick_stream.h"
#include "roadlens/v1/sensor_service.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roadlens::client {

// The calls of SensorService, with statuses for errors and no limit on the size
// of a reply. Cheap to copy, and thread-safe.
//
// It keeps the maps that it loaded and a journal of each world that it made,
// and from these recovers a lost replica, an expired world or an evicted map.
// The id from CreateWorld goes on naming that world to this client and its
// copies.
class Client {
 public:
  // Connects to the "HOST:PORT" of a server or a proxy. Unavailable if none
  // answers in time.
  static absl::StatusOr<Client> Connect(const std::string& address,
                                        Options options = {});
  // For a channel of your own. Of `options` it reads `token`, `retry_for` and
  // `ignore_fingerprint`.
  explicit Client(const std::shared_ptr<grpc::Channel>& channel,
                  Options options = {});

  // How often one of its worlds was lost, and has been built again.
  int recoveries() const;

  // Reads a local OpenDRIVE file and uploads it.
  absl::StatusOr<v1::LoadMapResponse> LoadMapFile(
      const std::filesystem::path& path) const;

  absl::StatusOr<v1::LoadMapResponse> LoadMap(v1::LoadMapRequest request) const;
  absl::StatusOr<v1::CreateWorldResponse> CreateWorld(
      const v1::CreateWorldRequest& request) const;
  absl::Status DestroyWorld(const std::string& world_id) const;
  absl::StatusOr<v1::Acknowledgement> Update(
      const v1::UpdateRequest& request) const;
  absl::StatusOr<v1::UpdateAssetsResponse> UpdateAssets(
      v1::UpdateAssetsRequest request) const;
  absl::StatusOr<v1::ListAssetsResponse> ListAssets(
      const v1::ListAssetsRequest& request) const;
  absl::StatusOr<v1::Shot> RenderRgb(const v1::RenderRequest& request) const;
  absl::StatusOr<v1::Shot> RenderSemantic(
      const v1::RenderRequest& request) const;
  absl::StatusOr<v1::Shot> RenderDepth(const v1::RenderRequest& request) const;
  absl::StatusOr<v1::CaptureResponse> Capture(
      const v1::CaptureRequest& request) const;
  absl::StatusOr<TickStream> StreamTicks(v1::OpenStream open) const;
  absl::StatusOr<v1::CertifiedWaypointResponse> CertifiedWaypoint(
      const v1::CertifiedWaypointRequest& request) const;
  absl::StatusOr<v1::WaypointResponse> Waypoint(
      const v1::WaypointRequest& request) const;
  absl::StatusOr<v1::StepWaypointsResponse> StepWaypoints(
      const v1::StepWaypointsRequest& request) const;

 private:
  std::shared_ptr<Session> session_;
  bool reads_any_size_ = false;  // Whether its channel is known to.
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_CLIENT_H_
