#ifndef ROADLENS_RENDER_TOWN_MODELS_H_
#define ROADLENS_RENDER_TOWN_MODELS_H_

// The things that stand in a town. Each has its origin on the ground, and
// reaches a little below it so that it does not float on a slope.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/random.h"
#include "render/scene/mesh.h"
#include "render/town/palette.h"
#include "render/town/polygon.h"

namespace roadlens::render {

enum class Roof : uint8_t { kFlat, kGable, kHip, kMansard };
enum class WallUse : uint8_t { kStreet, kWindows, kBlank };

// One shop's front on a wall of a building.
struct Shop {
  int wall = 0;
  double from_m = 0;  // Along the wall, to the middles of its piers.
  double to_m = 0;
  int window = 0;           // A cell of ShopTexture.
  std::optional<int> name;  // A cell of ShopSignTexture.
  bool awning = false;
};

struct BuildingPlan {
  // Its signed area is negative, as a Rectangle's is. Wall i runs from corner i
  // to the next. Sloping roofs and towers need a rectangle about the origin.
  Polygon footprint;
  std::vector<WallUse> walls;
  Facade facade = Facade::kPlaster;
  Roof roof = Roof::kFlat;
  int floors = 1;  // Above the shops, if it has any.
  double floor_m = kFloorM;
  int tower_floors = 0;  // Of a narrower block on its roof.
  // They fill its kStreet walls, in order. With none, it has a front door.
  std::vector<Shop> shops;
  bool balconies = false;
  uint64_t seed = 0;

  bool has_shops() const { return !shops.empty(); }
  bool modern() const { return facade >= Facade::kPanel; }
  uint64_t WallSeed(int wall) const { return Mix(seed, wall + 10); }
  // From the wall's start to its end.
  Vec2 WallM(int wall) const {
    return footprint[(wall + 1) % footprint.size()] - footprint[wall];
  }
};

// Above a flat roof.
inline constexpr double kParapetM = 0.9;
// Nothing on a building sticks out farther than this.
inline constexpr double kBuildingOverhangM = 1.3;
Model MakeBuilding(const BuildingPlan& plan, const Palette& palette);

enum class Plant : uint8_t { kLinden, kOak, kBirch, kPoplar, kSpruce, kBush };
inline constexpr int kPlantCount = 6;

struct PlantSize {
  double height_m;
  double radius_m;
  double trunk_m;  // Up to the lowest leaves.
};
PlantSize SizeOf(Plant plant);
Model MakePlant(Plant plant, uint64_t seed, const Palette& palette);

// A clump of trees, for woods far from any road.
inline constexpr double kGroveRadiusM = 18;
Model MakeGrove(uint64_t seed, const Palette& palette);

// These face +y, toward the road.
enum class Fixture : uint8_t {
  kStreetLamp,
  kTunnelLamp,  // Its origin is on the ceiling.
  kBench,
  kBin,
  kBollard,
  kDelineator,
  kCabinet,
  kPlanter,
  kTreeGrate,
  kHedge,  // These two are kFenceLengthM long.
  kFence,
  kPost,  // One metre tall and wide, to be scaled.
  kBlock,
};
inline constexpr int kFixtureCount = 13;
inline constexpr double kFenceLengthM = 4;
inline constexpr Vec3 kLampHeadM(0, 2, 8.5);
Model MakeFixture(Fixture fixture, const Palette& palette);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_MODELS_H_
