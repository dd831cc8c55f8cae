#include "core/ledger.h"

#include "absl/strings/str_format.h"

namespace roadlens {

absl::Status LimitExhausted(const char* name, int64_t limit) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("%s is %d, and the work needs more", name, limit));
}

absl::Status CheckLimit(const char* name, int64_t limit) {
  if (limit >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %d; expected zero or more", name, limit));
}

}  // namespace roadlens
