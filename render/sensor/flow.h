#ifndef ROADLENS_RENDER_SENSOR_FLOW_H_
#define ROADLENS_RENDER_SENSOR_FLOW_H_

#include <cstdint>
#include <optional>
#include <span>

#include "core/snapshot.h"
#include "render/post/post.h"
#include "render/raster/visibility.h"
#include "render/sensor/camera.h"

namespace roadlens::render {

// Both carry each pixel's surface point back to the previous tick, by the poses
// of its instance and of the camera, and project it again. The sky turns with
// the camera only.

// Writes ShotBuffers::flow_px and flow_valid; an empty one is skipped.
void WriteFlow(const Visibility& visibility, const Camera& camera,
               const Snapshot& snapshot, std::span<float> flow_px,
               std::span<uint8_t> valid);

// The flow for motion blur, in which actors under the camera's
// motion_blur_min_object_screen_size stand still. Nothing if all is still.
std::optional<MotionPlanes> MakeMotionPlanes(const Visibility& visibility,
                                             const Camera& camera,
                                             const Snapshot& snapshot);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_FLOW_H_
