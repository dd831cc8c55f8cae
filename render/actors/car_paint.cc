#include "render/actors/car_paint.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace roadlens::render {
namespace {

constexpr int kAtlasSize = 512;
constexpr double kMarginM = 0.1;  // Keeps mipmaps of neighbours apart.
constexpr double kFarM = 20;      // Past the edge of any drawing.
constexpr double kSeamM = 0.011;

constexpr Ink kSeam = Grey(0.08F);
constexpr Ink kTrim = Grey(0.015F);
constexpr Ink kPlastic = Grey(0.045F);
constexpr Ink kOpening = Grey(0.004F);
// Glass takes no tint, which also suits bright metal.
constexpr Ink kChrome{0.24F, 0.25F, 0.27F, 0};
constexpr Ink kCabinShade{0.006F, 0.007F, 0.008F, 0};
constexpr Ink kDaylightBeyond{0.022F, 0.03F, 0.031F, 0};
constexpr Ink kReflector{0.25F, 0.004F, 0.004F, 0};

using Outline = std::vector<Vec2>;

Outline BothHalves(const Quad& half_m) {
  return {{-half_m[1].x, half_m[1].y},
          half_m[1],
          half_m[2],
          {-half_m[2].x, half_m[2].y}};
}

// Road dirt, and the sky that the ground hides, darken the lowest panels.
void ShadeLowPanels(const Painter& painter, double bottom_m) {
  constexpr double kFadeM = 0.45;
  painter.Shade({-kFarM, 0}, {kFarM, bottom_m + kFadeM}, [&](Vec2 at_m) {
    return 0.55 + 0.45 * glm::smoothstep(0.0, kFadeM, at_m.y - bottom_m);
  });
}

// A pane in its black frame, with the far windows showing through it.
void PaintPane(const Painter& painter, const Outline& outline_m,
               double inset_m) {
  painter.Polygon(outline_m, kTrim, 0.05, -inset_m);
  painter.Polygon(outline_m, kCabinShade, 0.04, -inset_m - 0.018);
  painter.Polygon(outline_m, kDaylightBeyond, 0.06, -inset_m - 0.065);
}

// A seat back and its head restraint, against the far windows.
void PaintSeat(const Painter& painter, Vec2 shoulder_m, double half_width_m) {
  painter.Rectangle(shoulder_m - Vec2(half_width_m, 0.1),
                    shoulder_m + Vec2(half_width_m, 0), kCabinShade, 0.02);
  painter.Rectangle(shoulder_m + Vec2(-0.55 * half_width_m, 0.025),
                    shoulder_m + Vec2(0.55 * half_width_m, 0.11), kCabinShade,
                    0.02);
}

void PaintSideGlass(const Painter& side, const CarDesign& design) {
  const Shell& cabin = design.cabin;
  const auto pillar = [&](double height) {
    const Vec3 point_m = cabin.WallPoint(cabin.Corner(Aspect::kFront), height);
    return Vec2(point_m.x - 0.03, point_m.z);
  };
  const auto at = [&](double x_m, double height) {
    return Vec2(x_m, std::lerp(HeightAt(cabin.bottom_m, x_m),
                               HeightAt(cabin.top_m, x_m), height));
  };
  const double top = design.glass_top + 0.05;
  const double middle_m = (pillar(top).x + design.glass_rear_m[1]) / 2;
  const Outline glass_m = {pillar(0.02), pillar(top), at(middle_m, top),
                           at(design.glass_rear_m[1], top),
                           at(design.glass_rear_m[0], 0.04)};
  if (design.actor_class == ActorClass::kSedan) {
    side.Polygon(glass_m, kChrome, 0.05, -0.003);
  }
  PaintPane(side, glass_m, 0.015);
  for (const double x_m : design.pillars_m) {
    PaintSeat(side, at(x_m + 0.14, 0) + Vec2(0, 0.17), 0.1);
    // The outline's straight edges bound the pillar where the glass narrows.
    const double top_m = std::min(
        at(x_m, top).y - 0.04,
        HeightAt({glass_m[4], glass_m[3], glass_m[2], glass_m[1], glass_m[0]},
                 x_m) -
            0.04);
    side.Stroke({at(x_m, 0.04) + Vec2(0, 0.055), {x_m - 0.03, top_m - 0.01}},
                x_m == design.pillars_m[0] ? 0.085 : 0.05, kTrim);
  }
}

void PaintDoors(const Painter& side, const CarDesign& design) {
  const Shell& body = design.body;
  const std::vector<double>& seams_m = design.door_seams_m;
  for (size_t i = 0; i < seams_m.size(); ++i) {
    const double x_m = seams_m[i];
    const double sill_m = HeightAt(body.bottom_m, x_m) + 0.1;
    const double belt_m = HeightAt(body.top_m, x_m);
    // A door's edge sweeps forward around a wheel behind it.
    const bool at_wheel = std::abs(x_m - design.axles_m.back()) < 0.45;
    const double foot_m = x_m + (at_wheel ? 0.3 : 0.02);
    side.Stroke({{x_m, belt_m},
                 {x_m - 0.02, belt_m - 0.2},
                 {foot_m - 0.04, sill_m + 0.25},
                 {foot_m, sill_m}},
                kSeamM, kSeam);
    if (i == 0) continue;
    side.Stroke({{foot_m, sill_m}, {seams_m[i - 1] + 0.02, sill_m}}, kSeamM,
                kSeam);
    const Vec2 handle_m(x_m + 0.1, belt_m - 0.14);
    side.Stroke({handle_m - Vec2(0, 0.014), handle_m + Vec2(0.16, -0.014)},
                0.036, kSeam);
    side.Stroke({handle_m, handle_m + Vec2(0.16, 0)}, 0.024,
                design.cladding ? kPlastic : Grey(1));
  }
}

void PaintBusSide(const Painter& side) {
  for (const double x_m : {3.85, -0.5}) {
    side.Rectangle({x_m, 0.36}, {x_m + 1.2, 2.6}, kTrim, 0.04);
    for (const double leaf_m : {x_m + 0.06, x_m + 0.64}) {
      side.Rectangle({leaf_m, 0.5}, {leaf_m + 0.5, 2.5}, kDaylightBeyond, 0.04);
    }
  }
  for (const double x_m : {-4.6, -3.5, -1.6, 1.3, 2.2}) {
    side.Stroke({{x_m, 0.3}, {x_m, 1.3}}, 0.015, kSeam);
    side.Stroke({{x_m + 0.2, 0.62}, {x_m + 0.28, 0.62}}, 0.04,
                {0.7F, 0.25F, 0.01F, 0});
  }
}

// The frame and panel joints of a cargo box, between `from_m` and `to_m`.
void PaintCargoPanels(const Painter& painter, const Shell& cargo, double from_m,
                      double to_m, int panels) {
  const double bottom_m = cargo.bottom_m[0].y;
  const double top_m = cargo.top_m[0].y;
  for (int i = 0; i <= panels; ++i) {
    const double at_m = std::lerp(from_m, to_m, 1.0 * i / panels);
    painter.Stroke({{at_m, bottom_m}, {at_m, top_m}},
                   i % panels == 0 ? 0.13 : 0.02, Grey(0.5F));
  }
  painter.Rectangle({from_m, top_m - 0.09}, {to_m, top_m + kMarginM},
                    Grey(0.45F));
  painter.Rectangle({from_m, bottom_m - kMarginM}, {to_m, bottom_m + 0.14},
                    Grey(0.2F));
}

void PaintSide(const Painter& side, const CarDesign& design) {
  const Shell& body = design.body;
  const double sill_m = HeightAt(body.bottom_m, 0);
  ShadeLowPanels(side, sill_m);
  side.Rectangle({-kFarM, 0},
                 {kFarM, sill_m + (design.cladding ? 0.16 : 0.035)}, kPlastic);
  PaintDoors(side, design);
  PaintSideGlass(side, design);
  if (design.cargo) {
    PaintCargoPanels(side, *design.cargo, design.cargo->rear_m,
                     design.cargo->front_m, 4);
  } else if (design.actor_class == ActorClass::kBus) {
    PaintBusSide(side);
  } else {
    // The bumpers' edges and the fuel flap.
    const double bumper_m = 2 * design.wheel_radius_m;
    side.Stroke(
        {{design.axles_m[0], bumper_m - 0.12}, {body.front_m, bumper_m}},
        kSeamM, kSeam);
    side.Stroke(
        {{design.axles_m[1], bumper_m - 0.1}, {body.rear_m, bumper_m + 0.08}},
        kSeamM, kSeam);
    const Vec2 flap_m(design.axles_m[1] - 0.25, bumper_m + 0.2);
    side.Disc(flap_m, 0.07, Grey(0.3F));
    side.Disc(flap_m, 0.06, Grey(1));
  }
}

void PaintTop(const Painter& top, const CarDesign& design) {
  if (design.cargo) return;
  const Shell& body = design.body;
  const Shell& cabin = design.cabin;
  const double edge_m = cabin.half_width_m - 0.08;
  top.Stroke({{cabin.front_m - 0.25, edge_m},
              {body.front_m - 0.4, edge_m - 0.08},
              {body.front_m - 0.2, 0.3}},
             kSeamM, kSeam);
  const ShellRow& roof = cabin.rows.back();
  const double gutter_m = cabin.half_width_m - roof.side_m - 0.05;
  top.Stroke({{cabin.rear_m + roof.rear_m + 0.15, gutter_m},
              {cabin.front_m - roof.front_m - 0.15, gutter_m}},
             0.018, kSeam);
  if (design.actor_class == ActorClass::kSuv) {
    top.Rectangle({-0.45, -1}, {0.1, 0.42}, kCabinShade, 0.06);
  }
}

// The windscreen or the rear window.
void PaintEndGlass(const Painter& end, const CarDesign& design, Aspect aspect,
                   double bottom) {
  const Shell& cabin = design.cabin;
  const auto edge = [&](double height) {
    const Vec3 point_m = cabin.WallPoint(cabin.Corner(aspect), height);
    return Vec2(point_m.y - 0.01, point_m.z);
  };
  const Vec2 low_m = edge(bottom);
  PaintPane(end, BothHalves({{}, low_m, edge(design.glass_top + 0.06), {}}),
            0.005);
  if (aspect == Aspect::kFront || design.height_m() < 2) {
    PaintSeat(end, {0.47 * low_m.x, low_m.y + 0.13}, 0.24);
  }
  if (aspect == Aspect::kFront) {
    const double mirror_m = edge(design.glass_top).y - 0.08;
    end.Stroke({{-0.09, mirror_m}, {0.09, mirror_m}}, 0.05, kCabinShade);
  }
}

void PaintGrille(const Painter& front, const Quad& half_m, Ink bars) {
  const Outline outline_m = BothHalves(half_m);
  front.Polygon(outline_m, bars, 0.04, 0.01);
  front.Polygon(outline_m, kOpening, 0.035);
  const double height_m = half_m[2].y - half_m[1].y;
  const int gaps = std::clamp(static_cast<int>(height_m / 0.05), 2, 5);
  for (int i = 1; i < gaps; ++i) {
    const Vec2 end_m = glm::mix(half_m[1], half_m[2], 1.0 * i / gaps);
    front.Stroke({{-kMarginM, end_m.y}, end_m}, 0.008, bars);
  }
}

void PaintFront(const Painter& front, const CarDesign& design) {
  const Shell& body = design.body;
  const double lip_m = HeightAt(body.bottom_m, body.front_m);
  const double width_m = body.half_width_m;
  ShadeLowPanels(front, lip_m - 0.15);
  front.Rectangle({-kFarM, 0}, {kFarM, lip_m + (design.cladding ? 0.2 : 0.03)},
                  kPlastic);
  PaintGrille(
      front,
      {{}, {0.56 * width_m, lip_m + 0.06}, {0.46 * width_m, lip_m + 0.2}, {}},
      kPlastic);
  front.Rectangle({0.66 * width_m, lip_m + 0.08}, {0.9 * width_m, lip_m + 0.23},
                  kTrim, 0.04);
  PaintGrille(front, design.grille_m, kChrome);
  front.Disc({0, (design.grille_m[0].y + design.grille_m[3].y) / 2}, 0.05,
             kChrome);
  front.Polygon(design.head_lamp_m, kTrim, 0.01, 0.012);
  PaintEndGlass(front, design, Aspect::kFront, 0);
  if (design.actor_class == ActorClass::kBus) {
    front.Rectangle({-kFarM, 2.6}, {1, 2.9}, kTrim, 0.04);
    for (const double y_m : {0.05, 0.2, 0.35, 0.55, 0.7}) {
      front.Rectangle({y_m, 2.68}, {y_m + 0.1, 2.82}, {0.8F, 0.35F, 0.02F, 0});
    }
  }
}

void PaintCargoDoors(const Painter& rear, const Shell& cargo) {
  PaintCargoPanels(rear, cargo, -cargo.half_width_m, cargo.half_width_m, 2);
  const double bottom_m = cargo.bottom_m[0].y;
  rear.Rectangle({-kFarM, 0}, {kFarM, bottom_m + 0.25}, kPlastic);
  for (const double y_m : {0.0, 0.25, 0.75}) {
    rear.Stroke({{y_m, bottom_m + 0.25}, {y_m, cargo.top_m[0].y - 0.1}}, 0.03,
                Grey(0.2F));
  }
  for (const double z_m : {1.55, 2.2, 2.85}) {
    rear.Stroke({{0.95, z_m}, {1.2, z_m}}, 0.06, Grey(0.2F));
  }
}

void PaintRear(const Painter& rear, const CarDesign& design) {
  if (design.cargo) return PaintCargoDoors(rear, *design.cargo);
  const Shell& body = design.body;
  const double lip_m = HeightAt(body.bottom_m, body.rear_m);
  const double deck_m = HeightAt(body.top_m, body.rear_m);
  const double width_m = body.half_width_m;
  const double bumper_m = std::lerp(lip_m, deck_m, 0.48);
  ShadeLowPanels(rear, lip_m - 0.15);
  rear.Rectangle({-kFarM, 0}, {kFarM, lip_m + (design.cladding ? 0.2 : 0.09)},
                 kPlastic);
  rear.Stroke({{0.66 * width_m, lip_m + 0.16}, {0.84 * width_m, lip_m + 0.16}},
              0.03, kReflector);
  rear.Stroke({{-kMarginM, bumper_m},
               {0.62 * width_m, bumper_m},
               {0.72 * width_m, bumper_m + 0.1},
               {0.74 * width_m, deck_m}},
              0.014, kSeam);
  const double plate_m = design.rear_plate_m;
  rear.Rectangle({-1, plate_m - 0.075}, {0.31, plate_m + 0.09}, Grey(0.4F),
                 0.03);
  rear.Disc({0, deck_m - 0.09}, 0.035, kChrome);
  rear.Polygon(design.tail_lamp_m, kTrim, 0.01, 0.008);
  const bool tall = design.height_m() > 2;
  PaintEndGlass(rear, design, Aspect::kRear, tall ? 0.25 : 0.1);
  if (design.actor_class == ActorClass::kBus) {
    PaintGrille(rear, {{}, {0.7, 1.0}, {0.7, 1.3}, {}}, kPlastic);
  } else if (design.actor_class == ActorClass::kVan) {
    rear.Stroke({{0, 1.47}, {0, 1.95}}, 0.12, Grey(1));
    rear.Stroke({{0, bumper_m}, {0, 2.15}}, 0.014, kSeam);
  }
}

}  // namespace

