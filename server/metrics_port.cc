#include "server/metrics_port.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <ctime>
#include <stdexcept>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "server/backend.h"
#include "server/errors.h"
#include "server/fingerprint.h"
#include "server/metrics.h"
#include "server/simd.h"
#include "server/version.h"

namespace roadlens::server {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Page {
 public:
  // A name that ends in _total is a counter, and any other a gauge. The series
  // of one name must follow each other.
  void Add(const char* name, const char* help, double value,
           Labels labels = {}) {
    if (families_.empty() || families_.back().name != name) {
      families_.push_back({name, help,
                           absl::EndsWith(name, "_total")
                               ? prometheus::MetricType::Counter
                               : prometheus::MetricType::Gauge});
    }
    families_.back().metric.push_back(
        {.label = std::move(labels), .counter = {value}, .gauge = {value}});
  }

  std::vector<prometheus::MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

class State final : public prometheus::Collectable {
 public:
  State(const Backend& backend, int threads)
      : backend_(backend), threads_(threads) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Page page;
    page.Add("roadlens_build_info", "Always 1.", 1,
             {{"version", Version()},
              {"build", BuildId()},
              {"simd", SimdTargetName()}});
    page.Add("roadlens_threads", "Threads in the worker pool.", threads_);
    page.Add("process_cpu_seconds_total", "User and system time.",
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    return page.Take();
  }

 private:
  const Backend& backend_;
  const int threads_;
};

}  // namespace

MetricsPort::MetricsPort() = default;
MetricsPort::~MetricsPort() = default;

absl::StatusOr<std::unique_ptr<MetricsPort>> MetricsPort::Open(
    const Address& address, const Backend& backend, int threads) {
  if (address.host.starts_with('[')) {
    // Debian builds prometheus-cpp's HTTP server without IPv6.
    return BadField("--metrics_listen", address.ToString(), "an IPv4 address");
  }
  std::unique_ptr<MetricsPort> port(new MetricsPort);
  try {
    port->exposer_ =
        std::make_unique<prometheus::Exposer>(std::vector<std::string>{
            "listening_ports", address.ToString(), "num_threads", "4",
            "request_timeout_ms", "2000"});
  } catch (const std::runtime_error&) {
    return CannotListen(address);
  }
  port->state_ = std::make_shared<State>(backend, threads);
  port->exposer_->RegisterCollectable(RecordedMetrics());
  port->exposer_->RegisterCollectable(port->state_);
  port->address_ = {address.host, port->exposer_->GetListeningPorts().front()};
  return port;
}

}  // namespace roadlens::server
