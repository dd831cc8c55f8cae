#include "server/call.h"

#include <utility>

namespace roadlens::server {
namespace {

thread_local const CallScope* current = nullptr;

}  // namespace

CallScope::CallScope(std::function<bool()> is_cancelled)
    : is_cancelled_(std::move(is_cancelled)),
      outer_(std::exchange(current, this)) {}

CallScope::~CallScope() { current = outer_; }

const CallScope& CallScope::Current() {
  static const CallScope& none = *new CallScope;
  return current != nullptr ? *current : none;
}

absl::Status CallScope::Check() const {
  return is_cancelled_ && is_cancelled_()
             ? absl::CancelledError("the call was cancelled")
             : absl::OkStatus();
}

}  // namespace roadlens::server
