// Lots along the roads, more rows behind them downtown, and a skyline.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "render/scene/noise.h"
#include "render/town/building_catalog.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

constexpr double kCityCellM = 256;
// Shops nearer than this have different names.
constexpr double kNamesakeM = 15;

struct Design {
  BuildingPlan plan;
  Vec2 extent_m;
  // Those in use, by the names of their shops.
  std::map<std::vector<int>, const Model*> models;
};

// What a lot is for.
struct Lot {
  BuildingKind kind;
  double setback_m;
  double gap_m;      // To the next lot.
  double share = 1;  // Of such lots that are built on.
};

class Developer {
 public:
  explicit Developer(Scenery& scenery)
      : scenery_(scenery), site_(scenery.site()) {
    for (int kind = 0; kind < kBuildingKindCount; ++kind) {
      for (int i = 0; i < DesignCount(static_cast<BuildingKind>(kind)); ++i) {
        BuildingPlan plan = DesignBuilding(static_cast<BuildingKind>(kind), i,
                                           site_.settings.seed);
        const Vec2 extent_m = BoundsInPlan(plan.footprint).extent();
        designs_[kind].push_back({std::move(plan), extent_m});
      }
    }
    for (const map::Junction& junction : site_.map.junctions()) {
      const Vec2 extent_m(junction.box_m.max - junction.box_m.min);
      // The box of a sprawling junction says little about where it is.
      if (junction.box_m.empty() || glm::length(extent_m) > 300) continue;
      junctions_.Add(Rectangle(Vec2(junction.box_m.min) + extent_m / 2.0,
                               {1, 0}, extent_m / 2.0));
    }
  }

  // Row 0 lines the road, and the others stand behind it.
  void BuildRow(const Frontage& frontage, int row, Random random) {
    int last_design = -1;
    for (double at_m = 0; at_m < frontage.length_m() - 2;) {
      const Kerbside start = frontage.At(at_m);
      const Lot lot = Zone(start, row, random);
      if (!start.on_ground ||
          !random.Chance(lot.share * site_.settings.building_density)) {
        at_m += 12;
        continue;
      }
      // Narrower designs are tried until one fits.
      double width_m = 0;
      for (int index = random.Below(DesignCount(lot.kind)); width_m == 0;
           index /= 4) {
        // Neighbours are never twins.
        const int design = index + (index == last_design);
        width_m = TryLot(frontage, start, lot, design, random);
        if (width_m > 0) last_design = design;
        if (index == 0 || row > 0) break;
      }
      at_m += width_m > 0 ? width_m + lot.gap_m : row == 0 ? 1.5 : 8;
      if (width_m > 0 && start.district <= District::kStreet) {
        city_[CellAt(start.edge_m, kCityCellM)] |=
            start.district == District::kDowntown;
      }
    }
  }

  void BuildSkyline() {
    for (const Terrain::Tile& tile : site_.terrain.tiles()) {
      if (tile.road_distance_m < 110 || tile.road_distance_m > 520) continue;
      Random random =
          scenery_.RandomFor('s', Mix(tile.cell.first, tile.cell.second));
      const Vec2 at_m = CornerOf(tile.cell, Terrain::kTileM) +
                        Vec2{random.Uniform(0, 30), random.Uniform(0, 30)};
      bool near_town = false;
      bool near_downtown = false;
      ForEachCell({at_m - 400.0, at_m + 400.0}, kCityCellM, [&](Cell cell) {
        const auto found = city_.find(cell);
        near_town |= found != city_.end();
        near_downtown |= found != city_.end() && found->second;
      });
      const double crowding = Landscape(at_m, 260, site_.settings.seed + 2) +
                              (near_downtown ? 0.45 : -0.05);
      if (!near_town ||
          !random.Chance(crowding * site_.settings.building_density)) {
        continue;
      }
      const BuildingKind kind = random.Chance(near_downtown ? 0.55 : 0.12)
                                    ? BuildingKind::kTower
                                    : BuildingKind::kFlats;
      const Pose pose = UprightPose({at_m, site_.terrain.HeightAt(at_m)},
                                    Direction({1, random.Below(3) * 0.6}));
      TryAt(DesignOf(kind, random.Below(DesignCount(kind))), pose, 1.15,
            random);
    }
  }

 private:
  Design& DesignOf(BuildingKind kind, int index) {
    return designs_[static_cast<int>(kind)][index % DesignCount(kind)];
  }

