#ifndef ROADLENS_CORE_LEDGER_H_
#define ROADLENS_CORE_LEDGER_H_

#include <cstdint>

#include "absl/status/status.h"

namespace roadlens {

// ResourceExhausted, naming the limit and its value.
absl::Status LimitExhausted(const char* name, int64_t limit);
// InvalidArgument, naming the limit, if it is negative.
absl::Status CheckLimit(const char* name, int64_t limit);

// One counter of a `Work` struct and the name that users know its limit by.
template <class Work>
struct Resource {
  int64_t Work::*counter;
  const char* limit_name;
};

// The account of one operation, which pays for work before doing it. `Work` is
// a struct of counters that lists them in a static array `kResources`. Once a
// charge is refused, so is every later one. Not thread-safe.
template <class Work>
class Ledger {
 public:
  using Counter = int64_t Work::*;

  // A negative limit refuses everything, with InvalidArgument.
  explicit Ledger(const Work& limits) : limits_(limits) {
    for (const Resource<Work>& resource : Work::kResources) {
      if (limits.*resource.counter < 0 && ok()) refused_ = resource.counter;
    }
  }

  // Spends `amount`, or spends nothing and returns false.
  [[nodiscard]] bool Charge(Counter counter, uint64_t amount = 1) {
    if (!ok()) return false;
    if (amount > static_cast<uint64_t>(Left(counter))) {
      refused_ = counter;
      return false;
    }
    spent_.*counter += static_cast<int64_t>(amount);
    return true;
  }

  // For a resource that is held, not used up: records the peak `level`.
  [[nodiscard]] bool Reach(Counter counter, uint64_t level) {
    const auto peak = static_cast<uint64_t>(spent_.*counter);
    return Charge(counter, level > peak ? level - peak : 0);
  }

  // Spends all of `work`, as when a cached result stands in for a fresh one.
  [[nodiscard]] bool Charge(const Work& work) {
    for (const Resource<Work>& resource : Work::kResources) {
      if (!Charge(resource.counter, work.*resource.counter)) return false;
    }
    return true;
  }

  bool ok() const { return refused_ == nullptr; }
  const Work& spent() const { return spent_; }
  int64_t Left(Counter counter) const {
    return limits_.*counter - spent_.*counter;
  }

  // Says which limit refused, if one has.
  absl::Status status() const {
    for (const Resource<Work>& resource : Work::kResources) {
      if (resource.counter != refused_) continue;
      const int64_t limit = limits_.*refused_;
      return limit < 0 ? CheckLimit(resource.limit_name, limit)
                       : LimitExhausted(resource.limit_name, limit);
    }
    return absl::OkStatus();
  }

 private:
  Work limits_;
  Work spent_;
  Counter refused_ = nullptr;
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_LEDGER_H_
