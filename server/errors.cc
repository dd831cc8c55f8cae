#include "server/errors.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace roadlens::server {
namespace {

constexpr char kReasonKey[] = "roadlens.v1.Error.Reason";

}  // namespace

absl::Status WithReason(absl::Status status, absl::string_view reason) {
  status.SetPayload(kReasonKey, absl::Cord(reason));
  return status;
}

std::string ReasonOf(const absl::Status& status) {
  if (const auto reason = status.GetPayload(kReasonKey)) {
    return static_cast<std::string>(*reason);
  }
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return "INVALID_REQUEST";
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return "NO_ANSWER";
    case absl::StatusCode::kResourceExhausted:
      return "BUDGET_EXHAUSTED";
    case absl::StatusCode::kCancelled:
      return "CANCELLED";
    case absl::StatusCode::kDataLoss:
      return "ASSET_CORRUPT";
    default:
      return "SERVER_FAULT";
  }
}

absl::Status WithContext(absl::string_view context,
                         const absl::Status& status) {
  if (status.ok()) return status;
  return WithReason(
      absl::Status(status.code(), absl::StrCat(context, status.message())),
      ReasonOf(status));
}

absl::Status BadField(absl::string_view field, absl::string_view value,
                      absl::string_view expected) {
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is ", value, "; expected ", expected));
}

absl::Status BadField(absl::string_view field, double value,
                      absl::string_view expected) {
  return BadField(field, absl::StrFormat("%.12g", value), expected);
}

absl::Status CheckSize(absl::string_view what, uint64_t count, uint64_t limit) {
  if (count <= limit) return absl::OkStatus();
  return WithReason(
      absl::ResourceExhaustedError(absl::StrFormat(
          "%d %s is over the server's limit of %d", count, what, limit)),
      "LIMIT_EXCEEDED");
}

absl::Status CheckSize(absl::string_view what, uint64_t count,
                       const Limit& limit) {
  const absl::Status status = CheckSize(what, count, limit.value);
  if (status.ok()) return status;
  return WithReason(absl::ResourceExhaustedError(absl::StrCat(
                        status.message(), " (--", limit.flag, ")")),
                    "LIMIT_EXCEEDED");
}

absl::Status Full(absl::string_view what, const Limit& limit) {
  return WithReason(absl::ResourceExhaustedError(absl::StrFormat(
                        "the server is at its limit of %d %s (--%s)",
                        limit.value, what, limit.flag)),
                    "OVERLOADED");
}

absl::Status OutOfMemory() {
  return WithReason(absl::ResourceExhaustedError(
                        "the system gave the server no more memory; set "
                        "--max_memory_mib to what it may have"),
                    "OVERLOADED");
}

}  // namespace roadlens::server
