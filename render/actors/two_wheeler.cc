#include "render/actors/two_wheeler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "render/actors/figure.h"
#include "render/actors/levels.h"
#include "render/actors/materials.h"
#include "render/scene/canvas.h"
#include "render/scene/shapes.h"

namespace roadlens::render {
namespace {

constexpr Vec3f kSteel{0.5F};

// Where a rider touches the machine.
struct Seating {
  Outfit outfit;
  Vec3 hips_m;
  double lean_deg;
  Vec3 grip_m;                  // The right one.
  std::array<Vec3, 2> soles_m;  // Left and right.
};

constexpr Seating kCyclist{
    .outfit = {.headwear = Headwear::kHelmet,
               .long_sleeves = false,
               .shoe_reflectance = 0.3F},
    .hips_m = {-0.27, 0, 0.98},
    .lean_deg = 36,
    .grip_m = {0.42, 0.26, 1},
    .soles_m = {{{-0.01, -0.13, 0.38}, {-0.29, 0.13, 0.2}}}};
constexpr Seating kMotorcyclist{
    .outfit = {.headwear = Headwear::kHelmet},
    .hips_m = {-0.28, 0, 0.88},
    .lean_deg = 28,
    .grip_m = {0.38, 0.31, 1.02},
    .soles_m = {{{-0.24, -0.27, 0.3}, {-0.24, 0.27, 0.3}}}};

// A joint at `from_m` whose limb points at `to_m` and faces forward.
Pose Aimed(const Vec3& from_m, const Vec3& to_m) {
  const Vec3 up = glm::normalize(from_m - to_m);
  const Vec3 forward = glm::normalize(glm::cross(Vec3(0, 1, 0), up));
  return {Mat3(forward, glm::cross(up, forward), up), from_m};
}

// The angle of a triangle that faces its side `opposite`.
double CornerDeg(double opposite, double a, double b) {
  return RadToDeg(std::acos(std::clamp(
      (a * a + b * b - opposite * opposite) / (2 * a * b), -1.0, 1.0)));
}

void DrawRider(const Shapes& matte, const Seating& seating, int level) {
  const Figure figure(seating.outfit, level);
  const Pose trunk = Swung(seating.hips_m, -seating.lean_deg);
  figure.DrawTrunk(matte.At(trunk));
  for (const int side : {-1, 1}) {
    const Vec3 mirror(1, side, 1);
    const Vec3 shoulder_m = trunk * (seating.outfit.shoulder_m() * mirror);
    const Vec3 grip_m = seating.grip_m * mirror;
    const double arm_m = glm::distance(shoulder_m, grip_m);
    figure.DrawArm(
        matte.At(Aimed(shoulder_m, grip_m) *
                 Swung({}, -CornerDeg(kForearmM, kUpperArmM, arm_m))),
        180 - CornerDeg(arm_m, kUpperArmM, kForearmM));

    const Vec3 hip_m = seating.hips_m + Vec3(0, side * kHipHalfSpanM, 0);
    const Vec3& sole_m = seating.soles_m[side > 0];
    const double leg_m = glm::distance(hip_m, sole_m);
    const Shapes thigh = matte.At(Aimed(hip_m, sole_m) *
                                  Swung({}, CornerDeg(kShinM, kThighM, leg_m)));
    figure.DrawThigh(thigh);
    figure.DrawShin(thigh.At(
        Swung({0, 0, -kThighM}, CornerDeg(leg_m, kThighM, kShinM) - 180)));
  }
}

// Draws one level of detail of a machine.
class Machine {
 public:
  Machine(const Shapes& matte, int level)
      : black_(matte.Colored(kBlackPlastic)),
        paint_(matte.With(SharedMaterials().paint)),
        steel_(matte.With(SharedMaterials().metal, kSteel)),
        level_(level) {}

