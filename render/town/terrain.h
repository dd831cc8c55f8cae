#ifndef ROADLENS_RENDER_TOWN_TERRAIN_H_
#define ROADLENS_RENDER_TOWN_TERRAIN_H_

#include <array>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "render/scene/scene.h"
#include "render/town/palette.h"
#include "render/town/pavement.h"

namespace roadlens::render {

// The ground: it follows the roads, stays under all of them, and reaches past
// the far plane from any. Immutable and thread-safe.
class Terrain {
 public:
  static constexpr double kTileM = 64;
  static constexpr int kTileSteps = 16;
  static constexpr double kStepM = kTileM / kTileSteps;

  struct Tile {
    Cell cell;
    double road_distance_m;  // To within a tile or so.
    bool near_road;
  };

  static absl::StatusOr<Terrain> Shape(const RoadLayout& layout,
                                       const Pavement& pavement,
                                       const TownSettings& settings,
                                       TownLedger& ledger);

  // In a fixed order.
  const std::vector<Tile>& tiles() const { return tiles_; }
  double HeightAt(Vec2 point_m) const;
  // At a corner of the grid of kStepM.
  double NodeHeight(Cell node) const;

  // Adds its meshes, which meet without cracks.
  void Draw(const Palette& palette, SceneParts& parts) const;

 private:
  struct TileCorner {
    double z_m = 0;
    double weight = 0;
    double road_distance_m = map::kInfinity;
  };
  using Nodes = std::array<float, size_t{kTileSteps} * kTileSteps>;

  absl::Status SpreadRoadHeights(const RoadLayout& layout,
                                 const TownSettings& settings,
                                 TownLedger& ledger);
  double BroadHeight(Vec2 point_m) const;

  absl::flat_hash_map<Cell, TileCorner> corners_;
  absl::flat_hash_map<Cell, Nodes> near_tiles_;
  std::vector<Tile> tiles_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_TERRAIN_H_
