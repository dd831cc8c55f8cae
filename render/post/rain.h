#ifndef ROADLENS_RENDER_POST_RAIN_H_
#define ROADLENS_RENDER_POST_RAIN_H_

#include "render/post/post.h"

namespace roadlens::render {

// Draws the streaks of the drops near the camera. Drops fall through the world,
// so they are hidden by nearer things, keep their places as the camera turns,
// and bend with its lens. `metered_nits` sets their brightness.
void DrawRain(const PostInputs& in, double metered_nits, RgbPlanes& nits);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_RAIN_H_
