#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include <chrono>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "roadlens/v1/sensor_service.grpc.pb.h"
#include "server/asset_calls.h"
#include "server/capture_calls.h"
#include "server/errors.h"
#include "server/lane_calls.h"
#include "server/limits.h"
#include "server/map_calls.h"
#include "server/wire.h"
#include "server/world_calls.h"

namespace roadlens::server {
namespace {

using Context = grpc::ServerContext;

grpc::Status Finish(Context* context, const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  v1::Error error;
  ToProto(status, error);
  context->AddTrailingMetadata("roadlens-reason",
                               v1::Error::Reason_Name(error.reason()));
  context->AddTrailingMetadata("roadlens-retryable",
                               error.retryable() ? "true" : "false");
  return {static_cast<grpc::StatusCode>(error.code()), error.message()};
}

class SensorService final : public v1::SensorService::Service {
 public:
  explicit SensorService(const ServerOptions& options)
      : backend_(options.threads, options.build_ceiling) {}

  Backend& backend() { return backend_; }

  grpc::Status LoadMap(Context* context, const v1::LoadMapRequest* request,
                       v1::LoadMapResponse* response) override {
    return Finish(context, server::LoadMap(backend_, *request, *response));
  }

  grpc::Status CreateWorld(Context* context,
                           const v1::CreateWorldRequest* request,
                           v1::CreateWorldResponse* response) override {
    return Finish(context, server::CreateWorld(backend_, *request, *response));
  }

  grpc::Status DestroyWorld(Context* context,
                            const v1::DestroyWorldRequest* request,
                            v1::DestroyWorldResponse* response) override {
    return Finish(context, server::DestroyWorld(backend_, *request, *response));
  }

  grpc::Status Update(Context* context, const v1::UpdateRequest* request,
                      v1::Acknowledgement* response) override {
    return Finish(context, server::Update(backend_, *request, *response));
  }

  grpc::Status UpdateAssets(Context* context,
                            const v1::UpdateAssetsRequest* request,
                            v1::UpdateAssetsResponse* response) override {
    return Finish(context, server::UpdateAssets(backend_, *request, *response));
  }

  grpc::Status ListAssets(Context* context,
                          const v1::ListAssetsRequest* request,
                          v1::ListAssetsResponse* response) override {
    return Finish(context, server::ListAssets(backend_, *request, *response));
  }

  grpc::Status RenderRGB(Context* context, const v1::RenderRequest* request,
                         v1::Shot* shot) override {
    return Finish(context, Render(backend_, v1::OUTPUT_RGB, *request, *shot));
  }

  grpc::Status RenderSemantic(Context* context,
                              const v1::RenderRequest* request,
                              v1::Shot* shot) override {
    return Finish(context,
                  Render(backend_, v1::OUTPUT_SEMANTIC, *request, *shot));
  }

  grpc::Status RenderDepth(Context* context, const v1::RenderRequest* request,
                           v1::Shot* shot) override {
    return Finish(context, Render(backend_, v1::OUTPUT_DEPTH, *request, *shot));
  }

  grpc::Status Capture(Context* context, const v1::CaptureRequest* request,
                       v1::CaptureResponse* response) override {
    return Finish(context, server::Capture(backend_, *request, *response));
  }

  grpc::Status StreamTicks(
      Context* context,
      grpc::ServerReaderWriter<v1::StreamResponse, v1::StreamRequest>* wire)
      override {
    TickStream stream(backend_);
    const auto send = [&](const v1::StreamResponse& response) {
      return wire->Write(response);
    };
    absl::Status status;
    v1::StreamRequest request;
    while (status.ok() && wire->Read(&request)) {
      status = stream.Answer(request, send);
    }
    return Finish(context, status);
  }

  grpc::Status CertifiedWaypoint(
      Context* context, const v1::CertifiedWaypointRequest* request,
      v1::CertifiedWaypointResponse* response) override {
    return Finish(context,
                  server::CertifiedWaypoint(backend_, *request, *response));
  }

  grpc::Status Waypoint(Context* context, const v1::WaypointRequest* request,
                        v1::WaypointResponse* response) override {
    return Finish(context, server::Waypoint(backend_, *request, *response));
  }

  grpc::Status StepWaypoints(Context* context,
                             const v1::StepWaypointsRequest* request,
                             v1::StepWaypointsResponse* response) override {
    return Finish(context,
                  server::StepWaypoints(backend_, *request, *response));
  }

 private:
  Backend backend_;
};

// Returns the host.
absl::StatusOr<std::string> CheckOptions(const ServerOptions& options) {
  constexpr int kMaxThreads = 1024;
  RETURN_IF_ERROR(CheckRange("--threads", options.threads, 0, kMaxThreads));
  RETURN_IF_ERROR(map::BuildLedger(options.build_ceiling).status());
  const size_t colon = options.listen.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(options.listen.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    return BadField("--listen", Quoted(options.listen), "HOST:PORT");
  }
  return options.listen.substr(0, colon);
}

}  // namespace

struct Server::Parts {
  explicit Parts(const ServerOptions& options) : service(options) {}

  SensorService service;
  std::unique_ptr<grpc::Server> server;
};

Server::Server() = default;

Server::~Server() {
  if (!parts_->server) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() +
                           std::chrono::seconds(1));
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const ServerOptions& options) {
  ASSIGN_OR_RETURN(const std::string host, CheckOptions(options));
  std::unique_ptr<Server> self(new Server());
  self->parts_ = std::make_unique<Parts>(options);
  if (!options.assets.empty()) {
    RETURN_IF_ERROR(self->parts_->service.backend().maps.OpenAssets(
        options.assets, options.asset_cache));
  }

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(),
                           &port);
  // By default a second server would share the port and take half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(&self->parts_->service);
  self->parts_->server = builder.BuildAndStart();
  if (!self->parts_->server) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", Quoted(options.listen),
                     ": the port is taken, or the host is not this machine"));
  }
  self->parts_->server->GetHealthCheckService()->SetServingStatus(
      v1::SensorService::service_full_name(), true);
  self->address_ = absl::StrCat(host, ":", port);
  return self;
}

}  // namespace roadlens::server
