#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/service_type.h>

#include <chrono>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/backend.h"
#include "server/errors.h"
#include "server/limits.h"
#include "server/sensor_service.h"

namespace roadlens::server {
namespace {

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
  explicit Parts(const ServerOptions& options)
      : backend(options.threads, options.build_ceiling),
        service(MakeSensorService(backend)) {}

  Backend backend;
  std::unique_ptr<grpc::Service> service;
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
    RETURN_IF_ERROR(self->parts_->backend.maps.OpenAssets(options.assets,
                                                          options.asset_cache));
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
  builder.RegisterService(self->parts_->service.get());
  self->parts_->server = builder.BuildAndStart();
  if (!self->parts_->server) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", Quoted(options.listen),
                     ": the port is taken, or the host is not this machine"));
  }
  self->parts_->server->GetHealthCheckService()->SetServingStatus(
      "roadlens.v1.SensorService", true);
  self->address_ = absl::StrCat(host, ":", port);
  return self;
}

}  // namespace roadlens::server
