#ifndef ROADLENS_RENDER_TOWN_TOWN_H_
#define ROADLENS_RENDER_TOWN_TOWN_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "render/scene/scene.h"

namespace roadlens::map {
class Map;
}  // namespace roadlens::map

namespace roadlens::render {

class Registry;

// Densities run from 0, none, to 1, as many as fit.
struct TownSettings {
  uint64_t seed = 0;
  // How far the road's triangles may stray from the map: 0.002 to 0.5.
  double mesh_tolerance_m = 0.01;
  // The side of the largest textures: a power of two from 64 to 2048.
  int texture_size = 512;
  double building_density = 0.92;  // Of the lots beside roads, and the skyline.
  double tree_density = 0.7;       // Along streets and in the open.
  double prop_density = 0.5;       // Benches, bins and the like.
  double parked_vehicle_density = 0;  // Of the kerbside and parking spaces.
  double tree_spacing_m = 12;         // Along a street: 4 to 1000.
  double lamp_spacing_m = 28;         // 8 to 1000, or 0 for no street lamps.
  double hill_height_m = 45;          // Far from the roads: 0 to 200.
  // A town package, which stands in for all but the map's signals.
  std::string package;
  double near_distance_m = 50;  // Of the package's near meshes: 0 to 10,000.

  auto operator<=>(const TownSettings&) const = default;
};

// docs/town.md explains these.
struct TownLimits {
  int64_t road_km = 300;   // Of one road.
  int64_t town_km = 5000;  // Of all.
  int64_t detail = 1;      // Multiplies what a town may have for its length.
};

// Builds the roads of `map` and a place around them. The result depends only on
// the arguments. Returns InvalidArgument, naming it, for a setting out of
// range, and ResourceExhausted, naming the limit, for a map too large to build.
// `assets` may be null, and must outlive a procedural town; a damaged package
// of theirs is DataLoss.
absl::StatusOr<std::shared_ptr<const Scene>> BuildTown(
    const map::Map& map, const TownSettings& settings,
    const Registry* assets = nullptr, const TownLimits& limits = {});

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_TOWN_H_
