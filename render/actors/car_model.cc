#include "render/actors/car_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "render/actors/car_design.h"
#include "render/actors/car_paint.h"
#include "render/actors/lazy.h"
#include "render/actors/levels.h"
#include "render/actors/materials.h"
#include "render/actors/shell.h"
#include "render/scene/canvas.h"
#include "render/scene/shapes.h"

namespace roadlens::render {
namespace {

// A class has a model for each of these ratios of lengthwise to upward scale.
constexpr std::array<double, 5> kStretches = {0.69, 0.83, 1, 1.2, 1.44};
constexpr double kArchGapM = 0.05;

// What the models of one class share.
struct CarKit {
  CarDesign design;
  MaterialPtr body;
  MaterialPtr cargo;
};

CarKit MakeKit(ActorClass actor_class) {
  CarKit kit{.design = DesignCar(actor_class)};
  Material body = *SharedMaterials().paint;
  body.albedo = PaintCar(kit.design);
  kit.cargo = Share({.name = "vehicle.cargo",
                     .base_color = Vec3f(0.72F),
                     .roughness = 0.5F,
                     .albedo = body.albedo});
  kit.body = Share(std::move(body));
  return kit;
}

// The part of `quad_m` between two points of the unit square.
Quad Within(const Quad& quad_m, Vec2 low, Vec2 high) {
  const auto at = [&](double u, double v) {
    return glm::mix(glm::mix(quad_m[0], quad_m[1], u),
                    glm::mix(quad_m[3], quad_m[2], u), v);
  };
  return {at(low.x, low.y), at(high.x, low.y), at(high.x, high.y),
          at(low.x, high.y)};
}

// Draws one level of detail of one model.
class CarBuilder {
 public:
  CarBuilder(const CarKit& kit, double stretch, int level)
      : kit_(kit),
        design_(kit.design),
        atlas_(design_),
        level_(level),
        wheel_scale_(std::min(1.0, 1 / stretch), 1, std::min(1.0, stretch)) {
    const double radius_m = design_.wheel_radius_m;
    for (const double axle_m : design_.axles_m) {
      if (level_ == kShellLevels - 1) break;
      arches_.push_back(
          {{axle_m, radius_m * wheel_scale_.z},
           (radius_m + kArchGapM) * Vec2(wheel_scale_.x, wheel_scale_.z)});
    }
    body_ = Tessellate(design_.body, arches_, level_);
    cabin_ = Tessellate(design_.cabin, {}, level_);
    if (design_.cargo) cargo_ = Tessellate(*design_.cargo, {}, level_);
  }

  void Draw(const Shapes& matte) const {
    DrawHalf(matte, Glow::kRightBlinker);
    DrawHalf(matte.MirroredY(), Glow::kLeftBlinker);
    DrawChassis(matte);
    if (level_ < 3) {
      DrawPlate(matte, body_, Aspect::kFront, design_.front_plate_m);
      DrawPlate(matte, tail(), Aspect::kRear, design_.rear_plate_m);
    }
  }

 private:
  const ShellMesh& tail() const { return design_.cargo ? cargo_ : body_; }
  double TyreWidthM() const { return 0.68 * design_.wheel_radius_m; }

  void DrawHalf(const Shapes& matte, Glow blinker) const {
    DrawShell(matte.With(kit_.body), body_);
    DrawShell(matte.With(kit_.body), cabin_);
    DrawShell(matte.With(kit_.cargo), cargo_);
    DrawLamps(matte, blinker);
    for (const double axle_m : design_.axles_m) DrawWheel(matte, axle_m);
    if (level_ == 3) return;
    DrawUnderside(matte.Colored(kUnlitCavity), body_);
    DrawMirror(matte);
    if (level_ == 2) return;
    for (const Arch& arch : arches_) DrawFlare(matte, arch);
    if (design_.actor_class == ActorClass::kSuv) DrawRoofRail(matte);
  }

  void DrawShell(const Shapes& skin, const ShellMesh& mesh) const {
    for (Facet facet : mesh.facets) {
      for (Vertex& corner : facet.corners) {
        corner.uv = atlas_.Uv(facet.aspect, corner.position_m);
      }
      skin.Triangle(facet.corners[0], facet.corners[1], facet.corners[2]);
    }
  }

