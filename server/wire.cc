#include "server/wire.h"

#include "absl/strings/escaping.h"
#include "server/errors.h"

namespace roadlens::server {

void ToProto(const Vec3& vector, v1::Vector3& out) {
  out.set_x(vector.x);
  out.set_y(vector.y);
  out.set_z(vector.z);
}

void ToProto(const Transform& transform, v1::Transform& out) {
  out.set_x(transform.location_m.x);
  out.set_y(transform.location_m.y);
  out.set_z(transform.location_m.z);
  out.set_pitch(transform.pitch_deg);
  out.set_yaw(transform.yaw_deg);
  out.set_roll(transform.roll_deg);
}

void ToProto(const absl::Status& status, v1::Error& out) {
  // A status travels escaped in 8 KiB of metadata, and is lost if it overflows.
  constexpr size_t kMaxMessageBytes = 1500;
  v1::Error::Reason reason = v1::Error::SERVER_FAULT;
  v1::Error::Reason_Parse(ReasonOf(status), &reason);
  out.set_code(static_cast<int>(status.code()));
  out.set_reason(reason);
  out.set_message(ValidUtf8(status.message().substr(0, kMaxMessageBytes)));
  out.set_retryable(reason == v1::Error::OVERLOADED ||
                    reason == v1::Error::SHUTTING_DOWN);
}

std::string ValidUtf8(absl::string_view text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(
             text.data(), static_cast<int>(text.size()))
             ? std::string(text.data(), text.size())
             : absl::CHexEscape(text);
}

}  // namespace roadlens::server
