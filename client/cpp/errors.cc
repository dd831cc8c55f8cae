#include "client/cpp/errors.h"

#include <grpcpp/client_context.h>

#include <string>

#include "absl/strings/cord.h"

namespace roadlens::client {
namespace {

// A status carries the server's v1::Error as this payload.
constexpr char kErrorUrl[] = "type.googleapis.com/roadlens.v1.Error";

v1::Error ErrorOf(const absl::Status& status) {
  v1::Error error;
  error.ParseFromString(
      std::string(status.GetPayload(kErrorUrl).value_or(absl::Cord())));
  return error;
}

// What gRPC makes of a connection that breaks, or a proxy whose replica does.
bool IsBroken(grpc::StatusCode code) {
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED ||
         code == grpc::INTERNAL || code == grpc::UNKNOWN;
}

}  // namespace

v1::Error::Reason ReasonOf(const absl::Status& status) {
  return ErrorOf(status).reason();
}

bool IsRetryable(const absl::Status& status) {
  return ErrorOf(status).retryable();
}

absl::Status ToStatus(const v1::Error& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code()),
                      error.message());
  status.SetPayload(kErrorUrl, absl::Cord(error.SerializeAsString()));
  return status;
}

absl::Status ToStatus(const grpc::Status& status,
                      const grpc::ClientContext& context) {
  if (status.ok()) return absl::OkStatus();
  v1::Error error;
  error.set_code(status.error_code());
  error.set_message(status.error_message());
  error.set_retryable(IsBroken(status.error_code()));
  for (const auto& [key, value] : context.GetServerTrailingMetadata()) {
    v1::Error::Reason reason{};
    if (key == "roadlens-retryable") error.set_retryable(value == "true");
    if (key == "roadlens-reason" &&
        v1::Error::Reason_Parse(std::string(value.begin(), value.end()),
                                &reason)) {
      error.set_reason(reason);
    }
  }
  // A proxy resets an upload that the server refuses, and only the metadata
  // survives.
  if (status.error_code() == grpc::CANCELLED &&
      error.reason() != v1::Error::REASON_UNSPECIFIED &&
      error.reason() != v1::Error::CANCELLED) {
    error.set_message("the server refused the call as " +
                      v1::Error::Reason_Name(error.reason()) +
                      " while it was being sent");
  }
  return ToStatus(error);
}

absl::Status Unreachable(absl::string_view message) {
  v1::Error error;
  error.set_code(grpc::UNAVAILABLE);
  error.set_message(message.data(), message.size());
  error.set_retryable(true);
  return ToStatus(error);
}

}  // namespace roadlens::client
