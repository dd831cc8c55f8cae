#ifndef ROADLENS_SERVER_CALL_H_
#define ROADLENS_SERVER_CALL_H_

#include <functional>

#include "absl/status/status.h"

namespace roadlens::server {

// While it lives, this thread works for one call, and stops waiting or working
// soon after `is_cancelled` is true. Other threads may ask that too.
class CallScope {
 public:
  explicit CallScope(std::function<bool()> is_cancelled);
  CallScope(const CallScope&) = delete;
  ~CallScope();

  // This thread's innermost scope; without one, a call that is never cancelled.
  static const CallScope& Current();

  // Cancelled, once the call is.
  absl::Status Check() const;

 private:
  CallScope() = default;

  std::function<bool()> is_cancelled_;
  const CallScope* outer_ = nullptr;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CALL_H_
