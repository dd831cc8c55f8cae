#ifndef ROADLENS_RENDER_POST_DEPTH_OF_FIELD_H_
#define ROADLENS_RENDER_POST_DEPTH_OF_FIELD_H_

#include "render/post/post.h"

namespace roadlens::render {

// Blurs what is out of focus, with the shape of the aperture. Does nothing at
// CARLA's default focal_distance and blur_radius.
void Defocus(const PostInputs& in, const PostSettings& settings,
             RgbPlanes& nits);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_DEPTH_OF_FIELD_H_