CarAtlas::CarAtlas(const CarDesign& design) {
  const Vec3 low_m = Vec3(design.tail().rear_m, 0, 0) - kMarginM;
  const Vec3 high_m =
      Vec3(design.body.front_m, design.tail().half_width_m, design.height_m()) +
      kMarginM;
  const Vec3 size_m = high_m - low_m;
  const BoundsOf<Vec2> end_m{{low_m.y, low_m.z}, {high_m.y, high_m.z}};
  drawings_ = {{{{{low_m.x, low_m.z}, {high_m.x, high_m.z}}, {0, 0}},
                {{Vec2(low_m), Vec2(high_m)}, {0, size_m.z}},
                {end_m, {0.5, size_m.z + size_m.y}},
                {end_m, {1 + size_m.y, size_m.z + size_m.y}}}};
  uv_per_m_ = 1 / std::max(size_m.x, 2 * size_m.z + size_m.y);
}

Vec2f CarAtlas::Uv(Aspect aspect, const Vec3& point_m) const {
  const Drawing& drawing = drawings_[static_cast<int>(aspect)];
  const Vec2 flat_m = aspect == Aspect::kSide  ? Vec2(point_m.x, point_m.z)
                      : aspect == Aspect::kTop ? Vec2(point_m)
                                               : Vec2(point_m.y, point_m.z);
  return (flat_m - drawing.area_m.min + drawing.corner_m) * uv_per_m_;
}

Painter CarAtlas::PainterFor(Aspect aspect, Canvas& canvas) const {
  const Drawing& drawing = drawings_[static_cast<int>(aspect)];
  return {canvas, drawing.area_m, drawing.corner_m * uv_per_m_, uv_per_m_};
}

TexturePtr PaintCar(const CarDesign& design) {
  const CarAtlas atlas(design);
  Canvas canvas(kAtlasSize, Grey(1));
  PaintSide(atlas.PainterFor(Aspect::kSide, canvas), design);
  PaintTop(atlas.PainterFor(Aspect::kTop, canvas), design);
  PaintFront(atlas.PainterFor(Aspect::kFront, canvas), design);
  PaintRear(atlas.PainterFor(Aspect::kRear, canvas), design);
  return canvas.ToTexture();
}

}  // namespace roadlens::render
