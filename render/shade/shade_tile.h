#ifndef ROADLENS_RENDER_SHADE_SHADE_TILE_H_
#define ROADLENS_RENDER_SHADE_SHADE_TILE_H_

#include <vector>

#include "render/image/rect.h"
#include "render/shade/reflections.h"
#include "render/shade/shade.h"
#include "render/shade/undersides.h"

namespace roadlens::render {

inline constexpr int kShadeTileWidth = 64;
inline constexpr int kShadeTileHeight = 32;

struct ShadeInputs {
  const Visibility& visibility;
  const Environment& environment;
  Quality quality;
  bool has_lamps;
  std::vector<Underside> undersides;
  // Each pixel's share of the sky's light, and of the sunlight in the fog
  // before it. An empty plane means all of it.
  Plane<float> sky_share;
  Plane<float> shaft_share;
};

// Shades the pixel centres of `tile`, and fills `mirrors` unless it is empty.
// Above fast quality, reflections in water are left for AddReflections.
void ShadeCenters(const ShadeInputs& in, const Rect& tile, ShadedImage& out,
                  Mirrors& mirrors);

// Writes the mean of each pixel's samples, once all of `centers` is shaded.
// Standard quality lends a sample the colour of a neighbouring centre on the
// same surface, and shades only those that have none; high shades them all.
void ResolveSamples(const ShadeInputs& in, const Rect& tile,
                    const RgbPlanes& centers, RgbPlanes& out);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_SHADE_TILE_H_
