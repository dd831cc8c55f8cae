#ifndef ROADLENS_SERVER_SERVER_H_
#define ROADLENS_SERVER_SERVER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/limits.h"
#include "server/security.h"

namespace roadlens::server {

// The flags of the same names.
struct ServerOptions {
  std::string listen = "127.0.0.1:50051";  // Port 0 picks a free one.
  std::string health_listen;               // Empty for none.
  std::string metrics_listen;              // Empty for none.
  SecurityOptions security;
  int threads = 0;  // 0 is UsableCores().
  double drain_s = 25;
  Limits limits;
  std::string assets;  // The path of a manifest, or empty for none.
  std::string asset_cache = ".cache/carla-assets";
  std::vector<std::string> preload;
};

// The sensor service, with health, reflection and metrics. It serves from Start
// until it is destroyed.
class Server {
 public:
  // The health port opens first, and the sensor port only once assets and maps
  // are loaded. InvalidArgument for a bad option; Unavailable if an address is
  // taken; the errors of the files that the options name.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const ServerOptions& options);

  // Turns not ready, stops listening, and ends each call with UNAVAILABLE once
  // it has answered its current message, or after `drain_s`.
  ~Server();

  // As HOST:PORT, with the port that it got.
  const std::string& address() const { return address_; }

 private:
  struct Parts;

  Server();

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SERVER_H_