  // The floor, which rises over the wheels to line their wells.
  static void DrawUnderside(const Shapes& dark, const ShellMesh& mesh) {
    PointGrid rows_m;
    for (const Vec3& edge_m : mesh.bottom_edge_m) {
      rows_m.push_back({edge_m, {edge_m.x, 0, edge_m.z}});
    }
    dark.Sheet(rows_m, {0, 0, -1});
  }

  // Fills the space between the wheels.
  void DrawChassis(const Shapes& matte) const {
    const double radius_m = design_.wheel_radius_m;
    const double front_m = design_.axles_m.front() + radius_m + kArchGapM;
    const double rear_m = design_.axles_m.back() - radius_m - kArchGapM;
    const double floor_m = HeightAt(design_.body.bottom_m, 0) - 0.02;
    const double top_m = 2 * radius_m + kArchGapM;
    const double width_m = design_.body.half_width_m - TyreWidthM() - 0.03;
    matte.Colored(kUnlitCavity)
        .Box({(front_m + rear_m) / 2, 0, (floor_m + top_m) / 2},
             {(front_m - rear_m) / 2, width_m, (top_m - floor_m) / 2});
    if (design_.cargo) DrawTruckFrame(matte, *design_.cargo);
    if (design_.actor_class == ActorClass::kBus) {
      matte.Colored(Vec3f(0.6F))
          .Box({0.8, 0, design_.height_m() + 0.04}, {1.3, 0.8, 0.11});
    }
  }

  void DrawTruckFrame(const Shapes& matte, const Shell& cargo) const {
    const Shapes dark = matte.Colored(kBlackPlastic);
    const double floor_m = cargo.bottom_m[0].y;
    dark.Box({(cargo.rear_m + cargo.front_m) / 2, 0, floor_m - 0.03},
             {(cargo.front_m - cargo.rear_m) / 2 - 0.02,
              cargo.half_width_m - 0.02, 0.04});
    if (level_ == 3) return;
    const Shapes steel = matte.Colored(Vec3f(0.3F));
    steel.Box({cargo.rear_m + 0.1, 0, 0.52}, {0.04, 1.1, 0.06});
    for (const double side : {-1, 1}) {
      dark.Box({cargo.rear_m + 0.18, 0.5 * side, 0.75}, {0.05, 0.05, 0.25});
      dark.Box({design_.axles_m.back() - 0.6, 0.92 * side, 0.62},
               {0.015, 0.22, 0.36});
      steel.RoundedBox({0.7, 0.9 * side, 0.66}, {0.55, 0.22, 0.22}, 0.08);
      steel.Box({-0.6, 1.12 * side, 0.55}, {0.65, 0.015, 0.04});
    }
  }

  void DrawWheel(const Shapes& matte, double axle_m) const {
    const double radius_m = design_.wheel_radius_m;
    const double rim_m = design_.rim_share * radius_m;
    const double width_m = TyreWidthM();
    // The far level has no arches, so its wheels stand proud of the body.
    const double face_m = design_.body.half_width_m - (level_ < 3 ? 0.008 : 0);
    const Shapes wheel = matte.Colored(kRubber)
                             .Moved({axle_m, face_m, radius_m * wheel_scale_.z})
                             .Scaled(wheel_scale_);
    const Vec3 out(0, 1, 0);
    if (level_ == 3) {
      wheel.Disc({}, out, radius_m, 4);
      for (const double sign : {-1, 1}) {
        wheel.Polygon({{0, 0, 0},
                       {0, 0, -radius_m},
                       {0, -width_m, -radius_m},
                       {0, -width_m, 0}},
                      {sign, 0, 0});
      }
      return;
    }
    const int sides = std::array{20, 12, 8}[level_];
    std::vector<Vec2> tyre_m = {
        {-width_m, 0}, {-width_m, radius_m}, {-0.03, radius_m}};
    if (level_ == 0) tyre_m.push_back({-0.005, radius_m - 0.025});
    if (level_ < 2) tyre_m.push_back({0, rim_m + 0.03});
    tyre_m.push_back({-0.012, rim_m});
    wheel.Lathe({}, out, tyre_m, sides);

    const auto rim_vertex = [&](Vec2 at, double depth_m) {
      return Vertex{{rim_m * at.x, -depth_m, rim_m * at.y},
                    glm::normalize(Vec3f(0.2 * at.x, 1, 0.2 * at.y)),
                    Vec2f(0.5 + 0.49 * at)};
    };
    const std::vector<Vec2> edge = RegularPolygon(sides, 1, 0);
    const Shapes rim = wheel.With(SharedMaterials().rim);
    for (int i = 0; i < sides; ++i) {
      rim.Triangle(rim_vertex({}, 0.02), rim_vertex(edge[i], 0.012),
                   rim_vertex(edge[(i + 1) % sides], 0.012));
    }
  }

