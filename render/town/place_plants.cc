#include <algorithm>
#include <array>
#include <cmath>

#include "render/scene/noise.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

constexpr double kShadedSidewalkM = 2.8;

// Encloses a circle more tightly than a square does.
Polygon Octagon(Vec2 center_m, double radius_m) {
  const double near_m = radius_m * std::tan(kPi / 8);
  Polygon corners_m;
  for (Vec2 out(1, 0); corners_m.size() < 8; out = RightOf(out)) {
    corners_m.push_back(center_m + out * radius_m - RightOf(out) * near_m);
    corners_m.push_back(center_m + out * radius_m + RightOf(out) * near_m);
  }
  return corners_m;
}

// Leaves stay off traffic lanes at every height, so no vehicle clips them.
bool TryPlant(Plant plant, const Vec3& foot_m, double scale, uint8_t keep_off,
              Random& random, Scenery& scenery) {
  const Pavement& pavement = scenery.site().pavement;
  const double radius_m = scale * SizeOf(plant).radius_m;
  const Polygon trunk = Square(foot_m, 0.65);
  if (scenery.sightlines.Touch(trunk) ||
      scenery.crowns.Touch(Square(foot_m, 0.5 * radius_m)) ||
      scenery.solids.Touch(Octagon(foot_m, std::max(0.7 * radius_m, 0.7))) ||
      pavement.Touches(trunk, {keep_off}) ||
      pavement.Touches(Octagon(foot_m, radius_m), {kTrafficLane}) ||
      pavement.Touches(Square(foot_m, radius_m), {.above_m = foot_m.z + 2})) {
    return false;
  }
  scenery.AddPlant(plant, foot_m, {scale, scale * random.Uniform(0.92, 1.15)},
                   random);
  return true;
}

void PlantOnSidewalk(const Kerbside& at, Plant plant, Random& random,
                     Scenery& scenery) {
  // On a narrow sidewalk it would be in the way, so it stands behind.
  const double offset_m =
      at.sidewalk_m >= kShadedSidewalkM ? 1.1 : at.sidewalk_m + 0.3;
  double scale = random.Uniform(0.85, 1.1);
  for (int attempt = 0; attempt < 3; ++attempt, scale *= 0.85) {
    const Pose pose = at.Behind(offset_m + 0.5 * attempt);
    if (TryPlant(plant, pose.position_m, scale, kCarriageway, random,
                 scenery)) {
      scenery.Add(Fixture::kTreeGrate, Tag::kSidewalk, pose);
      scenery.solids.Add(Square(pose.position_m, 0.6));
      return;
    }
  }
}

Plant WildPlant(Vec2 at_m, uint64_t seed, Random& random) {
  if (random.Chance(0.18)) return Plant::kBush;
  if (random.Chance(0.15 + 0.7 * Landscape(at_m, 150, seed + 4))) {
    return Plant::kSpruce;
  }
  return std::array{Plant::kOak,    Plant::kOak,    Plant::kOak,
                    Plant::kLinden, Plant::kLinden, Plant::kBirch,
                    Plant::kPoplar}[random.Below(7)];
}

void PlantInGrass(Vec2 at_m, Random& random, Scenery& scenery) {
  const Site& site = scenery.site();
  const Plant plant = WildPlant(at_m, site.settings.seed, random);
  TryPlant(plant, {at_m, site.terrain.HeightAt(at_m)},
           random.Uniform(0.75, 1.25), kAnyPaving, random, scenery);
}

// A few bushes in a row along a road.
void PlantThicket(const Kerbside& at, Random& random, Scenery& scenery) {
  const Vec2 start_m = Vec2(at.edge_m) + at.out * random.Uniform(3.5, 7);
  for (int i = 0; i < 3; ++i) {
    const Vec2 at_m = start_m + RightOf(at.out) * (2.3 * i);
    TryPlant(Plant::kBush, {at_m, scenery.site().terrain.HeightAt(at_m)},
             random.Uniform(1, 1.9), kAnyPaving, random, scenery);
  }
}

