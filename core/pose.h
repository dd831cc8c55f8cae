#ifndef ROADLENS_CORE_POSE_H_
#define ROADLENS_CORE_POSE_H_

#include "core/vector.h"

namespace roadlens {

// A pose as CARLA writes it, in the world frame: x forward, y right, z up.
// Roll acts first, then pitch, then yaw. +yaw turns right, +pitch lifts the
// nose and +roll lowers the right side.
struct Transform {
  Vec3 location_m;
  double pitch_deg = 0;
  double yaw_deg = 0;
  double roll_deg = 0;

  bool operator==(const Transform&) const = default;
};

// A rigid motion from a local frame to its parent's.
struct Pose {
  Mat3 rotation{1.0};  // Columns: forward, right, up.
  Vec3 position_m;

  Vec3 operator*(const Vec3& local_m) const {
    return rotation * local_m + position_m;
  }
  Pose operator*(const Pose& local) const {
    return {rotation * local.rotation, *this * local.position_m};
  }
  bool operator==(const Pose&) const = default;
};

Pose Inverse(const Pose& pose);
Pose ToPose(const Transform& transform);

// Pitch is in [-90, 90]; at either end all the turn is given as yaw.
Transform ToTransform(const Pose& pose);

// Turns world vectors into a camera's optical frame: x right, y down,
// z forward. It is a reflection, as the world frame is left-handed.
Mat3 WorldToOptical(const Pose& camera);

}  // namespace roadlens

#endif  // ROADLENS_CORE_POSE_H_
