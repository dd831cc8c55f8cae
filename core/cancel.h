#ifndef ROADLENS_CORE_CANCEL_H_
#define ROADLENS_CORE_CANCEL_H_

// Work that runs as a Task (core/task.h) can be paused or stopped at each
// cancellation point, and every item of a ParallelFor starts with one. A stop
// unwinds the stack, so no code ever reads what a stopped loop left unwritten.
// That asks two things of code with a cancellation point inside it:
//
// - It holds its resources in objects that free them.
// - It publishes a shared value only when that is whole. What it makes in
//   place, or under call_once, it makes Uninterrupted.

#include <mutex>

namespace roadlens {

// Serial loops call this at least every few milliseconds. It takes a few
// nanoseconds, and does nothing outside a task.
void CancellationPoint();

// Locks a mutex that others hold for long, with cancellation points meanwhile.
std::unique_lock<std::mutex> LockInterruptibly(std::mutex& mutex);

// While it lives, cancellation points do nothing on this thread, or in the
// parallel loops that it starts.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  bool was_interruptible_;
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_CANCEL_H_
