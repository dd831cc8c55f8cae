#include <algorithm>
#include <array>
#include <vector>

#include "core/random.h"
#include "render/town/building_parts.h"

namespace roadlens::render {
namespace {

constexpr std::array<Vec3f, 4> kRoofColors = {{{0.25F, 0.11F, 0.065F},
                                               {0.085F, 0.09F, 0.1F},
                                               {0.2F, 0.09F, 0.06F},
                                               {0.12F, 0.1F, 0.09F}}};

struct Roofer {
  void DrawFlatRoof() const {
    Random random(plan.seed);
    const Shapes felt = eaves.With(
        palette.concrete, Vec3f(static_cast<float>(random.Uniform(0.1, 0.32))));
    for (const auto& [a, b, c] : Triangulate(plan.footprint)) {
      felt.Polygon({{plan.footprint[a], 0},
                    {plan.footprint[b], 0},
                    {plan.footprint[c], 0}},
                   {0, 0, 1});
    }
    const Vec2 room_m = BoundsInPlan(plan.footprint).extent() - 3.0;
    if (!plan.has_shops() || plan.tower_floors > 0 || room_m.x < 0) return;
    // A stair head, then air conditioners.
    for (int i = 0; i < (detail == kMass ? 1 : 4); ++i) {
      const Vec2 at_m =
          room_m * Vec2{random.Uniform(-1, 1), random.Uniform(-1, 1)};
      const Vec3 extent_m = i == 0 ? Vec3(1.6, 2.2, 1.4) : Vec3(0.9, 0.6, 0.5);
      felt.Colored(i == 0 ? trim_color : Vec3f(0.45F))
          .Box({at_m, extent_m.z}, extent_m);
    }
  }

  // Four slopes from the eaves to a ridge or a flat top.
  void DrawSlopingRoof() const {
    const Vec2 walls_m = BoundsInPlan(plan.footprint).extent();
    const bool mansard = plan.roof == Roof::kMansard;
    const bool gable = plan.roof == Roof::kGable;
    const Vec2 low_m = walls_m + (plan.has_shops() ? 0.0 : 0.5);
    const double run_m = mansard ? 1.2 : std::min(low_m.x, low_m.y);
    const Vec2 high_m = gable ? Vec2(low_m.x, 0) : low_m - run_m;
    const double ridge_m = mansard ? 2.8 : std::min(0.65 * run_m, 4.2);
    const Shapes tiles = eaves.With(
        palette.roof_tiles, kRoofColors[mansard ? 1 : Mix(plan.seed, 2) % 4]);
    const Shapes trim = eaves.With(palette.concrete, trim_color);
    const Polygon low = Rectangle({0, 0}, {1, 0}, low_m);
    const Polygon high = Rectangle({0, 0}, {1, 0}, high_m);
    for (int i = 0; i < 4; ++i) {
      const int next = (i + 1) % 4;
      const Vec3 out(RightOf(low[next] - low[i]), 0);
      const std::vector<Vec3> slope_m = {{low[i], 0},
                                         {low[next], 0},
                                         {high[next], ridge_m},
                                         {high[i], ridge_m}};
      if (gable && i % 2 == 1) continue;
      tiles.Polygon(slope_m, out);
      if (plan.has_shops()) continue;
      // The underside and the edge of the overhang.
      trim.Moved({0, 0, -0.12}).Polygon(slope_m, -out);
      trim.Polygon(
          {slope_m[0], slope_m[1], {low[next], -0.15}, {low[i], -0.15}}, out);
    }
    if (gable) DrawGables(walls_m.x, low_m.y, ridge_m);
    Shelf(trim.Colored(Vec3f(0.16F)), {-high_m.x, high_m.x},
          {-high_m.y, high_m.y}, ridge_m, 1);
    if (detail == kMass) return;
    for (const double side : {-0.6, 0.75}) {
      trim.Colored({0.24F, 0.13F, 0.09F})
          .Box({side * high_m.x, side, ridge_m - 0.3}, {0.3, 0.5, 1.2});
      if (!plan.has_shops()) break;
    }
    if (mansard) DrawDormers(walls_m);
  }

  void DrawGables(double x_m, double half_depth_m, double ridge_m) const {
    for (const float side : {-1, 1}) {
      const auto corner = [&](double y_m, double z_m) {
        return Vertex{{side * x_m, y_m, z_m}, {side, 0, 0}, BlankUv(y_m, z_m)};
      };
      eaves.With(palette.blank_walls[static_cast<int>(plan.facade)])
          .Triangle(corner(-half_depth_m, 0), corner(half_depth_m, 0),
                    corner(0, ridge_m));
    }
  }

  void DrawDormers(Vec2 walls_m) const {
    const Shapes wall = eaves.Moved({-walls_m.x, walls_m.y, 0});
    const int bays = BaysIn(2 * walls_m.x);
    const Shapes glass =
        wall.With(palette.facades[static_cast<int>(Facade::kRedBrick)]);
    const WindowShape window = WindowOf(Facade::kRedBrick);
    for (int bay = 0; bay < bays; ++bay) {
      const double x_m = (bay + 0.5) * 2 * walls_m.x / bays;
      Ledge(wall.With(palette.concrete, trim_color), {x_m - 0.6, x_m + 0.6},
            {0.3, 2.1}, {-1, -0.1});
      Face(glass, {x_m - 0.45, x_m + 0.45}, {0.5, 1.9}, -0.09,
           [&](double x, double z) {
             return Vec2f(bay + 0.5 + (x - x_m) / 0.9 * window.width_m / kBayM,
                          glm::mix<double>(window.sill_m, window.head_m,
                                           (z - 0.5) / 1.4) /
                              kFloorM) /
                    float{kFacadeCells};
           });
    }
  }

  const BuildingPlan& plan;
  const Palette& palette;
  int detail;
  Vec3f trim_color;
  const Shapes& eaves;
};

}  // namespace

void DrawRoof(const BuildingPlan& plan, const Palette& palette, int detail,
              Vec3f trim_color, const Shapes& eaves) {
  const Roofer roofer{plan, palette, detail, trim_color, eaves};
  if (plan.roof == Roof::kFlat) {
    roofer.DrawFlatRoof();
  } else {
    roofer.DrawSlopingRoof();
  }
}

}  // namespace roadlens::render
