#include "client/cpp/client.h"

#include <grpcpp/channel.h>

#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/channel.h"
#include "client/cpp/remote_world.h"

namespace roadlens::client {
namespace {

using Routing = Connection::Routing;

// Makes a call that needs only a map.
template <typename Request, typename Response>
absl::StatusOr<Response> AskMap(Connection& connection,
                                Method<Request, Response> method,
                                const Request& request,
                                const std::string& map_id,
                                Routing routing = Routing::kOwnReplica) {
  const Upload upload = connection.FindMap(map_id);
  Response response;
  absl::Status status =
      connection.Persist(routing, [&](const std::string& route) {
        return connection.WithMap(upload, route, [&] {
          return connection.Send(method, request, route, response);
        });
      });
  if (!status.ok()) return status;
  return response;
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address,
                                       Options options) {
  const auto channel = MakeChannel(address, options);
  if (!channel.ok()) return channel.status();
  absl::StatusOr<std::string> token = ReadToken(options);
  if (!token.ok()) return token.status();
  options.token = *std::move(token);
  const auto deadline =
      std::chrono::system_clock::now() + options.connect_timeout;
  Client client(*channel, std::move(options));
  client.reads_any_size_ = true;
  if ((*channel)->WaitForConnected(deadline)) return client;
  // Only a call tells why.
  const Connection& connection = client.session_->connection();
  v1::WaypointResponse none;
  const absl::Status why =
      connection.Send(&Stub::Waypoint, {}, connection.route(), none,
                      std::chrono::milliseconds(500));
  if (ReasonOf(why) != v1::Error::REASON_UNSPECIFIED) return client;
  return Unreachable(
      absl::StrCat("no server answers at ", address, ": ", why.message()));
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel, Options options)
    : session_(std::make_shared<Session>(channel, std::move(options))) {}

int Client::recoveries() const { return session_->connection().recoveries(); }

absl::StatusOr<v1::LoadMapResponse> Client::LoadMapFile(
    const std::filesystem::path& path) const {
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return bytes.status();
  v1::LoadMapRequest request;
  request.set_opendrive(*std::move(bytes));
  return LoadMap(std::move(request));
}

absl::StatusOr<v1::LoadMapResponse> Client::LoadMap(
    v1::LoadMapRequest request) const {
  Connection& connection = session_->connection();
  auto loaded = AskMap(connection, &Stub::LoadMap, request, "");
  if (loaded.ok()) {
    connection.KeepMap(loaded->map_id(), std::make_shared<v1::LoadMapRequest>(
                                             std::move(request)));
  }
  return loaded;
}

absl::StatusOr<v1::CreateWorldResponse> Client::CreateWorld(
    const v1::CreateWorldRequest& request) const {
  const absl::StatusOr<std::string> id = session_->CreateWorld(request);
  if (!id.ok()) return id.status();
  v1::CreateWorldResponse response;
  response.set_world_id(*id);
  return response;
}

absl::Status Client::DestroyWorld(const std::string& world_id) const {
  return session_->DestroyWorld(world_id);
}

absl::StatusOr<v1::Acknowledgement> Client::Update(
    const v1::UpdateRequest& request) const {
  if (!request.has_tick()) {
    return absl::InvalidArgumentError("tick is unset; expected a Tick");
  }
  return session_->FindWorld(request.world_id())
      ->Update(WireTick(request.tick()));
}

absl::StatusOr<v1::UpdateAssetsResponse> Client::UpdateAssets(
    v1::UpdateAssetsRequest request) const {
  const auto world = session_->FindWorld(request.world_id());
  return world->UpdateAssets(std::move(request));
}

absl::StatusOr<v1::ListAssetsResponse> Client::ListAssets(
    const v1::ListAssetsRequest& request) const {
  return session_->FindWorld(request.world_id())
      ->Ask(&Stub::ListAssets, request);
}

absl::StatusOr<v1::Shot> Client::RenderRgb(
    const v1::RenderRequest& request) const {
  return session_->FindWorld(request.world_id())
      ->Ask(&Stub::RenderRGB, request);
}

absl::StatusOr<v1::Shot> Client::RenderSemantic(
    const v1::RenderRequest& request) const {
  return session_->FindWorld(request.world_id())
      ->Ask(&Stub::RenderSemantic, request);
}

absl::StatusOr<v1::Shot> Client::RenderDepth(
    const v1::RenderRequest& request) const {
  return session_->FindWorld(request.world_id())
      ->Ask(&Stub::RenderDepth, request);
}

absl::StatusOr<v1::CaptureResponse> Client::Capture(
    const v1::CaptureRequest& request) const {
  if (request.has_world_id()) {
    return session_->FindWorld(request.world_id())
        ->Ask(&Stub::Capture, request);
  }
  Connection& connection = session_->connection();
  std::optional<v1::CaptureRequest> lenient;
  if (request.stand_alone().has_checkpoint() &&
      connection.options().ignore_fingerprint) {
    lenient.emplace(request)
        .mutable_stand_alone()
        ->mutable_checkpoint()
        ->set_ignore_fingerprint(true);
  }
  return AskMap(connection, &Stub::Capture, lenient ? *lenient : request,
                request.stand_alone().map_id(), Routing::kAnywhere);
}

absl::StatusOr<TickStream> Client::StreamTicks(v1::OpenStream open) const {
  // Chunks would only cost copies.
  if (reads_any_size_) {
    open.set_max_message_bytes(std::numeric_limits<int32_t>::max());
  }
  return TickStream::Open(session_, std::move(open));
}

absl::StatusOr<v1::CertifiedWaypointResponse> Client::CertifiedWaypoint(
    const v1::CertifiedWaypointRequest& request) const {
  return AskMap(session_->connection(), &Stub::CertifiedWaypoint, request,
                request.map_id());
}

absl::StatusOr<v1::WaypointResponse> Client::Waypoint(
    const v1::WaypointRequest& request) const {
  return AskMap(session_->connection(), &Stub::Waypoint, request,
                request.map_id());
}

absl::StatusOr<v1::StepWaypointsResponse> Client::StepWaypoints(
    const v1::StepWaypointsRequest& request) const {
  return AskMap(session_->connection(), &Stub::StepWaypoints, request,
                request.map_id());
}

}  // namespace roadlens::client
