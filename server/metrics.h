#ifndef ROADLENS_SERVER_METRICS_H_
#define ROADLENS_SERVER_METRICS_H_

#include <chrono>
#include <memory>

#include "absl/status/status.h"

namespace prometheus {
class Collectable;
}  // namespace prometheus

namespace roadlens::render {
struct StageTimes;
}  // namespace roadlens::render

// What the process counts as it serves. Labels are fixed names, never a
// client's text. Thread-safe.

namespace roadlens::server {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Starts the series of `method` at zero, so that its first call shows as a
// rise.
void DeclareMethod(const char* method);

void CountCall(const char* method, absl::StatusCode code);
// From the arrival of a request, or of a stream's message, to its answer.
void RecordLatency(const char* method, double seconds);
// The outcome of one tick of a stream.
void CountTick(absl::StatusCode code);

void RecordStageTimes(const render::StageTimes& times);
void RecordEncodeTime(double seconds);

std::shared_ptr<prometheus::Collectable> RecordedMetrics();

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_METRICS_H_
