#ifndef ROADLENS_CORE_TASK_H_
#define ROADLENS_CORE_TASK_H_

#include <atomic>
#include <chrono>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/turns.h"

namespace roadlens {

// A piece of work that shares processors with others, and can be stopped. Each
// of its threads holds a turn. Once the task is no longer young, they pass
// their turns on at cancellation points (core/cancel.h) to whoever waits.
class Task {
 public:
  // Runs `work` on this thread when it has a turn, and returns its status.
  // `check` is called every kPollPeriod, by one thread at a time. If it gives
  // an error, `work` is stopped or never started, and that error is returned.
  static absl::Status Run(Turns& turns, absl::FunctionRef<absl::Status()> check,
                          absl::FunctionRef<absl::Status()> work);

  // What a thread is doing, which ParallelFor carries to its helpers.
  struct Role {
    Task* task = nullptr;
    bool interruptible = false;
  };
  static Role CurrentRole();

  // Runs `work` on this idle thread in `role`, unless no turn is spare.
  static void Help(Role role, absl::FunctionRef<void()> work);

  const Turns& turns() const { return turns_; }

 private:
  friend void CancellationPoint();
  using Time = std::chrono::nanoseconds;

  Task(Turns& turns, absl::FunctionRef<absl::Status()> check);

  bool ShouldStop(Time now);
  void Interrupt();

  Turns& turns_;
  const absl::FunctionRef<absl::Status()> check_;
  Time young_until_{};
  std::atomic<Time> next_check_;
  std::atomic<bool> stopped_ = false;
  std::mutex check_mutex_;
  absl::Status why_stopped_;  // Written once, before `stopped_`.
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_TASK_H_
