#ifndef ROADLENS_RENDER_TOWN_SITE_H_
#define ROADLENS_RENDER_TOWN_SITE_H_

#include <optional>

#include "map/map.h"
#include "render/town/palette.h"
#include "render/town/pavement.h"
#include "render/town/road_layout.h"
#include "render/town/terrain.h"
#include "render/town/town.h"

namespace roadlens::render {

// The survey that every part of a town is built from.
struct Site {
  const map::Map& map;
  const TownSettings& settings;
  const Palette& palette;
  const RoadLayout& layout;
  const Pavement& pavement;
  const Terrain& terrain;

  // The height of the paving near the level of `point_m`, or of the terrain.
  double GroundHeight(const Vec3& point_m) const {
    const std::optional<Slope> paving =
        pavement.SurfaceAt(point_m, PatchFilter::Near(kAnyPaving, point_m.z));
    return paving ? paving->HeightAt(point_m) : terrain.HeightAt(point_m);
  }
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_SITE_H_
