#ifndef ROADLENS_RENDER_SCENE_LUMINANCE_H_
#define ROADLENS_RENDER_SCENE_LUMINANCE_H_

#include "core/vector.h"

namespace roadlens::render {

inline constexpr Vec3f kLuminanceWeights(0.2126F, 0.7152F, 0.0722F);
inline float Luminance(const Vec3f& color) {
  return glm::dot(color, kLuminanceWeights);
}

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_LUMINANCE_H_
