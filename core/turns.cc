#include "core/turns.h"

#include <algorithm>

namespace roadlens {

void Turns::Take(absl::FunctionRef<bool()> hurry) {
  if (TryTake()) return;
  Waiter self;
  std::unique_lock lock(mutex_);
  if (line_.empty()) last_move_ = Clock::now();
  line_.push_back(&self);
  ++waiting_;
  if (spare_ > 0) Serve(self);
  // In a long line each asks seldom, or asking would take the processors.
  while (!self.wake.wait_for(lock, kPollPeriod * std::min<int>(waiting_, 100),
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
