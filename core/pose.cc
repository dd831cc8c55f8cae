#include "core/pose.h"

#include <cmath>

namespace roadlens {

Pose Inverse(const Pose& pose) {
  const Mat3 back = glm::transpose(pose.rotation);
  return {back, -(back * pose.position_m)};
}

Pose ToPose(const Transform& transform) {
  const double cp = std::cos(DegToRad(transform.pitch_deg));
  const double sp = std::sin(DegToRad(transform.pitch_deg));
  const double cy = std::cos(DegToRad(transform.yaw_deg));
  const double sy = std::sin(DegToRad(transform.yaw_deg));
  const double cr = std::cos(DegToRad(transform.roll_deg));
  const double sr = std::sin(DegToRad(transform.roll_deg));
  const Vec3 forward(cp * cy, cp * sy, sp);
  const Vec3 right(cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr);
  const Vec3 up(-cy * sp * cr - sy * sr, -sy * sp * cr + cy * sr, cp * cr);
  return {Mat3(forward, right, up), transform.location_m};
}

Transform ToTransform(const Pose& pose) {
  const Vec3& forward = pose.rotation[0];
  const Vec3& right = pose.rotation[1];
  const double level = std::hypot(forward.x, forward.y);
  Transform transform{.location_m = pose.position_m,
                      .pitch_deg = RadToDeg(std::atan2(forward.z, level))};
  if (level < 1e-9) {
    transform.yaw_deg = RadToDeg(std::atan2(-right.x, right.y));
  } else {
    transform.yaw_deg = RadToDeg(std::atan2(forward.y, forward.x));
    transform.roll_deg = RadToDeg(std::atan2(-right.z, pose.rotation[2].z));
  }
  return transform;
}

Mat3 WorldToOptical(const Pose& camera) {
  const Mat3& axes = camera.rotation;
  return glm::transpose(Mat3(axes[1], -axes[2], axes[0]));
}

}  // namespace roadlens
