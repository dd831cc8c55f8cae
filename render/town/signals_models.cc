#include "render/town/signals_models.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "render/actors/levels.h"
#include "render/actors/materials.h"
#include "render/scene/canvas.h"
#include "render/scene/shapes.h"
#include "render/town/lettering.h"

namespace roadlens::render {
namespace {

constexpr double kHousingDepthM = 0.2;
constexpr double kLampPitchM = 0.34;
constexpr double kLensRadiusM = 0.125;
constexpr Vec3f kHousing{0.016F, 0.018F, 0.017F};

constexpr Ink kSignRed{0.52F, 0.012F, 0.016F, 1};
constexpr Ink kSignWhite = Grey(0.82F);
constexpr Ink kSignBlack = Grey(0.012F);

struct SignalMaterials {
  MaterialPtr steel;
  MaterialPtr housing;
  MaterialPtr red;
  MaterialPtr yellow;
  MaterialPtr green;
};

MaterialPtr Lens(const std::string& name, Glow glow, Vec3f color,
                 Vec3f emission_nits) {
  return Share({.name = name,
                .base_color = color,
                .roughness = 0.45F,
                .emission_nits = emission_nits,
                .glow = glow,
                .casts_shadow = false});
}

const SignalMaterials& Materials() {
  static const SignalMaterials materials{
      .steel = Share({.name = "signal.steel",
                      .base_color = {0.26F, 0.27F, 0.28F},
                      .roughness = 0.5F,
                      .metallic = 0.3F}),
      .housing = Share({.name = "signal.housing", .roughness = 0.6F}),
      .red = Lens("signal.red", Glow::kSignalRed, {0.08F, 0.012F, 0.01F},
                  {22000, 500, 300}),
      .yellow = Lens("signal.yellow", Glow::kSignalYellow,
                     {0.09F, 0.055F, 0.012F}, {24000, 9000, 150}),
      .green = Lens("signal.green", Glow::kSignalGreen, {0.012F, 0.055F, 0.04F},
                    {150, 13000, 5000})};
  return materials;
}

// One lamp's box and visor, about the x axis.
void DrawLampSection(const Shapes& housing, int level) {
  housing.RoundedBox({kHousingDepthM / 2, 0, 0},
                     {kHousingDepthM / 2, 0.17, kLampPitchM / 2},
                     level == 0 ? 0.03 : 0);
  if (level == 2) return;
  const int steps = level == 0 ? 8 : 4;
  for (const double radius_m : {kLensRadiusM + 0.008, kLensRadiusM + 0.016}) {
    PointGrid rows_m;
    for (int i = 0; i <= steps; ++i) {
      const double angle = DegToRad(-25 + 230.0 * i / steps);
      const Vec3 root_m(kHousingDepthM, radius_m * std::cos(angle),
                        radius_m * std::sin(angle));
      rows_m.push_back(
          {root_m, root_m + Vec3(0.23 + 0.08 * std::sin(angle), 0, -0.01)});
    }
    housing.Sheet(rows_m, {0, 0, radius_m > kLensRadiusM + 0.01 ? 1 : -1});
  }
}

void DrawVehicleHead(const Shapes& shapes, int level) {
  const SignalMaterials& materials = Materials();
  const Shapes housing = shapes.With(materials.housing, kHousing);
  // A backplate sets the lamps off from whatever is behind them.
  housing.Box({0.03, 0, 0}, {0.01, 0.29, 1.5 * kLampPitchM + 0.06});
  double z_m = kLampPitchM;
  for (const MaterialPtr& lens :
       {materials.red, materials.yellow, materials.green}) {
    DrawLampSection(housing.Moved({0, 0, z_m}), level);
    shapes.With(lens).Disc({kHousingDepthM + 0.01, 0, z_m}, {1, 0, 0},
                           kLensRadiusM, std::array{16, 10, 6}[level]);
    z_m -= kLampPitchM;
  }
}

// A pictogram in the plane x = 0, with its feet `stride_m` from its middle.
void DrawPictogram(const Shapes& lens, double stride_m) {
  const auto stroke = [&](Vec2 from_m, Vec2 to_m, double half_width_m) {
    const Vec3 a(0, from_m);
    const Vec3 b(0, to_m);
    const Vec3 across(0, half_width_m, 0);
    lens.Polygon({a - across, a + across, b + across, b - across}, {1, 0, 0});
  };
  lens.Disc({0, 0, 0.09}, {1, 0, 0}, 0.022, 8);
  stroke({0, 0.062}, {0, -0.02}, 0.024);
  for (const double side : {-1, 1}) {
    stroke({0.012 * side, -0.02}, {stride_m * side, -0.11}, 0.013);
    stroke({0.03 * side, 0.06}, {(0.03 + 0.7 * stride_m) * side, -0.015},
           0.008);
  }
}

void DrawPedestrianHead(const Shapes& shapes, int level) {
  const SignalMaterials& materials = Materials();
  for (const bool walk : {false, true}) {
    const Shapes section =
        shapes.Scaled(Vec3(0.85))
            .Moved({0, 0, (walk ? -0.5 : 0.5) * kLampPitchM});
    DrawLampSection(section.With(materials.housing, kHousing), level);
    DrawPictogram(section.With(walk ? materials.green : materials.red)
                      .Moved({kHousingDepthM + 0.01, 0, 0}),
                  walk ? 0.06 : 0.016);
  }
}

Model BuildTube(double top_radius) {
  // Instances scale the radius down and the length up, so errors do not carry
  // over to levels of detail; one level is cheap enough.
  return BuildLevels({0}, [&](const Shapes& shapes, int) {
    shapes.With(Materials().steel).Tube({}, {0, 0, 1}, 1, top_radius, 8);
  });
}

// Centres `text` on a plate, as tall as `height` and no wider than `width`.
void Letter(const Painter& plate, const std::string& text, double width,
            double height, Ink ink) {
  const Vec2 scale(std::min(height, width / TextWidth(text)), height);
  for (const Stroke& stroke : Strokes(text)) {
    plate.Stroke({Vec2(stroke.from) * scale, Vec2(stroke.to) * scale},
                 0.19 * scale.x, ink);
  }
}

// Paints a plate's face and returns its outline.
std::vector<Vec2> PaintPlate(const Painter& plate, map::SignalKind kind,
                             int speed_limit) {
  std::vector<Vec2> outline;
  switch (kind) {
    case map::SignalKind::kStop:
      outline = RegularPolygon(8, 0.54, 22.5);
      plate.Polygon(outline, kSignRed, 0, -0.03);
      Letter(plate, "STOP", 0.74, 0.29, kSignWhite);
      break;
    case map::SignalKind::kYield:
      outline = {{0, -0.5}, {0.57, 0.5}, {-0.57, 0.5}};
      plate.Polygon(outline, kSignRed, 0, -0.015);
      plate.Polygon(outline, kSignWhite, 0, -0.135);
      break;
    case map::SignalKind::kSpeedLimit:
      outline = RegularPolygon(20, 0.5, 0);
      plate.Disc({}, 0.485, kSignRed);
      plate.Disc({}, 0.385, kSignWhite);
      if (speed_limit > 0)
        Letter(plate, std::to_string(speed_limit), 0.54, 0.34, kSignBlack);
      break;
    default:
      outline = RegularPolygon(4, std::sqrt(0.5), 45);
      plate.Polygon(outline, Grey(0.05F), 0.06, -0.025);
      plate.Polygon(outline, Grey(0.62F), 0.04, -0.055);
  }
  return outline;
}

}  // namespace

const Model& VehicleHeadModel() {
  static const Model model = BuildLevels({0, 0.03F, 0.2F}, DrawVehicleHead);
  return model;
}

const Model& PedestrianHeadModel() {
  static const Model model = BuildLevels({0, 0.03F, 0.2F}, DrawPedestrianHead);
  return model;
}

const Model& PostModel() {
  static const Model model = BuildTube(1);
  return model;
}

const Model& MastModel() {
  static const Model model = BuildTube(0.6);
  return model;
}

Model BuildPlateModel(map::SignalKind kind, int speed_limit) {
  constexpr double kHalfCanvasM = 0.6;
  constexpr double kThicknessM = 0.015;
  Canvas canvas(128, kSignWhite);
  const std::vector<Vec2> outline_m =
      PaintPlate(Painter(canvas, {Vec2(-kHalfCanvasM), Vec2(kHalfCanvasM)}, {},
                         0.5 / kHalfCanvasM),
                 kind, speed_limit);
  const MaterialPtr face = Share({.name = "signal.plate",
                                  .roughness = 0.5F,
                                  .albedo = canvas.ToTexture()});
  return BuildLevels({0}, [&](const Shapes& shapes, int) {
    // A reader's right is the plate's left, -y.
    const auto corner = [&](size_t i) {
      const Vec2& at_m = outline_m[i];
      return Vertex{{kThicknessM, -at_m.x, at_m.y},
                    {1, 0, 0},
                    Vec2f(0.5 + 0.5 * at_m / kHalfCanvasM)};
    };
    std::vector<Vec3> back_m;
    for (size_t i = 0; i < outline_m.size(); ++i) {
      back_m.push_back(corner(i).position_m * Vec3(0, 1, 1));
      if (i >= 2)
        shapes.With(face).Triangle(corner(0), corner(i - 1), corner(i));
    }
    shapes.With(Materials().steel).Polygon(back_m, {-1, 0, 0});
  });
}

}  // namespace roadlens::render
