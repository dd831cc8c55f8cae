#include "render/shade/shade.h"

#include <utility>

#include "core/parallel.h"
#include "render/shade/lamps.h"
#include "render/shade/shade_tile.h"

namespace roadlens::render {

ShadedImage Shade(const Visibility& visibility, const Environment& environment,
                  Quality quality) {
  const int width = visibility.lens().width();
  const int height = visibility.lens().height();
  const TileGrid grid{width, height, kShadeTileWidth, kShadeTileHeight};
  Plane<float> sky_share, shaft_share, mirror;
  const ShadeInputs in{visibility, environment,
                       quality,    HasLitLamps(environment),
                       sky_share,  shaft_share};
  ShadedImage image{{width, height}, {width, height}};
  ParallelFor(grid.count(), [&](int tile) {
    ShadeCenters(in, grid.Tile(tile), image, mirror);
  });
  if (quality == Quality::kFast) return image;

  const RgbPlanes centers =
      std::exchange(image.luminance_nits, {width, height});
  ParallelFor(grid.count(), [&](int tile) {
    ResolveSamples(in, grid.Tile(tile), centers, image.luminance_nits);
  });
  return image;
}

}  // namespace roadlens::render
