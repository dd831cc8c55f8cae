#ifndef ROADLENS_RENDER_SHADE_OCCLUSION_H_
#define ROADLENS_RENDER_SHADE_OCCLUSION_H_

#include "render/image/plane.h"
#include "render/shade/half_size.h"

namespace roadlens::render {

// At half size, the share of the sky's light that reaches each pixel past the
// surfaces near it: ground-truth ambient occlusion (Jimenez et al., 2016).
Plane<float> SkyShare(const HalfGeometry& geometry);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_OCCLUSION_H_
