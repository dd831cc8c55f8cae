#ifndef ROADLENS_RENDER_POST_STREAK_H_
#define ROADLENS_RENDER_POST_STREAK_H_

#include <span>

#include "core/vector.h"
#include "render/image/plane.h"

namespace roadlens::render {

// The trail of one raindrop in the image.
struct Streak {
  Vec2f from_px, to_px;
  float range_m;
  float half_width_px;
  float opacity;
};

// Blends rows [begin, end) toward `drop_nits` under each streak that is nearer
// than `range_m`. Touches no other row.
void DrawStreaks(std::span<const Streak> streaks, const Plane<float>& range_m,
                 Vec3f drop_nits, int begin, int end, RgbPlanes& nits);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_STREAK_H_
