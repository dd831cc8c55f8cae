#include <utility>

#include "core/random.h"
#include "render/actors/levels.h"
#include "render/scene/shapes.h"
#include "render/town/models.h"

namespace roadlens::render {
namespace {

constexpr Vec3f kGalvanized(0.15F, 0.16F, 0.165F);
constexpr Vec3f kCastIron(0.03F, 0.034F, 0.036F);
constexpr Vec3f kTimber(0.2F, 0.11F, 0.055F);
constexpr Vec3f kConcrete(0.38F, 0.37F, 0.34F);

void DrawStreetLamp(const Shapes& metal, const Palette& palette, bool fine) {
  const Shapes steel = metal.Colored(kGalvanized);
  const double top_m = kLampHeadM.z;
  if (fine) {
    steel.Lathe({0, 0, 0}, {0, 0, 1},
                {{-0.5, 0.12}, {1.1, 0.12}, {1.1, 0.12}, {1.25, 0.08}}, 8);
    steel.Pipe({{{0, 0, 1.2}, 0.085},
                {{0, 0, top_m - 1.1}, 0.055},
                {{0, 0.12, top_m - 0.5}, 0.05},
                {{0, 0.55, top_m - 0.1}, 0.045},
                {{0, kLampHeadM.y - 0.3, top_m + 0.1}, 0.04}},
               6);
    steel.RoundedBox(kLampHeadM + Vec3(0, 0, 0.1), {0.17, 0.42, 0.07}, 0.05);
  } else {
    steel.Pipe({{{0, 0, -0.5}, 0.11},
                {{0, 0, top_m - 0.5}, 0.06},
                {{0, 0.55, top_m - 0.1}, 0.05},
                {kLampHeadM + Vec3(0, 0.4, 0.12), 0.07}},
               3);
  }
  metal.With(palette.street_lens)
      .Box(kLampHeadM + Vec3(0, 0.05, 0.01), {0.12, 0.28, 0.035});
}

void DrawBench(const Shapes& metal, const Palette& palette) {
  const Shapes timber = metal.With(palette.concrete, kTimber);
  for (const double y_m : {-0.13, 0.02, 0.17}) {
    timber.Box({0, y_m, 0.44}, {0.9, 0.062, 0.02});
  }
  for (const double z_m : {0.6, 0.77}) {
    timber.Box({0, -0.22, z_m}, {0.9, 0.02, 0.062});
  }
  for (const double x_m : {-0.72, 0.72}) {
    metal.Box({x_m, -0.26, 0.3}, {0.025, 0.025, 0.52});
    metal.Box({x_m, 0.18, 0.1}, {0.025, 0.025, 0.32});
    metal.Box({x_m, -0.04, 0.4}, {0.025, 0.22, 0.02});
  }
}

// A clipped hedge, whose top and sides wander.
void DrawHedge(const Shapes& leaves, bool fine) {
  const int rings = fine ? 7 : 2;
  Random random(1);
  PointGrid skin;
  for (int ring = 0; ring < rings; ++ring) {
    const double x_m = kFenceLengthM * (ring / (rings - 1.0) - 0.5);
    std::vector<Vec3>& points = skin.emplace_back();
    for (const Vec2& at :
         {Vec2(-0.36, -0.6), Vec2(-0.42, 0.85), Vec2(-0.22, 1.1),
          Vec2(0.22, 1.1), Vec2(0.42, 0.85), Vec2(0.36, -0.6)}) {
      points.emplace_back(x_m, at.x + random.Uniform(-0.06, 0.06),
                          at.y + random.Uniform(-0.07, 0.07));
    }
  }
  leaves.Loft(skin);
  leaves.Polygon(skin.front(), {-1, 0, 0});
  leaves.Polygon(skin.back(), {1, 0, 0});
}

void DrawFence(const Shapes& timber, bool fine) {
  for (const double z_m : {0.35, 0.85}) {
    timber.Box({0, -0.03, z_m}, {kFenceLengthM / 2, 0.02, 0.04});
  }
  const int pales = fine ? 24 : 8;
  const double pitch_m = kFenceLengthM / pales;
  for (int pale = 0; pale < pales; ++pale) {
    const double x_m = pitch_m * (pale + 0.2) - kFenceLengthM / 2;
    const double end_m = x_m + 0.6 * pitch_m;
    for (const double side : {-1, 1}) {
      timber.Polygon(
          {{x_m, 0, -0.5}, {end_m, 0, -0.5}, {end_m, 0, 1.05}, {x_m, 0, 1.05}},
          {0, side, 0});
    }
  }
}

void DrawFixture(Fixture fixture, const Palette& palette, bool fine,
                 const Shapes& frame) {
  const Shapes metal = frame.With(palette.metal, kCastIron);
  const Shapes concrete = frame.With(palette.concrete, kConcrete);
  const int sides = fine ? 10 : 4;
  switch (fixture) {
    case Fixture::kStreetLamp:
      return DrawStreetLamp(metal, palette, fine);
    case Fixture::kTunnelLamp:
      return frame.With(palette.tunnel_lens).Box({0, 0, 0}, {0.12, 0.7, 0.12});
    case Fixture::kBench:
      return DrawBench(metal, palette);
    case Fixture::kBin:
      metal.Colored({0.03F, 0.07F, 0.05F})
          .Tube({0, 0, -0.2}, {0, 0, 0.82}, 0.22, 0.26, sides);
      return metal.Tube({0, 0, 0.82}, {0, 0, 0.92}, 0.28, 0.2, sides);
    case Fixture::kBollard:
      return metal.Tube({0, 0, -0.2}, {0, 0, 0.9}, 0.06, 0.05, sides);
    case Fixture::kDelineator:
      metal.Colored(Vec3f(0.7F)).Box({0, 0, 0.25}, {0.03, 0.055, 0.7});
      if (fine) metal.Box({0, 0, 0.72}, {0.033, 0.058, 0.1});
      return;
    case Fixture::kCabinet:
      concrete.Box({0, 0, -0.1}, {0.48, 0.2, 0.2});
      return metal.Colored({0.3F, 0.32F, 0.3F})
          .Box({0, 0, 0.7}, {0.45, 0.18, 0.6});
    case Fixture::kPlanter:
      concrete.Box({0, 0, 0.1}, {0.8, 0.38, 0.35});
      return concrete.Colored({0.05F, 0.035F, 0.025F})
          .Box({0, 0, 0.44}, {0.72, 0.3, 0.02});
    case Fixture::kTreeGrate:
      return concrete.Colored({0.07F, 0.055F, 0.04F})
          .Box({0, 0, -0.09}, {0.6, 0.6, 0.11});
    case Fixture::kHedge:
      return DrawHedge(metal.With(palette.hedge), fine);
    case Fixture::kFence:
      return DrawFence(concrete.With(palette.accent), fine);
    case Fixture::kPost:
      return metal.Colored(kGalvanized)
          .Tube({0, 0, -0.1}, {0, 0, 1}, 0.5, 0.5, 8);
    case Fixture::kBlock:
      return concrete.Box({0, 0, 0.5}, Vec3(0.5));
  }
}

}  // namespace

Model MakeFixture(Fixture fixture, const Palette& palette) {
  const auto draw = [&](const Shapes& frame, int level) {
    if (level < 2) DrawFixture(fixture, palette, level == 0, frame);
  };
  if (fixture >= Fixture::kPost) return BuildLevels({0}, draw);
  // Lamps stay, since their light shows from any distance.
  if (fixture == Fixture::kStreetLamp) return BuildLevels({0, 0.15F}, draw);
  return BuildLevels({0, 0.15F, 0.8F}, draw);
}

}  // namespace roadlens::render
