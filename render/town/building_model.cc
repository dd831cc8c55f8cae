#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "render/actors/levels.h"
#include "render/scene/shapes.h"
#include "render/town/building_parts.h"
#include "render/town/models.h"

namespace roadlens::render {
namespace {

constexpr double kFoundationM = 4;
constexpr double kShopFloorM = 4.2;
constexpr double kShopWindowM = 3;
constexpr double kRevealM = 0.2;

constexpr std::array<Vec3f, 4> kTrimColors = {{{0.47F, 0.43F, 0.36F},
                                               {0.54F, 0.53F, 0.5F},
                                               {0.36F, 0.32F, 0.26F},
                                               {0.28F, 0.28F, 0.28F}}};
constexpr Vec3f kIron(0.035F, 0.038F, 0.04F);

// One block of floors on a footprint, at one level of detail.
class Block {
 public:
  Block(const BuildingPlan& plan, const Palette& palette, int detail,
        const Shapes& frame)
      : plan_(plan),
        palette_(palette),
        detail_(detail),
        frame_(frame),
        base_m_(plan.has_shops() ? kShopFloorM : 0),
        eaves_m_(base_m_ + plan.floors * plan.floor_m),
        trim_(kTrimColors[Mix(plan.seed, 1) % kTrimColors.size()]),
        blank_(palette.blank_walls[static_cast<int>(plan.facade)]) {}

  double eaves_m() const { return eaves_m_; }

  void Draw(double foundation_m) const {
    for (int i = 0; i < std::ssize(plan_.footprint); ++i) {
      const Vec2 along_m = plan_.WallM(i);
      DrawWall(
          {i,
           frame_.At(UprightPose({plan_.footprint[i], 0}, Direction(along_m))),
           glm::length(along_m), plan_.walls[i], plan_.WallSeed(i)},
          foundation_m);
    }
    DrawRoof(plan_, palette_, detail_, trim_, frame_.Moved({0, 0, eaves_m_}));
  }

 private:
  struct Wall {
    int index;
    Shapes frame;
    double length_m;
    WallUse use;
    uint64_t seed;

    int bays() const { return BaysIn(length_m); }
    double bay_m() const { return length_m / bays(); }
  };

  void DrawWall(const Wall& wall, double foundation_m) const {
    const Range whole{0, wall.length_m};
    const Shapes blank = wall.frame.With(blank_);
    const Shapes trim = wall.frame.With(palette_.concrete, trim_);
    const bool flat = plan_.roof == Roof::kFlat;
    const double top_m = eaves_m_ + (flat ? kParapetM : 0);
    if (flat) {
      Shelf(trim, whole, {-0.35, 0}, top_m, 1);
      Face(trim.At(UprightPose({wall.length_m, 0, 0}, {-1, 0})), whole,
           {eaves_m_, top_m}, 0.35, BlankUv);
    }
    if (wall.use == WallUse::kBlank || wall.length_m < 2) {
      return Face(blank, whole, {-foundation_m, top_m}, 0, BlankUv,
                  {-foundation_m, top_m});
    }
    const bool shops = plan_.has_shops() && wall.use == WallUse::kStreet;
    Face(blank.Colored(Vec3f(0.7F)), whole,
         {-foundation_m, shops ? 0 : base_m_}, 0, BlankUv);
    Face(blank, whole, {eaves_m_, top_m}, 0, BlankUv);
    DrawWindows(wall);
    if (shops) DrawShops(wall);
    if (detail_ == kMass) return;
    if (!plan_.modern() && plan_.has_shops()) {
      Ledge(trim, {0, wall.length_m}, {eaves_m_ - 0.25, eaves_m_}, {0, 0.18});
      Ledge(trim, {0, wall.length_m}, {eaves_m_, eaves_m_ + 0.2}, {0, 0.45});
    }
    if (wall.use != WallUse::kStreet) return;
    if (plan_.balconies) DrawBalconies(wall);
    if (!plan_.has_shops()) DrawDoor(wall);
    if (detail_ == kRelief && !plan_.modern()) {
      wall.frame.With(palette_.concrete, Vec3f(0.12F))
          .Tube({0.2, 0.07, -1}, {0.2, 0.07, eaves_m_}, 0.05, 0.05, 4, false);
    }
  }

