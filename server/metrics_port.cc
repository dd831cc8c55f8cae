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

void AddStats(const BackendStats& stats, Page& page) {
  page.Add("roadlens_calls_running",
           "Builds, renders and queries, up to one for each thread.",
           stats.calls_running);
  page.Add("roadlens_calls_queued",
           "Builds, renders and queries beyond one for each thread.",
           stats.calls_queued);
  page.Add("roadlens_worlds", "Worlds that exist.", stats.worlds);
  page.Add("roadlens_worlds_expired_total",
           "Worlds that were left idle too long.", stats.worlds_expired);
  page.Add("roadlens_streams", "Open streams.", stats.streams);
  const auto add_caches = [&](const char* name, const char* help,
                              int64_t CacheStats::*figure) {
    page.Add(name, help, stats.maps.*figure, {{"cache", "maps"}});
    page.Add(name, help, stats.towns.*figure, {{"cache", "towns"}});
  };
  add_caches("roadlens_cache_entries", "Entries held.", &CacheStats::held);
  add_caches("roadlens_cache_hits_total", "Entries found.", &CacheStats::hits);
  add_caches("roadlens_cache_builds_total", "Builds started.",
             &CacheStats::builds);
  add_caches("roadlens_cache_evictions_total", "Idle entries freed.",
             &CacheStats::evictions);
  page.Add("process_resident_memory_bytes", "Resident memory.",
           stats.memory_resident_bytes);
  page.Add("roadlens_memory_reserved_bytes",
           "What running work is expected to take yet.",
           stats.memory_reserved_bytes);
  page.Add("roadlens_memory_limit_bytes", "--max_memory_mib, in bytes.",
           stats.memory_limit_bytes);
}

void AddEdits(const render::OverrideStats& edits, Page& page) {
  page.Add("roadlens_edit_mask_hits_total",
           "Cut-out overrides whose mask was ready.", edits.mask_hits);
  page.Add("roadlens_edit_mask_rebuilds_total", "Masks made.",
           edits.mask_rebuilds);
  page.Add("roadlens_edit_override_rebuilds_total", "Material overrides made.",
           edits.override_rebuilds);
  page.Add("roadlens_edit_copied_bytes_total", "Textures and masks made.",
           edits.bytes_copied);
  page.Add("roadlens_edit_overrides", "Material overrides held.",
           edits.overrides);
  page.Add("roadlens_edit_masks", "Masks held.", edits.masks);
  page.Add("roadlens_edit_held_bytes",
           "Uploaded pixels, textures and masks held.", edits.bytes_held);
}

class State final : public prometheus::Collectable {
 public:
  explicit State(const Backend& backend) : backend_(backend) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Page page;
    page.Add("roadlens_build_info", "Always 1.", 1,
             {{"version", Version()},
              {"build", BuildId()},
              {"simd", SimdTargetName()}});
    page.Add("roadlens_threads", "Threads in the worker pool.",
             backend_.workers.threads());
    page.Add("process_cpu_seconds_total", "User and system time.",
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    const BackendStats stats = backend_.Stats();
    AddStats(stats, page);
    AddEdits(stats.edits, page);
    return page.Take();
  }

 private:
  const Backend& backend_;
};

}  // namespace

MetricsPort::MetricsPort() = default;
MetricsPort::~MetricsPort() = default;

absl::StatusOr<std::unique_ptr<MetricsPort>> MetricsPort::Open(
    const Address& address, const Backend& backend) {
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
  port->state_ = std::make_shared<State>(backend);
  port->exposer_->RegisterCollectable(RecordedMetrics());
  port->exposer_->RegisterCollectable(port->state_);
  port->address_ = {address.host, port->exposer_->GetListeningPorts().front()};
  return port;
}

}  // namespace roadlens::server