  // The lip of a wheel arch, or a truck's rear mudguard.
  void DrawFlare(const Shapes& matte, const Arch& arch) const {
    const int steps = level_ == 0 ? 10 : 6;
    const double side_m = design_.body.half_width_m;
    const double sill_m = HeightAt(design_.body.bottom_m, arch.center_m.x);
    PointGrid rows_m;
    for (int i = -1; i <= steps + 1; ++i) {
      const double angle = kPi * std::clamp(i, 0, steps) / steps;
      const bool foot = i < 0 || i > steps;
      const auto point = [&](double beyond_m, double proud_m) {
        const Vec2 at_m =
            arch.center_m +
            (arch.radii_m + beyond_m) * Vec2(std::cos(angle), std::sin(angle));
        return foot ? Vec3(at_m.x, side_m + proud_m - 0.025, sill_m + 0.02)
                    : Vec3(at_m.x, side_m + proud_m, at_m.y);
      };
      rows_m.push_back(
          {point(-0.012, 0.008), point(0.02, 0.008), point(0.075, -0.022)});
    }
    (design_.cladding ? matte.Colored(kBlackPlastic)
                      : matte.With(SharedMaterials().paint, Vec3f(0.9F)))
        .Sheet(rows_m, {0, 1, 0});
  }

  void DrawMirror(const Shapes& matte) const {
    const Shell& cabin = design_.cabin;
    const Vec3& extent_m = design_.mirror_extent_m;
    const Vec3 foot_m = cabin.WallPoint(cabin.Corner(Aspect::kFront), 0);
    const bool tall = design_.height_m() > 2.5;
    const Vec3 center_m(
        foot_m.x - (tall ? 0.05 : 0.36),
        design_.tail().half_width_m + 0.11 - extent_m.y + (tall ? 0.06 : 0),
        foot_m.z + extent_m.z + (tall ? 0.35 : 0.05));
    const Shapes dark = matte.Colored(kBlackPlastic);
    if (level_ == 2) return dark.Ellipsoid(center_m, extent_m, 4);
    (design_.cladding || tall ? dark : matte.With(SharedMaterials().paint))
        .RoundedBox(center_m, extent_m, 0.04);
    dark.Tube(
        center_m - Vec3(0, 0, 0.7 * extent_m.z),
        {center_m.x + 0.03, foot_m.y - 0.03, center_m.z - extent_m.z - 0.02},
        0.02, 0.03, 4, false);
    matte.With(SharedMaterials().metal, Vec3f(0.25F))
        .Box(center_m - Vec3(extent_m.x, 0, 0),
             {0.002, extent_m.y - 0.025, extent_m.z - 0.022});
  }

  void DrawRoofRail(const Shapes& matte) const {
    std::vector<PipeJoint> rail;
    for (const Vec2& at_m :
         {Vec2(-1.7, 0), Vec2(-1.55, 0.045), Vec2(-0.7, 0.045), Vec2(0, 0.045),
          Vec2(0.15, 0)}) {
      rail.push_back(
          {{at_m.x, 0.62, HeightAt(design_.cabin.top_m, at_m.x) + at_m.y},
           0.018});
    }
    matte.Colored(kBlackPlastic).Pipe(rail, 4);
  }

