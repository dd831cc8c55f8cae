#ifndef ROADLENS_SERVER_LIMIT_FLAGS_H_
#define ROADLENS_SERVER_LIMIT_FLAGS_H_

#include "absl/status/statusor.h"
#include "server/limits.h"

namespace roadlens::server {

// InvalidArgument, naming the flag, for a value out of range.
absl::StatusOr<Limits> LimitsFromFlags();

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_LIMIT_FLAGS_H_
