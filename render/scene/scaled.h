#ifndef ROADLENS_RENDER_SCENE_SCALED_H_
#define ROADLENS_RENDER_SCENE_SCALED_H_

#include "render/scene/scene.h"

namespace roadlens::render {

// Stretches a model along its own axes, and then puts it at `pose`.
inline Placement Scaled(const Pose& pose, const Vec3& scale) {
  const Mat3& axes = pose.rotation;
  return {Mat3f(axes[0] * scale.x, axes[1] * scale.y, axes[2] * scale.z),
          pose.position_m};
}

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_SCALED_H_
