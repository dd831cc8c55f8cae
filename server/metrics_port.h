#ifndef ROADLENS_SERVER_METRICS_PORT_H_
#define ROADLENS_SERVER_METRICS_PORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/address.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace roadlens::server {

struct Backend;

// Serves GET /metrics in Prometheus's text format: what metrics.h has recorded,
// and the present state of a backend and of the process.
class MetricsPort {
 public:
  // `backend` must outlive the port. Unavailable if the address cannot be had.
  static absl::StatusOr<std::unique_ptr<MetricsPort>> Open(
      const Address& address, const Backend& backend);

  ~MetricsPort();

  // With the port number that it got.
  const Address& address() const { return address_; }

 private:
  MetricsPort();

  std::shared_ptr<prometheus::Collectable> state_;
  std::unique_ptr<prometheus::Exposer> exposer_;
  Address address_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_METRICS_PORT_H_