  void DrawLamps(const Shapes& matte, Glow blinker) const {
    const auto lamp = [&](Aspect end, Glow glow, const Quad& quad_m) {
      const Shapes lens = matte.With(SharedMaterials().lamp(glow));
      for (const std::vector<Vertex>& piece :
           ProjectOnto(end == Aspect::kFront ? body_ : tail(), end, quad_m)) {
        for (size_t i = 2; i < piece.size(); ++i) {
          lens.Triangle(piece[0], piece[i - 1], piece[i]);
        }
      }
    };
    const Quad& head_m = design_.head_lamp_m;
    const Quad& tail_m = design_.tail_lamp_m;
    if (level_ == 3) {
      lamp(Aspect::kFront, Glow::kHeadLamp, head_m);
      lamp(Aspect::kRear, Glow::kTailLamp, tail_m);
      return;
    }
    lamp(Aspect::kFront, Glow::kHeadLamp, Within(head_m, {0, 0}, {0.84, 1}));
    lamp(Aspect::kFront, blinker, Within(head_m, {0.84, 0}, {1, 1}));
    lamp(Aspect::kRear, Glow::kTailLamp, Within(tail_m, {0, 0.32}, {1, 1}));
    lamp(Aspect::kRear, Glow::kReverseLamp,
         Within(tail_m, {0, 0}, {0.45, 0.32}));
    lamp(Aspect::kRear, blinker, Within(tail_m, {0.45, 0}, {1, 0.32}));
    const Shell& body = design_.body;
    const double y_m = 0.78 * body.half_width_m;
    const double z_m = HeightAt(body.bottom_m, body.front_m) + 0.155;
    lamp(Aspect::kFront, Glow::kFogLamp,
         {{y_m - 0.06, z_m - 0.03},
          {y_m + 0.06, z_m - 0.03},
          {y_m + 0.06, z_m + 0.03},
          {y_m - 0.06, z_m + 0.03}});
  }

  static void DrawPlate(const Shapes& matte, const ShellMesh& mesh, Aspect end,
                        double height_m) {
    constexpr Vec2 kExtentM(0.25, 0.058);
    const double sign = end == Aspect::kFront ? 1 : -1;
    // It is flat, so it stands on the farthest point behind it.
    double reach_m = 0;
    const double low_m = height_m - kExtentM.y;
    const double high_m = height_m + kExtentM.y;
    for (const std::vector<Vertex>& piece : ProjectOnto(mesh, end,
                                                        {{0, low_m},
                                                         {kExtentM.x, low_m},
                                                         {kExtentM.x, high_m},
                                                         {0, high_m}})) {
      for (const Vertex& vertex : piece) {
        reach_m = std::max(reach_m, sign * vertex.position_m.x);
      }
    }
    const auto corner = [&](double u, double v) {
      return Vertex{{sign * reach_m, sign * kExtentM.x * (1 - 2 * u),
                     std::lerp(low_m, high_m, v)},
                    Vec3f(sign, 0, 0),
                    Vec2f(u, v / 4)};
    };
    const Shapes plate = matte.With(SharedMaterials().plate);
    plate.Triangle(corner(0, 0), corner(1, 0), corner(1, 1));
    plate.Triangle(corner(0, 0), corner(1, 1), corner(0, 1));
  }

  const CarKit& kit_;
  const CarDesign& design_;
  CarAtlas atlas_;
  int level_;
  Vec3 wheel_scale_;  // Undoes the stretch.
  std::vector<Arch> arches_;
  ShellMesh body_;
  ShellMesh cabin_;
  ShellMesh cargo_;
};

}  // namespace

const Model& CarModel(ActorClass actor_class, const Vec3f& extent_m) {
  struct Entry {
    Lazy<CarKit> kit;
    std::array<Lazy<Model>, kStretches.size()> models;
  };
  static std::array<Entry, kCarClasses> entries;
  Entry& entry = entries[static_cast<int>(actor_class)];
  const CarKit& kit = entry.kit.Get([&] { return MakeKit(actor_class); });

  const CarDesign& design = kit.design;
  const double stretch = extent_m.x / extent_m.z * design.height_m() /
                         (design.body.front_m - design.tail().rear_m);
  const auto nearest = std::ranges::min_element(
      kStretches, {}, [&](double other) { return std::abs(other - stretch); });
  return entry.models[nearest - kStretches.begin()].Get([&] {
    return BuildLevels({0, 0.025F, 0.07F, 0.25F},
                       [&](const Shapes& matte, int level) {
                         CarBuilder(kit, *nearest, level).Draw(matte);
                       });
  });
}

}  // namespace roadlens::render
