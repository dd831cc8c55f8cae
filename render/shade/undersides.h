#ifndef ROADLENS_RENDER_SHADE_UNDERSIDES_H_
#define ROADLENS_RENDER_SHADE_UNDERSIDES_H_

// The ground under a vehicle sees almost no sky. Screen-space occlusion cannot
// tell, as it sees only the vehicle's outside, so it is worked out from boxes.

#include <vector>

#include "core/vector.h"
#include "render/raster/visibility.h"

namespace roadlens::render {

// The bottom of a vehicle's box, relative to the eye.
struct Underside {
  Vec3f center_m;
  Mat3f to_local;
  Vec2f extent_m;
  float radius_m;  // Around the centre, of all that it darkens.
  float strength;  // The share of the light that it takes beneath its middle.
};

// How far beyond the box the darkness fades.
inline constexpr float kUndersideFadeM = 0.7F;

// Of the vehicles in or near the view.
std::vector<Underside> FindUndersides(const Visibility& visibility);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_UNDERSIDES_H_
