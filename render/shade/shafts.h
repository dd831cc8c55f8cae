#ifndef ROADLENS_RENDER_SHADE_SHAFTS_H_
#define ROADLENS_RENDER_SHADE_SHAFTS_H_

#include "render/image/plane.h"
#include "render/shade/environment.h"
#include "render/shade/half_size.h"

namespace roadlens::render {

// At half size, the share of the fog before each pixel that the sun reaches,
// marched through the shadow maps. Empty if there is too little fog or sun for
// shafts to show.
Plane<float> ShaftShare(const HalfGeometry& geometry,
                        const Environment& environment);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_SHAFTS_H_
