#ifndef ROADLENS_SERVER_RIG_SIZE_H_
#define ROADLENS_SERVER_RIG_SIZE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "render/sensor/camera_attributes.h"
#include "roadlens/v1/camera.pb.h"
#include "server/limits.h"

namespace roadlens::server {

// About the most memory that some cameras take.
struct RigSize {
  int64_t lens_bytes = 0;   // To build their tables; 0 if all are pinholes.
  int64_t shoot_bytes = 0;  // To render and send one shot from each.
};

// Holds the cameras to their limits, before any lens builds its tables. Their
// other faults are left for later.
absl::StatusOr<RigSize> MeasureRig(
    const google::protobuf::RepeatedPtrField<v1::RigCamera>& cameras,
    const Limits& limits, int threads);

// By name.
std::vector<render::CameraAttribute> AttributesOf(const v1::Camera& given);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_RIG_SIZE_H_
