#ifndef ROADLENS_RENDER_SENSOR_CAMERA_H_
#define ROADLENS_RENDER_SENSOR_CAMERA_H_

#include <memory>
#include <optional>

#include "core/pose.h"
#include "render/image/quality.h"
#include "render/lens/lens.h"
#include "render/post/settings.h"

namespace roadlens::render {

struct Camera {
  Pose pose;            // In the world.
  Pose previous_pose;   // One tick ago.
  bool is_new = false;  // If set, it had no pose then, so no flow is valid.
  std::shared_ptr<const Lens> lens;
  Quality quality = Quality::kStandard;
  PostSettings post;
  bool depth_along_ray = false;  // Else along the optical axis.
  // Its exposure in its last image, and that image's age. Unset adapts at once.
  std::optional<double> previous_ev100;
  double since_previous_s = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_CAMERA_H_