  Lot Zone(const Kerbside& at, int row, Random& random) const {
    const double wealth = Landscape(at.edge_m, 130, site_.settings.seed + 3);
    const double garden_m = random.Uniform(5, 8);
    const double gap_m = random.Uniform(4, 9);
    // Buildings rise with the width of their street.
    const double stature = wealth + (at.road_m < 20 ? -0.35 : 0.35);
    const bool tower = random.Chance(0.03 + 0.16 * stature + 0.05 * row);
    const Lot house{BuildingKind::kHouse, garden_m + 27 * row, gap_m};
    switch (at.district) {
      case District::kDowntown:
        if (row > 0) {
          return {tower ? BuildingKind::kTower : BuildingKind::kFlats,
                  27.0 * row - 4, gap_m / 2, 0.8 + 0.4 * stature};
        }
        // A narrow sidewalk gets a forecourt, with room for trees.
        return {tower                          ? BuildingKind::kTower
                : random.Chance(0.3 - stature) ? BuildingKind::kLowShop
                                               : BuildingKind::kTerrace,
                std::max(5 - at.sidewalk_m, 0.0) + random.Uniform(0.25, 0.6),
                0};
      case District::kStreet:
        if (row == 0 && wealth > 0.1) return {BuildingKind::kLowShop, 1.6, 0};
        return {house.kind, house.setback_m, gap_m, row < 2 ? 1.0 : 0.0};
      case District::kSuburb:
        return {house.kind, garden_m + 3, gap_m,
                row == 0 ? 0.5 + wealth / 2 : 0};
      case District::kRural:
        return {house.kind, 2 * garden_m + 4, gap_m, row == 0 ? wealth / 3 : 0};
      case District::kMotorway:
        break;
    }
    return {house.kind, 0, 0, 0};
  }

  // Returns the width that it took, or 0.
  double TryLot(const Frontage& frontage, const Kerbside& start, Lot lot,
                int index, Random& random) {
    Design* design = &DesignOf(lot.kind, index);
    const double width_m = 2 * design->extent_m.x * random.Uniform(0.93, 1.07);
    const Kerbside end = frontage.At(start.distance_m + width_m);
    const Vec2 along = Direction(end.edge_m - start.edge_m);
    const Vec2 out =
        RightOf(along) * std::copysign(1.0, Cross(along, start.out));
    const Vec3 front_m(Vec2(start.edge_m) + along * (width_m / 2),
                       std::max(start.edge_m.z, end.edge_m.z));
    if (lot.kind == BuildingKind::kTerrace &&
        site_.pavement.Touches(Rectangle(Vec2(front_m) + out * 10.0, along,
                                         {width_m / 2 + 14, 1}))) {
      design = &DesignOf(
          BuildingKind::kCorner,
          index * DesignCount(BuildingKind::kCorner) / DesignCount(lot.kind));
    }
    for (const double extra_m : {0.0, 1.5}) {
      Vec3 at_m = front_m +
                  Vec3(out * (lot.setback_m + extra_m + design->extent_m.y), 0);
      if (lot.setback_m > 4) at_m.z = site_.terrain.HeightAt(at_m) + 0.15;
      if (!TryAt(*design, UprightPose(at_m, RightOf(out)),
                 width_m / (2 * design->extent_m.x), random)) {
        continue;
      }
      if (lot.kind == BuildingKind::kHouse && lot.setback_m < 12) {
        PlantGarden(UprightPose(front_m, RightOf(out)), lot.setback_m + extra_m,
                    random);
      } else if (start.district == District::kStreet && lot.setback_m < 4) {
        Pave(UprightPose(front_m, RightOf(out)), width_m,
             lot.setback_m + extra_m);
      }
      return width_m;
    }
    return 0;
  }

  bool TryAt(Design& design, const Pose& pose, double stretch, Random& random) {
    const Vec2 extent_m = design.extent_m * Vec2(stretch, 1);
    const auto footprint = [&](double margin_m) {
      return Rectangle(pose.position_m, pose.rotation[0], extent_m + margin_m);
    };
    const Polygon inner = footprint(-0.05);
    if (scenery_.solids.Touch(inner) || junctions_.Touch(inner) ||
        site_.pavement.Touches(footprint(0.1)) ||
        site_.pavement.Touches(footprint(kBuildingOverhangM + 0.2),
                               {kCarriageway})) {
      return false;
    }
    for (const Vec2& corner_m : inner) {
      const double rise_m =
          site_.terrain.HeightAt(corner_m) - pose.position_m.z;
      if (rise_m < -3 || rise_m > 1.2) return false;
    }
    if (IsIsland(pose.position_m)) return false;
    scenery_.AddBuilding(ModelAt(design, pose, stretch), design.plan.facade,
                         pose, {stretch, 1, random.Uniform(0.96, 1.08)},
                         random);
    scenery_.solids.Add(inner);
    return true;
  }