  void DrawBicycle() const {
    const Vec3 rear_m(-0.52, 0, 0.34);
    const Vec3 front_m(0.52, 0, 0.34);
    const Vec3 crank_m(-0.1, 0, 0.29);
    const Vec3 seat_m(-0.25, 0, 0.78);
    const Vec3 head_m(0.36, 0, 0.84);
    for (const Vec3& hub_m : {rear_m, front_m})
      DrawWheel(hub_m, 0.022, 14, 0.003);
    Bars(paint_, {seat_m, head_m, crank_m, seat_m, rear_m, crank_m}, 0.02);
    Bars(paint_, {front_m, head_m}, 0.02);
    const Vec3& grip_m = kCyclist.grip_m;
    Bars(black_, {grip_m * Vec3(1, -1.15, 1), grip_m * Vec3(1, 1.15, 1)},
         0.015);
    DrawLamp(Glow::kHeadLamp, {0.44, 0, 0.88}, Vec3(0.03));
    DrawLamp(Glow::kTailLamp, {-0.33, 0, 0.8}, Vec3(0.025));
    if (level_ == 3) return;
    Bars(steel_, {head_m, {0.33, 0, 0.97}, grip_m * Vec3(1, 0, 1)}, 0.015);
    Bars(steel_, {seat_m, {-0.28, 0, 0.88}}, 0.014);
    black_.Ellipsoid({-0.27, 0, 0.885}, {0.14, 0.075, 0.03}, sides());
    black_.Tube(crank_m + Vec3(0, 0.04, 0), crank_m + Vec3(0, 0.05, 0), 0.09,
                0.09, sides());
    for (const Vec3& sole_m : kCyclist.soles_m) {
      Bars(steel_, {crank_m, sole_m + Vec3(0.05, 0, -0.01)}, 0.012);
    }
  }

  void DrawMotorcycle() const {
    const Vec3 rear_m(-0.72, 0, 0.32);
    const Vec3 front_m(0.72, 0, 0.32);
    DrawWheel(rear_m, 0.075, 5, 0.014);
    DrawWheel(front_m, 0.058, 5, 0.014);
    paint_.Ellipsoid({0.12, 0, 0.83}, {0.3, 0.17, 0.14}, sides());
    paint_.At(Swung({-0.65, 0, 0.8}, -14))
        .Ellipsoid({}, {0.36, 0.13, 0.08}, sides());
    paint_.At(Swung({0.52, 0, 0.88}, -35))
        .Ellipsoid({}, {0.2, 0.17, 0.16}, sides());
    black_.Box({-0.02, 0, 0.5}, {0.26, 0.13, 0.24});
    DrawLamp(Glow::kHeadLamp, {0.66, 0, 0.85}, {0.06, 0.09, 0.065});
    DrawLamp(Glow::kTailLamp, {-0.98, 0, 0.85}, {0.04, 0.07, 0.035});
    const Vec3& grip_m = kMotorcyclist.grip_m;
    Bars(black_,
         {grip_m * Vec3(1, -1.2, 1), {0.44, 0, 0.98}, grip_m * Vec3(1, 1.2, 1)},
         0.018);
    if (level_ == 3) return;
    black_.Ellipsoid({-0.36, 0, 0.78}, {0.36, 0.15, 0.07}, sides());
    paint_.Ellipsoid({0.74, 0, 0.62}, {0.24, 0.075, 0.055}, sides());
    steel_.Colored(Vec3f(0.2F))
        .RoundedBox({0.03, 0, 0.42}, {0.22, 0.19, 0.15}, 0.06);
    steel_.Pipe({{{0.28, 0.08, 0.55}, 0.022},
                 {{0.3, 0.12, 0.24}, 0.022},
                 {{-0.3, 0.18, 0.25}, 0.03},
                 {{-0.45, 0.19, 0.33}, 0.058},
                 {{-0.88, 0.2, 0.5}, 0.062},
                 {{-0.89, 0.2, 0.505}, 0}},
                sides());
    black_.Colored(Vec3f(0.7F)).Box({-1, 0, 0.68}, {0.005, 0.09, 0.07});
    for (const int side : {-1, 1}) {
      const Vec3 out(0, 0.1 * side, 0);
      const Glow blinker = side < 0 ? Glow::kLeftBlinker : Glow::kRightBlinker;
      Bars(steel_, {front_m + out, Vec3(0.44, 0, 0.98) + out}, 0.024);
      Bars(black_,
           {rear_m + out, Vec3(-0.2, 0, 0.42) + out, Vec3(-0.7, 0, 0.76) + out},
           0.03);
      Bars(black_,
           {Vec3(0.42, 0, 1) + 2.0 * out, Vec3(0.44, 0, 1.16) + 3.2 * out},
           0.008);
      black_.Ellipsoid(Vec3(0.44, 0, 1.18) + 3.3 * out, {0.02, 0.065, 0.04},
                       sides());
      DrawLamp(blinker, Vec3(0.6, 0, 0.86) + 1.9 * out, Vec3(0.035));
      DrawLamp(blinker, Vec3(-0.95, 0, 0.78) + 1.3 * out, Vec3(0.035));
    }
  }