// Small trees down the middle of a grass island.
void PlantMedians(Scenery& scenery) {
  const Site& site = scenery.site();
  Random random = scenery.RandomFor('m', 0);
  for (const Span& span : site.layout.spans) {
    const Stretch& stretch = site.layout.StretchOf(span);
    if (stretch.district[kRight] > District::kStreet || span.in_tunnel)
      continue;
    for (size_t band = 1; band + 1 < stretch.bands.size(); ++band) {
      if (stretch.bands[band].paving != kVerge ||
          !random.Chance(site.settings.tree_density)) {
        continue;
      }
      const auto& [right_m, left_m] = span.stations.front().edges_m[band];
      const bool tree = random.Chance(0.6);
      TryPlant(tree ? Plant::kBirch : Plant::kBush, (right_m + left_m) / 2.0,
               random.Uniform(0.7, 0.88), kCarriageway, random, scenery);
    }
  }
}

double Woodland(Vec2 at_m, uint64_t seed) {
  return 0.75 * Landscape(at_m, 170, seed + 5) +
         0.35 * Landscape(at_m, 45, seed + 6);
}

}  // namespace

void PlaceStreetTrees(const std::vector<Frontage>& frontages,
                      Scenery& scenery) {
  // Trees and props keep farther from signals than lamps do.
  for (const map::Signal& signal : scenery.site().map.signals()) {
    const Vec2 facing(ToPose({.yaw_deg = signal.facing_yaw_deg}).rotation[0]);
    scenery.sightlines.Add(
        Rectangle(Vec2(signal.foot_m) + 5.0 * facing, facing, {8, 3}));
  }
  const TownSettings& settings = scenery.site().settings;
  for (size_t i = 0; i < frontages.size(); ++i) {
    Random random = scenery.RandomFor('t', i);
    const Plant plant = random.Chance(0.8) ? Plant::kLinden : Plant::kBirch;
    for (double at_m = random.Uniform(0, settings.tree_spacing_m);
         at_m < frontages[i].length_m(); at_m += settings.tree_spacing_m) {
      const Kerbside at = frontages[i].At(at_m);
      if (!at.on_ground || !random.Chance(settings.tree_density)) continue;
      if (at.district == District::kDowntown) {
        PlantOnSidewalk(at, plant, random, scenery);
      } else {
        const double setback_m = at.district == District::kMotorway
                                     ? random.Uniform(6, 16)
                                     : random.Uniform(2.5, 7);
        PlantInGrass(Vec2(at.edge_m) + at.out * setback_m, random, scenery);
        if (at.district == District::kRural && random.Chance(0.25))
          PlantThicket(at, random, scenery);
      }
    }
  }
  PlantMedians(scenery);
}

void PlaceWoods(Scenery& scenery) {
  const Site& site = scenery.site();
  const TownSettings& settings = site.settings;
  std::array<const Model*, 6> groves{};
  for (const Terrain::Tile& tile : site.terrain.tiles()) {
    if (tile.road_distance_m > 620) continue;
    Random random =
        scenery.RandomFor('w', Mix(tile.cell.first, tile.cell.second));
    for (int i = 0; i < (tile.near_road ? 22 : 3); ++i) {
      const Vec2 at_m =
          CornerOf(tile.cell, Terrain::kTileM) +
          Vec2{random.Uniform(), random.Uniform()} * Terrain::kTileM;
      const double share =
          std::max(0.25 + 1.5 * Woodland(at_m, settings.seed), 0.06);
      if (!random.Chance(std::min(share, 1.0) * settings.tree_density))
        continue;
      if (tile.near_road) {
        PlantInGrass(at_m, random, scenery);
        continue;
      }
      if (scenery.solids.Touch(Square(at_m, kGroveRadiusM))) continue;
      const int variant = random.Below(groves.size());
      if (groves[variant] == nullptr) {
        groves[variant] = scenery.Defer(
            [&site, variant] { return MakeGrove(variant, site.palette); });
      }
      scenery.Add(groves[variant], Tag::kVegetation,
                  UprightPose({at_m, site.terrain.HeightAt(at_m)},
                              Direction({random.Uniform(-1, 1),
                                         random.Uniform(-1, 1)})));
    }
  }
}

}  // namespace roadlens::render
