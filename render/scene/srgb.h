#ifndef ROADLENS_RENDER_SCENE_SRGB_H_
#define ROADLENS_RENDER_SCENE_SRGB_H_

#include <cmath>

namespace roadlens::render {

// From an sRGB value in [0, 1] to a linear one (IEC 61966-2-1).
inline float DecodeSrgb(float value) {
  return value <= 0.04045F ? value / 12.92F
                           : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_SRGB_H_