 private:
  int sides() const { return std::array{10, 8, 5, 4}[level_]; }

  void Bars(const Shapes& shapes, const std::vector<Vec3>& path_m,
            double radius_m) const {
    for (size_t i = 1; i < path_m.size(); ++i) {
      shapes.Tube(path_m[i - 1], path_m[i], radius_m, radius_m,
                  level_ == 0 ? 6 : 3, /*capped=*/false);
    }
  }

  void DrawLamp(Glow glow, const Vec3& center_m, const Vec3& radii_m) const {
    black_.With(SharedMaterials().lamp(glow))
        .Ellipsoid(center_m, radii_m, std::min(sides(), 6));
  }

  // It stands on the ground. `tyre_m` is the radius of the tyre's section.
  void DrawWheel(const Vec3& hub_m, double tyre_m, int spokes,
                 double spoke_m) const {
    const int segments = std::array{24, 16, 12, 8}[level_];
    const double rim_m = hub_m.z - 1.7 * tyre_m;
    const Vec3 axis(0, 1, 0);
    black_.Colored(kRubber).Lathe(hub_m, axis,
                                  {{0, rim_m - 0.01},
                                   {-tyre_m, hub_m.z - tyre_m},
                                   {0, hub_m.z},
                                   {tyre_m, hub_m.z - tyre_m},
                                   {0, rim_m - 0.01}},
                                  segments);
    if (level_ > (spokes > 6 ? 1 : 2)) return;
    steel_.Lathe(hub_m, axis,
                 {{0, rim_m - 0.025},
                  {-0.5 * tyre_m, rim_m},
                  {0.5 * tyre_m, rim_m},
                  {0, rim_m - 0.025}},
                 segments);
    steel_.Tube(hub_m - 0.04 * axis, hub_m + 0.04 * axis, 1.6 * tyre_m,
                1.6 * tyre_m, sides());
    for (const Vec2& tip_m : RegularPolygon(spokes, rim_m, 10)) {
      steel_.Tube(hub_m, hub_m + Vec3(tip_m.x, 0, tip_m.y), spoke_m, spoke_m, 3,
                  /*capped=*/false);
    }
  }

  Shapes black_;
  Shapes paint_;
  Shapes steel_;
  int level_;
};

TwoWheeler Build(void (Machine::*draw)() const, const Seating& seating) {
  const std::initializer_list<float> errors_m = {0, 0.012F, 0.035F, 0.19F};
  return {BuildLevels(errors_m,
                      [&](const Shapes& matte, int level) {
                        (Machine(matte, level).*draw)();
                      }),
          BuildLevels(errors_m, [&](const Shapes& matte, int level) {
            DrawRider(matte, seating, level);
          })};
}

}  // namespace

const TwoWheeler& TwoWheelerModels(ActorClass actor_class) {
  if (actor_class == ActorClass::kBicycle) {
    static const TwoWheeler bicycle = Build(&Machine::DrawBicycle, kCyclist);
    return bicycle;
  }
  static const TwoWheeler motorcycle =
      Build(&Machine::DrawMotorcycle, kMotorcyclist);
  return motorcycle;
}

}  // namespace roadlens::render
