#ifndef ROADLENS_SERVER_ERRORS_H_
#define ROADLENS_SERVER_ERRORS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/check.h"
#include "server/limits.h"

namespace roadlens::server {

// Attaches a stable reason: the name of a roadlens.v1.Error.Reason.
absl::Status WithReason(absl::Status status, absl::string_view reason);
// The attached reason, or else the usual one for the status code.
std::string ReasonOf(const absl::Status& status);

// `status` with `context` in front of its message. OK stays OK.
absl::Status WithContext(absl::string_view context, const absl::Status& status);

// InvalidArgument, saying "`field` is `value`; expected `expected`".
absl::Status BadField(absl::string_view field, absl::string_view value,
                      absl::string_view expected);
absl::Status BadField(absl::string_view field, double value,
                      absl::string_view expected);

// ResourceExhausted with the reason LIMIT_EXCEEDED if `count` is over `limit`.
absl::Status CheckSize(absl::string_view what, uint64_t count, uint64_t limit);
// The same, and names the limit's flag.
absl::Status CheckSize(absl::string_view what, uint64_t count,
                       const Limit& limit);

// ResourceExhausted with the reason OVERLOADED: no more of `what` fit for now.
absl::Status Full(absl::string_view what, const Limit& limit);
// The same, for an allocation that failed.
absl::Status OutOfMemory();

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_ERRORS_H_
