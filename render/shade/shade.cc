#include "render/shade/shade.h"

#include "core/sweep.h"
#include "render/shade/cell_lights.h"
#include "render/shade/occlusion.h"
#include "render/shade/reflections.h"
#include "render/shade/shade_cell.h"
#include "render/shade/shafts.h"

namespace roadlens::render {

ShadedImage Shade(const Visibility& visibility, const Environment& environment,
                  Quality quality) {
  const int width = visibility.lens().width();
  const int height = visibility.lens().height();
  ShadeInputs in{visibility, environment, quality, HasLitLamps(environment),
                 FindUndersides(visibility)};
  ShadedImage image{{width, height}, {width, height}};
  Mirrors mirrors;
  const auto shade_cells = [&] {
    ParallelSweep(visibility.cells().count(), [&](int cell, int /*worker*/) {
      ShadeCell(in, cell, image, mirrors);
    });
  };
  if (quality == Quality::kFast) {
    shade_cells();
    return image;
  }

  const HalfGeometry geometry(visibility);
  in.geometry = &geometry;
  in.sky_share = SkyShare(geometry);
  in.shaft_share = ShaftShare(geometry, environment);
  const bool is_wet = environment.wetness.film > 0;
  if (is_wet) mirrors = {{width, height}, {width, height}};
  shade_cells();
  if (is_wet)
    AddReflections(geometry, environment, mirrors, image.luminance_nits);
  return image;
}

}  // namespace roadlens::render
