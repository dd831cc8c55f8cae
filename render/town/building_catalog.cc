#include "render/town/building_catalog.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/random.h"

namespace roadlens::render {
namespace {

using enum Facade;
using enum Roof;
using enum WallUse;

struct Between {
  int least;
  int most;

  int Pick(Random& random) const {
    return least + random.Below(most - least + 1);
  }
};

struct Pattern {
  int designs;
  Between bays_wide;
  Between bays_deep;
  Between floors;
  bool shops;
  std::array<WallUse, 4> walls;  // Front, side, back, side.
  std::array<Facade, 7> facades;
  std::array<Roof, 4> roofs;
};

constexpr std::array<Pattern, kBuildingKindCount> kPatterns = {{
    {21,
     {3, 7},
     {4, 5},
     {2, 6},
     true,
     {kStreet, kBlank, kWindows, kBlank},
     {kPlaster, kRedBrick, kBuffBrick, kPlaster, kShuttered, kRedBrick, kPanel},
     {kFlat, kFlat, kMansard, kGable}},
    {14,
     {3, 7},
     {4, 5},
     {3, 7},
     true,
     {kStreet, kStreet, kWindows, kStreet},
     {kPlaster, kRedBrick, kBuffBrick, kPlaster, kPanel, kRedBrick,
      kCurtainWall},
     {kFlat, kFlat, kFlat, kMansard}},
    {14,
     {3, 6},
     {3, 4},
     {1, 2},
     true,
     {kStreet, kWindows, kWindows, kWindows},
     {kPlaster, kRedBrick, kBuffBrick, kShuttered, kShuttered, kRedBrick,
      kPlaster},
     {kFlat, kGable, kGable, kHip}},
    {7,
     {5, 9},
     {4, 5},
     {4, 9},
     false,
     {kStreet, kWindows, kWindows, kWindows},
     {kPanel, kRedBrick, kBuffBrick, kPlaster, kPanel, kPlaster, kBuffBrick},
     {kFlat, kFlat, kFlat, kHip}},
    {7,
     {7, 10},
     {6, 8},
     {4, 12},
     true,
     {kStreet, kStreet, kWindows, kStreet},
     {kCurtainWall, kPanel, kCurtainWall, kBuffBrick, kCurtainWall, kPanel,
      kPanel},
     {kFlat, kFlat, kFlat, kFlat}},
    {14,
     {3, 4},
     {3, 3},
     {1, 2},
     false,
     {kStreet, kWindows, kWindows, kWindows},
     {kShuttered, kRedBrick, kPlaster, kShuttered, kBuffBrick, kRedBrick,
      kPlaster},
     {kGable, kGable, kHip, kHip}},
}};

void AddShops(int wall, BuildingPlan& plan) {
  constexpr double kUsualWidthM = 5.6;
  const double length_m = glm::length(plan.WallM(wall));
  const int count =
      std::max(1, static_cast<int>(std::lround(length_m / kUsualWidthM)));
  const double width_m = length_m / count;
  Random random(plan.WallSeed(wall));
  for (int i = 0; i < count; ++i) {
    Shop shop{wall, i * width_m, (i + 1) * width_m,
              random.Below(kShopCells.x * kShopCells.y)};
    if (random.Chance(0.8)) shop.name = random.Below(kShopNames);
    shop.awning = random.Chance(plan.modern() ? 0.1 : 0.4);
    plan.shops.push_back(shop);
  }
}

}  // namespace

int DesignCount(BuildingKind kind) {
  return kPatterns[static_cast<int>(kind)].designs;
}

BuildingPlan DesignBuilding(BuildingKind kind, int index, uint64_t town_seed) {
  const Pattern& pattern = kPatterns[static_cast<int>(kind)];
  const uint64_t kind_seed = Mix(town_seed, static_cast<uint64_t>(kind));
  Random random(Mix(kind_seed, index));
  const auto [least, most] = pattern.bays_wide;
  const int bays = least + (most - least + 1) * index / pattern.designs;
  const Vec2 size_m{bays * random.Uniform(2.7, 3.2),
                    pattern.bays_deep.Pick(random) * kBayM};
  BuildingPlan plan = {
      .footprint = Rectangle({0, 0}, {1, 0}, size_m / 2.0),
      .walls = {pattern.walls.begin(), pattern.walls.end()},
      .facade =
          pattern.facades[(index + kind_seed % 7) % pattern.facades.size()],
      .roof = pattern.roofs[random.Below(pattern.roofs.size())],
      .floors = pattern.floors.Pick(random),
      .floor_m = random.Uniform(2.95, 3.4),
      .tower_floors = kind == BuildingKind::kTower ? 5 + random.Below(14) : 0,
      .balconies = kind != BuildingKind::kHouse &&
                   kind != BuildingKind::kTower && random.Chance(0.4),
      .seed = random.Bits()};
  for (int wall = 0; wall < std::ssize(plan.walls); ++wall) {
    if (pattern.shops && plan.walls[wall] == kStreet) AddShops(wall, plan);
  }
  return plan;
}

}  // namespace roadlens::render