  // Near by, the glass lies behind a grid of piers and spandrels. That takes
  // triangles for each row and column, not for each window.
  void DrawWindows(const Wall& wall) const {
    const Shapes facade =
        wall.frame.With(palette_.facades[static_cast<int>(plan_.facade)]);
    const Vec2 shift(static_cast<double>(wall.seed % 32),
                     static_cast<double>(wall.seed >> 8 & 31));
    const double bay_m = wall.bay_m();
    const auto uv = [&](double x_m, double z_m) {
      return Vec2f(
          (Vec2(x_m / bay_m, (z_m - base_m_) / plan_.floor_m) + shift) /
          double{kFacadeCells});
    };
    const Range whole{0, wall.length_m};
    const Range storeys{base_m_, eaves_m_};
    if (detail_ != kRelief || plan_.facade == Facade::kCurtainWall) {
      return Face(facade, whole, storeys, 0, uv, storeys);
    }
    const WindowShape window = WindowOf(plan_.facade);
    const double pier_m = bay_m * (1 - window.width_m / kBayM) / 2;
    const double sill_m = plan_.floor_m * window.sill_m / kFloorM;
    const double head_m = plan_.floor_m * window.head_m / kFloorM;
    const Range glazed{pier_m, wall.length_m - pier_m};
    const Range reveal{-kRevealM, 0};
    const Shapes trim = wall.frame.With(palette_.concrete, trim_);
    const Shapes jamb = wall.frame.With(blank_, Vec3f(0.85F));
    for (int bay = 0; bay <= wall.bays(); ++bay) {
      const Range pier{std::max(bay * bay_m - pier_m, 0.0),
                       std::min(bay * bay_m + pier_m, wall.length_m)};
      Face(facade, pier, storeys, 0, uv, storeys);
      if (bay > 0) Cheek(jamb, pier.from, reveal, storeys, -1);
      if (bay < wall.bays()) Cheek(jamb, pier.to, reveal, storeys, 1);
    }
    for (int floor = 0; floor <= plan_.floors; ++floor) {
      const double z_m = base_m_ + floor * plan_.floor_m;
      const Range band{std::max(z_m - plan_.floor_m + head_m, base_m_),
                       std::min(z_m + sill_m, eaves_m_)};
      Face(facade, glazed, band, 0, uv, storeys);
      if (floor == plan_.floors) break;
      Face(facade, glazed, {z_m + sill_m, z_m + head_m}, -kRevealM, uv);
      Shelf(trim, glazed, reveal, z_m + sill_m, 1);
      Shelf(jamb, glazed, reveal, z_m + head_m, -1);
      if (wall.use != WallUse::kStreet || plan_.modern()) continue;
      const Range sill{z_m + sill_m - 0.09, z_m + sill_m};
      if (plan_.has_shops() && (floor > 2 || plan_.seed % 3 == 0)) {
        if (plan_.seed % 3 != 1) Ledge(trim, whole, sill, {0, 0.08});
        continue;
      }
      for (int bay = 0; bay < wall.bays(); ++bay) {
        Ledge(trim,
              {bay * bay_m + pier_m - 0.1, (bay + 1) * bay_m - pier_m + 0.1},
              sill, {0, 0.1});
      }
    }
  }

  void DrawShops(const Wall& wall) const {
    constexpr double kPierM = 0.4;
    const double set_back_m = detail_ == kRelief ? 0.28 : 0;
    const Shapes stone = wall.frame.With(
        palette_.concrete, trim_ * (plan_.seed % 3 == 0 ? 0.22F : 0.75F));
    const auto metres = [](double x_m, double z_m) { return Vec2f(x_m, z_m); };
    const Range whole{0, wall.length_m};
    const Range glass{0, kShopWindowM};
    Face(stone, whole, {kShopWindowM, kShopFloorM}, 0, metres);
    if (detail_ == kRelief) {
      Shelf(stone, whole, {-set_back_m, 0}, kShopWindowM, -1);
      Shelf(stone, whole, {-set_back_m, 0}, 0.03, 1);
      Ledge(stone, whole, {kShopFloorM - 0.2, kShopFloorM}, {0, 0.16});
    }
    const auto draw_pier = [&](double x_m, bool first, bool last) {
      const Range pier{std::max(x_m - kPierM, 0.0),
                       std::min(x_m + kPierM, wall.length_m)};
      Face(stone, pier, glass, 0, metres, glass);
      if (!first) Cheek(stone, pier.from, {-set_back_m, 0}, glass, -1);
      if (!last) Cheek(stone, pier.to, {-set_back_m, 0}, glass, 1);
    };
    double end_m = 0;
    for (const Shop& shop : plan_.shops) {
      if (shop.wall != wall.index) continue;
      draw_pier(shop.from_m, end_m == 0, false);
      end_m = shop.to_m;
      const Range front{shop.from_m + kPierM, shop.to_m - kPierM};
      AtlasFace(wall.frame.With(palette_.shop), front, glass, -set_back_m,
                kShopCells, shop.window);
      if (shop.name) {
        AtlasFace(wall.frame.With(palette_.shop_sign), front, {3.2, 3.85}, 0.03,
                  kSignCells, *shop.name);
      }
      if (shop.awning && detail_ != kMass) {
        DrawAwning(wall.frame.With(palette_.accent), front);
      }
    }
    draw_pier(end_m, false, true);
  }

