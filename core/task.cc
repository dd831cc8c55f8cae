#include "core/task.h"

#include <ctime>
#include <thread>
#include <utility>

#include "core/cancel.h"

namespace roadlens {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

// Ordinary frames finish in order, undisturbed. Were they all to share the
// processors, they would all hold their memory at once, and all be late.
constexpr milliseconds kYouth{60};
constexpr milliseconds kShortestTurn{20};

// Thrown at a cancellation point, and caught only by Task::Run.
struct Stop {};

thread_local Task::Role current;
thread_local nanoseconds turn_began;

// Good to a few milliseconds, and several times cheaper than steady_clock.
nanoseconds Now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

// Gives this thread a role for as long as it holds a turn.
class HeldTurn {
 public:
  HeldTurn(Turns& turns, Task::Role role) : turns_(turns) {
    current = role;
    turn_began = Now();
  }
  ~HeldTurn() {
    current = {};
    turns_.Give();
  }

 private:
  Turns& turns_;
};

}  // namespace

Task::Task(Turns& turns, absl::FunctionRef<absl::Status()> check)
    : turns_(turns), check_(check), next_check_(Now() + kPollPeriod) {}

absl::Status Task::Run(Turns& turns, absl::FunctionRef<absl::Status()> check,
                       absl::FunctionRef<absl::Status()> work) {
  Task task(turns, check);
  turns.Take([&] { return task.ShouldStop(Now()); });
  const HeldTurn turn(turns, {&task, true});
  task.young_until_ = Now() + kYouth;
  try {
    CancellationPoint();
    return work();
  } catch (const Stop&) {
    return task.why_stopped_;
  }
}

Task::Role Task::CurrentRole() { return current; }

void Task::Help(Role role, absl::FunctionRef<void()> work) {
  if (!role.task->turns_.TryTake()) return;
  const HeldTurn turn(role.task->turns_, role);
  work();
}

bool Task::ShouldStop(Time now) {
  if (now < next_check_.load(std::memory_order_relaxed)) return stopped_;
  const std::unique_lock lock(check_mutex_, std::try_to_lock);
  if (lock && !stopped_) {
    next_check_ = now + kPollPeriod;
    why_stopped_ = check_();
    stopped_ = !why_stopped_.ok();
  }
  return stopped_;
}

void Task::Interrupt() {
  const Time now = Now();
  if (ShouldStop(now)) throw Stop();
  // Giving way to a long line would only start them all, and finish none.
  const int waiting = turns_.waiting();
  if (waiting == 0 || now < young_until_ + (waiting - 1) * kShortestTurn ||
      now < turn_began + kShortestTurn) {
    return;
  }
  turns_.Give();
  turns_.Take([this] { return ShouldStop(Now()); });
  turn_began = Now();
  if (stopped_) throw Stop();
}

void CancellationPoint() {
  if (current.interruptible) current.task->Interrupt();
}

std::unique_lock<std::mutex> LockInterruptibly(std::mutex& mutex) {
  while (!mutex.try_lock()) {
    CancellationPoint();
    std::this_thread::sleep_for(milliseconds(1));
  }
  return {mutex, std::adopt_lock};
}

Uninterrupted::Uninterrupted()
    : was_interruptible_(std::exchange(current.interruptible, false)) {}

Uninterrupted::~Uninterrupted() { current.interruptible = was_interruptible_; }

}  // namespace roadlens
