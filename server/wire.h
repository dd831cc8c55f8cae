#ifndef ROADLENS_SERVER_WIRE_H_
#define ROADLENS_SERVER_WIRE_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/pose.h"
#include "roadlens/v1/common.pb.h"

// Translates the messages of common.proto.

namespace roadlens::server {

inline Vec3 FromProto(const v1::Vector3& vector) {
  return {vector.x(), vector.y(), vector.z()};
}

inline Transform FromProto(const v1::Transform& transform) {
  return {{transform.x(), transform.y(), transform.z()},
          transform.pitch(),
          transform.yaw(),
          transform.roll()};
}

void ToProto(const Vec3& vector, v1::Vector3& out);
void ToProto(const Transform& transform, v1::Transform& out);
void ToProto(const absl::Status& status, v1::Error& out);

// Text from a map, for a string field. Clients cannot parse a reply with bad
// UTF-8 in one, so such text is escaped.
std::string ValidUtf8(absl::string_view text);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WIRE_H_
