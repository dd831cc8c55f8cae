#include "server/server.h"

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <optional>

#include "core/status.h"
#include "server/backend.h"
#include "server/cgroup.h"
#include "server/drain.h"
#include "server/errors.h"
#include "server/fingerprint.h"
#include "server/limits.h"
#include "server/log.h"
#include "server/metrics_port.h"
#include "server/port.h"
#include "server/preload.h"
#include "server/sensor_service.h"
#include "server/simd.h"
#include "server/version.h"

namespace roadlens::server {
namespace {

struct Addresses {
  Address sensors;
  std::optional<Address> health;
  std::optional<Address> metrics;
};

absl::StatusOr<Addresses> CheckOptions(const ServerOptions& options) {
  constexpr int kMaxThreads = 1024;
  constexpr double kMaxDrainS = 3600;
  RETURN_IF_ERROR(CheckRange("--threads", options.threads, 0, kMaxThreads));
  RETURN_IF_ERROR(CheckRange("--drain_s", options.drain_s, 0, kMaxDrainS));
  Addresses addresses;
  ASSIGN_OR_RETURN(addresses.sensors,
                   Address::Parse("--listen", options.listen));
  RETURN_IF_ERROR(CheckExposure(addresses.sensors, options.security));
  if (!options.health_listen.empty()) {
    ASSIGN_OR_RETURN(addresses.health,
                     Address::Parse("--health_listen", options.health_listen));
  }
  if (!options.metrics_listen.empty()) {
    ASSIGN_OR_RETURN(addresses.metrics, Address::Parse("--metrics_listen",
                                                       options.metrics_listen));
  }
  return addresses;
}

}  // namespace

// Each part outlives those below it.
struct Server::Parts {
  std::chrono::milliseconds drain_time;
  Access access;
  std::unique_ptr<Port> health;
  std::optional<Backend> backend;
  std::unique_ptr<MetricsPort> metrics;
  std::vector<std::shared_ptr<World>> preloaded;
  Drain drain;
  std::unique_ptr<grpc::Service> service;
  std::unique_ptr<Port> sensors;

  void SetReady(bool ready) const {
    sensors->SetReady(ready);
    if (health) health->SetReady(ready);
  }
};

Server::Server() : parts_(std::make_unique<Parts>()) {}

Server::~Server() {
  Parts& parts = *parts_;
  if (!parts.sensors) return;
  parts.SetReady(false);
  Log(LogLevel::kInfo, "draining");
  parts.sensors->Close([&] {
    parts.drain.Begin();
    const int64_t unfinished =
        parts.drain.Finish(std::chrono::steady_clock::now() + parts.drain_time);
    if (unfinished == 0) return;
    Log(LogLevel::kWarning, "--drain_s is over", {{"calls_cut", unfinished}});
  });
  Log(LogLevel::kInfo, "stopped");
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const ServerOptions& options) {
  ASSIGN_OR_RETURN(const Addresses addresses, CheckOptions(options));
  std::unique_ptr<Server> self(new Server());
  Parts& parts = *self->parts_;
  parts.drain_time =
      std::chrono::milliseconds(static_cast<int64_t>(options.drain_s * 1000));
  ASSIGN_OR_RETURN(parts.access, Access::Load(options.security));
  if (addresses.health) {
    ASSIGN_OR_RETURN(parts.health, Port::OpenForHealth(*addresses.health));
    Log(LogLevel::kInfo, "serving health",
        {{"address", parts.health->address().ToString()}});
  }
  const int threads = options.threads > 0 ? options.threads : UsableCores();
  Backend& backend = parts.backend.emplace(threads, options.limits);
  if (addresses.metrics) {
    ASSIGN_OR_RETURN(parts.metrics,
                     MetricsPort::Open(*addresses.metrics, backend));
    Log(LogLevel::kInfo, "serving metrics",
        {{"address", parts.metrics->address().ToString()}});
  }

  if (!options.assets.empty()) {
    RETURN_IF_ERROR(
        backend.maps.OpenAssets(options.assets, options.asset_cache));
  }
  ASSIGN_OR_RETURN(parts.preloaded, Preload(backend, options.preload));

  parts.service = MakeSensorService(backend, parts.access, parts.drain);
  ASSIGN_OR_RETURN(
      parts.sensors,
      Port::OpenForSensors(addresses.sensors, options.security, parts.access,
                           *parts.service, options.limits));
  self->address_ = parts.sensors->address().ToString();
  if (options.security.insecure && !addresses.sensors.IsLoopback()) {
    Log(LogLevel::kWarning, "listening beyond loopback with --insecure");
  }
  parts.SetReady(true);
  Log(LogLevel::kInfo, "ready",
      {{"address", self->address_},
       {"version", Version()},
       {"build", BuildId()},
       {"simd", SimdTargetName()},
       {"threads", int64_t{threads}}});
  return self;
}

}  // namespace roadlens::server
