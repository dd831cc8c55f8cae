#ifndef ROADLENS_SERVER_SERVER_H_
#define ROADLENS_SERVER_SERVER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "map/budget.h"

namespace roadlens::server {

struct ServerOptions {
  std::string listen = "127.0.0.1:50051";  // Port 0 picks a free one.
  int threads = 0;                         // 0 is one for each core.
  map::BuildWork build_ceiling;            // No LoadMap may spend more.
  std::string assets;  // The path of a manifest, or empty for none.
  std::string asset_cache = ".cache/carla-assets";
};

// The sensor service, with gRPC's health and reflection services. It serves
// from Start until it is destroyed.
class Server {
 public:
  // InvalidArgument for a bad option; Unavailable if the address is taken;
  // the errors of Registry::Open for its assets.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const ServerOptions& options);

  // Lets calls finish for a moment, then cancels the rest.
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
