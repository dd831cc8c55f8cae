#ifndef ROADLENS_RENDER_IMAGE_QUALITY_H_
#define ROADLENS_RENDER_IMAGE_QUALITY_H_

#include <cstdint>

namespace roadlens::render {

// How much work goes into RGB. Labels and depth do not depend on it.
enum class Quality : uint8_t {
  kFast,      // One sample a pixel and no screen-space effects.
  kStandard,  // Every effect, and smooth edges.
  kHigh,      // Also shades a 2x2 grid in every pixel.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_IMAGE_QUALITY_H_
