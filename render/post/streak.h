#ifndef ROADLENS_RENDER_POST_STREAK_H_
#define ROADLENS_RENDER_POST_STREAK_H_

#include "core/vector.h"

namespace roadlens::render {

// The trail of one raindrop in the image.
struct Streak {
  Vec2f from_px, to_px;
  float range_m;
  float half_width_px;
  float opacity;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_STREAK_H_
