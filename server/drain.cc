#include "server/drain.h"

#include <utility>

#include "core/status.h"
#include "server/errors.h"

namespace roadlens::server {

absl::Status ShuttingDown() {
  return WithReason(absl::UnavailableError("the server is shutting down"),
                    "SHUTTING_DOWN");
}

Drain::Call::Call(Drain& drain, std::function<void()> end)
    : drain_(drain), end_(std::move(end)) {
  const std::lock_guard lock(drain_.mutex_);
  place_ = drain_.calls_.insert(drain_.calls_.end(), this);
}

Drain::Call::~Call() {
  const std::lock_guard lock(drain_.mutex_);
  drain_.calls_.erase(place_);
  drain_.call_left_.notify_all();
}

absl::Status Drain::Call::Await(absl::FunctionRef<void()> read) {
  RETURN_IF_ERROR(SetWaiting(true));
  read();
  return SetWaiting(false);
}

bool Drain::Call::ended() const {
  const std::lock_guard lock(drain_.mutex_);
  return ended_;
}

absl::Status Drain::Call::SetWaiting(bool waiting) {
  const std::lock_guard lock(drain_.mutex_);
  if (drain_.begun_) return ShuttingDown();
  waiting_ = waiting;
  return absl::OkStatus();
}

void Drain::Call::End() {
  if (!std::exchange(ended_, true)) end_();
}

void Drain::Begin() {
  const std::lock_guard lock(mutex_);
  begun_ = true;
  for (Call* call : calls_) {
    if (call->waiting_) call->End();
  }
}

int Drain::Finish(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  call_left_.wait_until(lock, deadline, [&] { return calls_.empty(); });
  for (Call* call : calls_) call->End();
  return static_cast<int>(calls_.size());
}

}  // namespace roadlens::server