  static void DrawAwning(const Shapes& cloth, Range x_m) {
    constexpr double kReachM = 1.25;
    cloth.Polygon({{x_m.from, 0, 3.12},
                   {x_m.to, 0, 3.12},
                   {x_m.to, kReachM, 2.6},
                   {x_m.from, kReachM, 2.6}},
                  {0, 1, 1});
    Face(cloth, x_m, {2.4, 2.6}, kReachM, BlankUv);
    for (const double x : {x_m.from, x_m.to}) {
      cloth.Polygon({{x, 0, 3.12}, {x, kReachM, 2.6}, {x, 0, 2.6}}, {1, 0, 0});
    }
  }

  void DrawBalconies(const Wall& wall) const {
    const Shapes slab = wall.frame.With(palette_.concrete, trim_);
    const Shapes iron = slab.Colored(kIron);
    const double reach_m = plan_.modern() ? 1.2 : 0.7;
    const double inset_m = plan_.modern() ? 0.15 : 0.5;
    for (int floor = plan_.has_shops() ? 0 : 1;
         floor < std::min(plan_.floors, 7); ++floor) {
      const double z_m = base_m_ + floor * plan_.floor_m + 0.45;
      for (int bay = 1 - wall.bays() % 2; bay < wall.bays(); ++bay) {
        if (std::min(bay, wall.bays() - 1 - bay) % 3 != 1) continue;
        const Range x_m{bay * wall.bay_m() + inset_m,
                        (bay + 1) * wall.bay_m() - inset_m};
        Ledge(slab, x_m, {z_m - 0.15, z_m + (plan_.modern() ? 0.8 : 0)},
              {0, reach_m});
        if (plan_.modern() || detail_ != kRelief) continue;
        const Range rail{z_m + 0.85, z_m + 0.9};
        Ledge(iron, x_m, rail, {reach_m - 0.05, reach_m});
        Cheek(iron, x_m.from, {0, reach_m}, rail, -1);
        Cheek(iron, x_m.to, {0, reach_m}, rail, 1);
        constexpr int kBars = 9;
        for (int bar = 0; bar < kBars; ++bar) {
          const double x =
              glm::mix(x_m.from, x_m.to - 0.035, bar / (kBars - 1.0));
          Face(iron, {x, x + 0.035}, {z_m, rail.from}, reach_m, BlankUv);
        }
      }
    }
  }

  // A porch that stands in front of one ground-floor window.
  void DrawDoor(const Wall& wall) const {
    const int bay = wall.bays() / 2;
    const double x_m = (bay + 0.5) * wall.bay_m();
    const double half_m =
        std::max(0.8, WindowOf(plan_.facade).width_m / 2 + 0.15);
    const double top_m = 0.87 * plan_.floor_m;
    const Shapes trim = wall.frame.With(palette_.concrete, trim_);
    Ledge(trim, {x_m - half_m, x_m + half_m}, {-1, top_m}, {0, 0.12});
    Ledge(trim, {x_m - half_m - 0.2, x_m + half_m + 0.2}, {top_m, top_m + 0.14},
          {0, 0.8});
    Ledge(trim, {x_m - half_m, x_m + half_m}, {-1, 0.16}, {0, 0.9});
    Face(wall.frame.With(palette_.accent), {x_m - 0.5, x_m + 0.5},
         {0.16, 0.83 * top_m}, 0.13, BlankUv);
  }

  const BuildingPlan& plan_;
  const Palette& palette_;
  int detail_;
  Shapes frame_;
  double base_m_;  // Of the lowest floor with windows.
  double eaves_m_;
  Vec3f trim_;
  MaterialPtr blank_;
};

}  // namespace

Model MakeBuilding(const BuildingPlan& plan, const Palette& palette) {
  BuildingPlan tower = plan;
  for (Vec2& corner : tower.footprint) corner *= 0.78;
  std::ranges::fill(tower.walls, WallUse::kWindows);
  tower.floors = plan.tower_floors;
  tower.shops.clear();
  return BuildLevels({0, 0.28F, kBuildingOverhangM}, [&](const Shapes& frame,
                                                         int detail) {
    const Block base(plan, palette, detail, frame);
    base.Draw(kFoundationM);
    if (tower.floors == 0) return;
    Block(tower, palette, detail, frame.Moved({0, 0, base.eaves_m()})).Draw(0);
  });
}

}  // namespace roadlens::render
