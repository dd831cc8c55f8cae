#ifndef ROADLENS_CORE_TURNS_H_
#define ROADLENS_CORE_TURNS_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

#include "absl/functional/function_ref.h"

namespace roadlens {

// How often work that runs or waits asks whether it is still wanted.
inline constexpr std::chrono::milliseconds kPollPeriod{5};

// The right to use a processor, which only so many threads have at once. Those
// that wait are served in order. Thread-safe.
class Turns {
 public:
  // If no turn changes hands for `patience`, its holders are taken to be
  // blocked or deaf, and the first in line gets an extra one.
  explicit Turns(int count, std::chrono::milliseconds patience =
                                std::chrono::milliseconds(200))
      : patience_(patience), spare_(count) {}

  // Waits for a turn. Once `hurry` is true it takes an extra one.
  void Take(absl::FunctionRef<bool()> hurry);
  // Takes a turn only if one is spare.
  bool TryTake();
  void Give();

  // Below zero while extra turns are out.
  int spare() const { return spare_; }
  int waiting() const { return waiting_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Waiter {
    std::condition_variable wake;
    bool served = false;
  };

  void Serve(Waiter& waiter);

  const std::chrono::milliseconds patience_;
  std::mutex mutex_;  // Guards all below, though the counts may be read freely.
  std::atomic<int> spare_;
  std::atomic<int> waiting_ = 0;
  std::list<Waiter*> line_;
  Clock::time_point last_move_;
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_TURNS_H_
