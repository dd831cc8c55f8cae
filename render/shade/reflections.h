#ifndef ROADLENS_RENDER_SHADE_REFLECTIONS_H_
#define ROADLENS_RENDER_SHADE_REFLECTIONS_H_

#include "render/image/plane.h"
#include "render/shade/environment.h"
#include "render/shade/half_size.h"

namespace roadlens::render {

// The level water that each pixel shows.
struct Mirrors {
  Plane<float> weight;  // Of its reflection in the pixel; 0 without water.
  Plane<float> roughness;
};

// Adds what the water reflects: the image itself where the reflected ray stays
// in it, else the sky.
void AddReflections(const HalfGeometry& geometry,
                    const Environment& environment, const Mirrors& mirrors,
                    RgbPlanes& luminance_nits);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_REFLECTIONS_H_
