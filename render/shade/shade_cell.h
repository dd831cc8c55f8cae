#ifndef ROADLENS_RENDER_SHADE_SHADE_CELL_H_
#define ROADLENS_RENDER_SHADE_SHADE_CELL_H_

#include <vector>

#include "render/image/rect.h"
#include "render/shade/reflections.h"
#include "render/shade/shade.h"
#include "render/shade/undersides.h"

namespace roadlens::render {

struct ShadeInputs {
  const Visibility& visibility;
  const Environment& environment;
  Quality quality;
  bool has_lamps;
  std::vector<Underside> undersides;
  // At half size, each pixel's share of the sky's light, and of the sunlight in
  // the fog before it. An empty plane means all of it.
  const HalfGeometry* geometry = nullptr;
  Plane<float> sky_share;
  Plane<float> shaft_share;
};

// Writes the mean of each pixel's samples in one of the visibility's cells, and
// fills `mirrors` unless it is empty. Above fast quality, reflections in water
// are left for AddReflections.
void ShadeCell(const ShadeInputs& in, int cell, ShadedImage& out,
               Mirrors& mirrors);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_SHADE_CELL_H_
