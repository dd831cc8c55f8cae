#ifndef ROADLENS_CLIENT_CPP_ERRORS_H_
#define ROADLENS_CLIENT_CPP_ERRORS_H_

#include "absl/status/status.h"
#include "roadlens/v1/common.pb.h"

namespace grpc {
class ClientContext;
class Status;
}  // namespace grpc

namespace roadlens::client {

// Why a call of this library failed; unspecified if the server did not say.
v1::Error::Reason ReasonOf(const absl::Status& status);
// Whether the same request may succeed later.
bool IsRetryable(const absl::Status& status);

// These make the statuses that the two above read.
absl::Status ToStatus(const v1::Error& error);
absl::Status ToStatus(const grpc::Status& status,
                      const grpc::ClientContext& context);
absl::Status Unreachable(absl::string_view message);

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_ERRORS_H_
