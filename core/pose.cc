#include "core/pose.h"

#include <cmath>
#include <utility>

namespace roadlens {
namespace {

// Most actors are level, so these two spare a zero angle the library's call.
// They give the same bits, the sign of a zero included.
std::pair<double, double> CosSin(double angle_deg) {
  if (angle_deg == 0) return {1, angle_deg};
  return {std::cos(DegToRad(angle_deg)), std::sin(DegToRad(angle_deg))};
}

double Atan2Deg(double y, double x) {
  return y == 0 && x > 0 ? y : RadToDeg(std::atan2(y, x));
}

}  // namespace

Pose Inverse(const Pose& pose) {
  const Mat3 back = glm::transpose(pose.rotation);
  return {back, -(back * pose.position_m)};
}

Pose ToPose(const Transform& transform) {
  const auto [cp, sp] = CosSin(transform.pitch_deg);
  const auto [cy, sy] = CosSin(transform.yaw_deg);
  const auto [cr, sr] = CosSin(transform.roll_deg);
  const Vec3 forward(cp * cy, cp * sy, sp);
  const Vec3 right(cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr);
  const Vec3 up(-cy * sp * cr - sy * sr, -sy * sp * cr + cy * sr, cp * cr);
  return {Mat3(forward, right, up), transform.location_m};
}

Transform ToTransform(const Pose& pose) {
  const Vec3& forward = pose.rotation[0];
  const Vec3& right = pose.rotation[1];
  const double level = forward.z == 0 ? 1 : std::hypot(forward.x, forward.y);
  Transform transform{.location_m = pose.position_m,
                      .pitch_deg = Atan2Deg(forward.z, level)};
  if (level < 1e-9) {
    transform.yaw_deg = Atan2Deg(-right.x, right.y);
  } else {
    transform.yaw_deg = Atan2Deg(forward.y, forward.x);
    transform.roll_deg = Atan2Deg(-right.z, pose.rotation[2].z);
  }
  return transform;
}

Mat3 WorldToOptical(const Pose& camera) {
  const Mat3& axes = camera.rotation;
  return glm::transpose(Mat3(axes[1], -axes[2], axes[0]));
}

}  // namespace roadlens
