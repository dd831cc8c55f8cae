#include "server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "render/sensor/capture.h"

namespace roadlens::server {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

struct Families {
  Counters& Counter(const char* name, const char* help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }
  Histograms& Histogram(const char* name, const char* help) const {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(
        *registry);
  }

  std::shared_ptr<prometheus::Registry> registry =
      std::make_shared<prometheus::Registry>();
  Counters& calls = Counter("roadlens_calls_total", "Calls that have ended.");
  Counters& ticks =
      Counter("roadlens_ticks_total", "Ticks that streams have answered.");
  Histograms& latency =
      Histogram("roadlens_latency_seconds",
                "From a request, or a stream's message, to its answer.");
  Histograms& stages = Histogram("roadlens_render_stage_seconds",
                                 "Wall time of one stage of one shot.");
};

Families& All() {
  static Families* const families = new Families;
  return *families;
}

prometheus::Histogram& Times(Histograms& family, const char* label,
                             const char* value) {
  return family.Add({{label, value}},
                    prometheus::Histogram::BucketBoundaries{
                        0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                        0.25, 0.5, 1, 2.5, 5, 10, 30});
}

prometheus::Counter& Calls(const char* method, absl::StatusCode code) {
  return All().calls.Add(
      {{"method", method}, {"code", absl::StatusCodeToString(code)}});
}

void RecordStage(const char* stage, double seconds) {
  if (seconds > 0) Times(All().stages, "stage", stage).Observe(seconds);
}

}  // namespace

void DeclareMethod(const char* method) {
  Calls(method, absl::StatusCode::kOk);
  Times(All().latency, "method", method);
}

void CountCall(const char* method, absl::StatusCode code) {
  Calls(method, code).Increment();
}

void RecordLatency(const char* method, double seconds) {
  Times(All().latency, "method", method).Observe(seconds);
}

void CountTick(absl::StatusCode code) {
  All().ticks.Add({{"code", absl::StatusCodeToString(code)}}).Increment();
}

void RecordStageTimes(const render::StageTimes& times) {
  RecordStage("visibility", times.visibility_s);
  RecordStage("ground_truth", times.ground_truth_s);
  RecordStage("shading", times.shading_s);
  RecordStage("post", times.post_s);
}

void RecordEncodeTime(double seconds) { RecordStage("encode", seconds); }

std::shared_ptr<prometheus::Collectable> RecordedMetrics() {
  return All().registry;
}

}  // namespace roadlens::server