  // The design, with other names for shops that would have a namesake near by.
  const Model* ModelAt(Design& design, const Pose& pose, double stretch) {
    BuildingPlan plan = design.plan;
    std::vector<int> names;
    for (Shop& shop : plan.shops) {
      if (!shop.name) continue;
      const Vec2 local_m =
          plan.footprint[shop.wall] +
          Direction(plan.WallM(shop.wall)) * (shop.from_m + shop.to_m) / 2.0;
      const Vec2 at_m = pose * Vec3(stretch * local_m.x, local_m.y, 0);
      int& name = *shop.name;
      for (int tries = 0;
           tries < kShopNames && names_[name].Touch(Square(at_m, 0.1));
           ++tries) {
        name = (name + 1) % kShopNames;
      }
      names_[name].Add(Square(at_m, kNamesakeM));
      names.push_back(name);
    }
    const Model*& model = design.models[names];
    if (model == nullptr) {
      model =
          scenery_.Defer([plan = std::move(plan), &palette = site_.palette] {
            return MakeBuilding(plan, palette);
          });
    }
    return model;
  }

  // Whether roads run close by on every side, as around a roundabout.
  bool IsIsland(Vec2 at_m) const {
    for (int i = 0; i < 8; ++i) {
      const Vec2 out(std::cos(i * kPi / 4), std::sin(i * kPi / 4));
      if (!site_.pavement.Cast(at_m, out, 27, {kCarriageway})) return false;
    }
    return true;
  }

  // From the edge of the road, at `front`, to a door.
  void Pave(const Pose& front, double width_m, double depth_m) {
    const Pose middle{front.rotation,
                      front * Vec3(0, -depth_m / 2 - 0.05, -1.02)};
    if (site_.pavement.Touches(Rectangle(middle.position_m, front.rotation[0],
                                         Vec2(width_m, depth_m) / 2.0),
                               {kCarriageway})) {
      return;
    }
    scenery_.Add(Fixture::kBlock, Tag::kSidewalk, middle,
                 {width_m, depth_m + 0.1, 1});
  }

  // A path, with a hedge or a fence on either side of it.
  void PlantGarden(const Pose& front, double depth_m, Random& random) {
    const Vec3 door_m = front * Vec3(0, -depth_m, 0);
    if (std::abs(site_.terrain.HeightAt(door_m) - door_m.z) < 0.4) {
      Pave(front, 1.3, depth_m);
    }
    const bool hedge = random.Chance(0.6);
    const Vec3f paint =
        random.Chance(0.5) ? Vec3f(0.6F) : Vec3f(0.16F, 0.1F, 0.06F);
    if (!random.Chance(1.6 * site_.settings.prop_density)) return;
    for (const double x_m : {-5.5, -2.3, 2.3, 5.5}) {
      Pose pose{front.rotation, front * Vec3(x_m, -1.1, 0)};
      pose.position_m.z = site_.terrain.HeightAt(pose.position_m) + 0.1;
      const Polygon plan =
          Rectangle(pose.position_m, pose.rotation[0], {1.55, 0.5});
      if (scenery_.solids.Touch(plan) || site_.pavement.Touches(plan)) continue;
      scenery_.solids.Add(plan);
      scenery_
          .Add(hedge ? Fixture::kHedge : Fixture::kFence,
               hedge ? Tag::kVegetation : Tag::kFence, pose,
               {3.2 / kFenceLengthM, 1, 1})
          .tints[kAccentTint] = paint;
    }
  }

  Scenery& scenery_;
  const Site& site_;
  std::array<std::vector<Design>, kBuildingKindCount> designs_;
  Claims junctions_;
  std::array<Claims, kShopNames> names_;  // Where each is taken.
  absl::flat_hash_map<Cell, bool> city_;  // True where there is a downtown.
};

}  // namespace

void PlaceBuildings(const std::vector<Frontage>& frontages, Scenery& scenery) {
  Developer developer(scenery);
  for (int row = 0; row < 4; ++row) {
    for (size_t i = 0; i < frontages.size(); ++i) {
      developer.BuildRow(frontages[i], row,
                         scenery.RandomFor('b', 4 * i + row));
    }
  }
  developer.BuildSkyline();
}

}  // namespace roadlens::render
