#ifndef ROADLENS_RENDER_TOWN_BUILDING_CATALOG_H_
#define ROADLENS_RENDER_TOWN_BUILDING_CATALOG_H_

#include <cstdint>

#include "render/town/models.h"

namespace roadlens::render {

enum class BuildingKind : uint8_t {
  kTerrace,  // Shops between party walls.
  kCorner,   // Shops on three sides.
  kLowShop,
  kFlats,
  kTower,
  kHouse,
};
inline constexpr int kBuildingKindCount = 6;

// How many designs of `kind` one town has.
int DesignCount(BuildingKind kind);

// Design `index` of `kind`, on a rectangle about the origin with its front
// toward +y. Designs get wider as `index` rises.
BuildingPlan DesignBuilding(BuildingKind kind, int index, uint64_t town_seed);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_BUILDING_CATALOG_H_
