#ifndef ROADLENS_CLIENT_CPP_CLIENT_H_
#define ROADLENS_CLIENT_CPP_CLIENT_H_

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "roadlens/v1/sensor_service.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roadlens::client {

// Why a call of this library failed; unspecified if the server did not say.
v1::Error::Reason ReasonOf(const absl::Status& status);
// Whether the same request may succeed later.
bool IsRetryable(const absl::Status& status);

// An open StreamTicks call. Destroying it cancels the call. One thread may Send
// while another Receives.
class TickStream {
 public:
  TickStream(TickStream&&) noexcept;
  TickStream& operator=(TickStream&&) noexcept;
  ~TickStream();

  const std::string& world_id() const;

  // Blocks while the server is behind, so read results as you go. False if the
  // stream has ended; Receive says why.
  bool Send(v1::Tick tick);
  // The result of the oldest tick not yet received, with its images whole. A
  // refused tick is an error here, and the stream goes on.
  absl::StatusOr<v1::TickResult> Receive();
  // Send, then Receive.
  absl::StatusOr<v1::TickResult> Step(v1::Tick tick);
  // Ends the stream, discarding results that were not received.
  absl::Status Close();

 private:
  friend class Client;
  struct Call;

  explicit TickStream(std::unique_ptr<Call> call);

  std::unique_ptr<Call> call_;
};

// The calls of SensorService, with statuses for errors and no limit on the size
// of a reply. Cheap to copy, and thread-safe.
class Client {
 public:
  // A plain-text connection to "HOST:PORT". Unavailable if no server answers
  // within `timeout`.
  static absl::StatusOr<Client> Connect(
      const std::string& address,
      std::chrono::milliseconds timeout = std::chrono::seconds(5));
  // For a channel with credentials or options of your own.
  explicit Client(std::shared_ptr<grpc::Channel> channel);

  // Reads a local OpenDRIVE file and uploads it.
  absl::StatusOr<v1::LoadMapResponse> LoadMapFile(
      const std::filesystem::path& path) const;

  absl::StatusOr<v1::LoadMapResponse> LoadMap(
      const v1::LoadMapRequest& request) const;
  absl::StatusOr<v1::CreateWorldResponse> CreateWorld(
      const v1::CreateWorldRequest& request) const;
  absl::Status DestroyWorld(const std::string& world_id) const;
  absl::StatusOr<v1::Acknowledgement> Update(
      const v1::UpdateRequest& request) const;
  absl::StatusOr<v1::UpdateAssetsResponse> UpdateAssets(
      const v1::UpdateAssetsRequest& request) const;
  absl::StatusOr<v1::ListAssetsResponse> ListAssets(
      const v1::ListAssetsRequest& request) const;
  absl::StatusOr<v1::Shot> RenderRgb(const v1::RenderRequest& request) const;
  absl::StatusOr<v1::Shot> RenderSemantic(
      const v1::RenderRequest& request) const;
  absl::StatusOr<v1::Shot> RenderDepth(const v1::RenderRequest& request) const;
  absl::StatusOr<v1::CaptureResponse> Capture(
      const v1::CaptureRequest& request) const;
  absl::StatusOr<TickStream> StreamTicks(const v1::OpenStream& open) const;
  absl::StatusOr<v1::CertifiedWaypointResponse> CertifiedWaypoint(
      const v1::CertifiedWaypointRequest& request) const;
  absl::StatusOr<v1::WaypointResponse> Waypoint(
      const v1::WaypointRequest& request) const;
  absl::StatusOr<v1::StepWaypointsResponse> StepWaypoints(
      const v1::StepWaypointsRequest& request) const;

 private:
  struct Connection;

  std::shared_ptr<Connection> connection_;
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_CLIENT_H_
