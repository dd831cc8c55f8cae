#ifndef ROADLENS_RENDER_SHADE_SHADE_H_
#define ROADLENS_RENDER_SHADE_SHADE_H_

#include "render/image/plane.h"
#include "render/image/quality.h"
#include "render/raster/visibility.h"
#include "render/shade/environment.h"

namespace roadlens::render {

// What Shade needs of the visibility at `quality`.
constexpr Sampling SamplingFor(Quality quality) {
  return quality == Quality::kFast       ? Sampling::kCenters
         : quality == Quality::kStandard ? Sampling::kEdges
                                         : Sampling::kAll;
}

// The light that reaches the lens. Row padding is finite.
struct ShadedImage {
  RgbPlanes luminance_nits;  // Outside the lens, the sky's.
  Plane<float> range_m;      // Along each ray; kFarM for the sky.
};

ShadedImage Shade(const Visibility& visibility, const Environment& environment,
                  Quality quality);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_SHADE_H_
