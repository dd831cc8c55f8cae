#include "core/turns.h"

#include <algorithm>

namespace roadlens {
namespace {

// In a long line each asks seldom, or asking would take the processors. Up to
// 300 waiters, the whole line asks at most 600 times a second.
std::chrono::milliseconds PollPeriod(int waiting) {
  return kPollPeriod * std::min(waiting / 3 + 1, 100);
}

}  // namespace

void Turns::Take(absl::FunctionRef<bool()> hurry) {
  if (TryTake()) return;
  Waiter self;
  std::unique_lock lock(mutex_);
  if (line_.empty()) last_move_ = Clock::now();
  line_.push_back(&self);
  ++waiting_;
  if (spare_ > 0) Serve(self);
  while (!self.wake.wait_for(lock, PollPeriod(waiting_),
                             [&] { return self.served; })) {
    lock.unlock();
    const bool hurried = hurry();
    lock.lock();
    if (self.served) return;
    if (hurried ||
        (line_.front() == &self && Clock::now() - last_move_ > patience_)) {
      Serve(self);
    }
  }
}

bool Turns::TryTake() {
  const std::lock_guard lock(mutex_);
  if (spare_ <= 0) return false;
  --spare_;
  return true;
}

void Turns::Give() {
  const std::lock_guard lock(mutex_);
  if (++spare_ > 0 && !line_.empty()) Serve(*line_.front());
}

void Turns::Serve(Waiter& waiter) {
  if (line_.front() == &waiter) last_move_ = Clock::now();
  line_.remove(&waiter);
  --waiting_;
  --spare_;
  waiter.served = true;
  waiter.wake.notify_one();
}

}  // namespace roadlens
