// What is settled once for many pixels must be right at each of them.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/random.h"
#include "tests/render/shade/light_meter.h"

namespace roadlens::render {
namespace {

Transform RandomViewOfTheGround(Random& random) {
  return {{0, 0, random.Uniform(1.5, 4)},
          random.Uniform(-70, -25),
          random.Uniform(-180, 180),
          random.Uniform(-40, 40)};
}

// Calls visit(x, y, point) for the pixels whose rays meet z = 0 within 25 m.
template <typename Visit>
void ForEachGroundPixel(const LightMeter& meter, Visit visit) {
  const Mat3 to_optical = WorldToOptical(ToPose(meter.camera));
  const Vec3 eye_m = meter.camera.location_m;
  for (int y = 0; y < meter.lens->height(); ++y) {
    for (int x = 0; x < meter.lens->width(); ++x) {
      const Vec3 ray =
          meter.lens->Unproject({x + 0.5, y + 0.5}).value() * to_optical;
      if (-ray.z * 25 > eye_m.z) visit(x, y, eye_m - ray * (eye_m.z / ray.z));
    }
  }
}

TEST(ShortcutsTest, EachPixelIsInTheShadowsThatItsRayToTheSunMeets) {
  Random random(5);
  int dark_pixels = 0;
  for (int round = 0; round < 12; ++round) {
    LightMeter meter{
        .snapshot = {.weather = CleanAir(random.Uniform(30, 85))},
        .camera = RandomViewOfTheGround(random),
        .lens = CenteredLens(400, 200, 60),
        .quality = round % 2 == 0 ? Quality::kFast : Quality::kStandard};
    AddGround(meter.town, Share({.base_color = Vec3f(0.2F),
                                 .roughness = 1,
                                 .casts_shadow = false}));
    // Square plates above the eye, whose shadows are squares of the same size.
    constexpr double kHeightM = 12;
    const double shift_m =
        kHeightM / std::tan(DegToRad(meter.snapshot.weather.sun_altitude_deg));
    std::vector<Vec3> shadows_m;  // The middle, and half the side.
    for (int i = 0; i < 40; ++i) {
      const Vec3 shadow_m(random.Uniform(-9, 9), random.Uniform(-9, 9),
                          i < 4 ? 1.5 : 0.2);
      shadows_m.push_back(shadow_m);
      AddBox(i % 2 == 0 ? meter.town : meter.actors, Matte(0.2F),
             {shadow_m.x + shift_m, shadow_m.y, kHeightM},
             {shadow_m.z, shadow_m.z, 0.001});
    }
    meter.Render();
    // The sky alone gives under 1100 nits, and with the sun over 3000.
    ForEachGroundPixel(meter, [&](int x, int y, const Vec3& point_m) {
      double outside_m = 1e9;
      for (const Vec3& shadow_m : shadows_m) {
        const Vec2 gap_m = glm::abs(Vec2(point_m - shadow_m));
        outside_m =
            std::min(outside_m, std::max(gap_m.x, gap_m.y) - shadow_m.z);
      }
      const double blur_m = 0.06 + 0.015 * glm::length(point_m);
      if (std::abs(outside_m) < blur_m) return;
      dark_pixels += outside_m < 0;
      ASSERT_EQ(Luminance(meter.PixelColor(x, y)) < 2000, outside_m < 0)
          << "round " << round << ", pixel " << x << ", " << y;
    });
  }
  EXPECT_GT(dark_pixels, 20'000);
}

TEST(ShortcutsTest, EachPixelIsSeenThroughItsOwnLengthOfFog) {
  Random random(6);
  for (const double density : {2.0, 10.0, 40.0, 100.0}) {
    const Transform camera = RandomViewOfTheGround(random);
    const auto render = [&](float emission_nits) {
      LightMeter meter{.camera = camera,
                       .lens = CenteredLens(400, 200, 60),
                       .quality = Quality::kFast};
      AddGround(meter.town, Share({.base_color = Vec3f(0),
                                   .roughness = 1,
                                   .emission_nits = Vec3f(emission_nits)}));
      Weather& weather = meter.snapshot.weather;
      weather.rayleigh_scattering_scale = 0;
      weather.fog_density = density;
      weather.fog_distance_m = 4;
      weather.fog_falloff = 0;
      return std::move(meter.Render());
    };
    const LightMeter dark = render(0), bright = render(1000);
    const double extinction_per_m = 4e-6 * density * density + 4e-5 * density;
    ForEachGroundPixel(dark, [&](int x, int y, const Vec3& point_m) {
      const double fog_m =
          std::max(glm::distance(point_m, camera.location_m) - 4, 0.0);
      ASSERT_NEAR((bright.PixelColor(x, y).g - dark.PixelColor(x, y).g) / 1000,
                  std::exp(-extinction_per_m * fog_m), 2.5e-3)
          << "density " << density << ", pixel " << x << ", " << y;
    });
  }
}

TEST(ShortcutsTest, ALampLightsAWireThatNoPixelCentreSees) {
  for (const Quality quality : {Quality::kStandard, Quality::kHigh}) {
    LightMeter meter{.snapshot = {.weather = CleanAir(-90)},
                     .camera = {},
                     .quality = quality};
    meter.snapshot.weather.rayleigh_scattering_scale = 0;
    // A pixel is a metre wide there, and the centres are at y = -0.5 and 0.5.
    AddBox(meter.town, Matte(0.5F), {80, 0, 0}, {0.01, 0.15, 100});
    AddBox(meter.town, Matte(0), {300, 0, 0}, {1, 400, 400});
    const double unlit_nits = meter.Render().Nits({80, 0.5, 0.5});
    meter.town.lamps = {{.position_m = {70, 0, 0.5},
                         .direction = {1, 0, 0},
                         .intensity_cd = Vec3f(50),
                         .range_m = 100}};
    // One sample in five, a little less as bright samples weigh less.
    const double share = (meter.Render().Nits({80, 0.5, 0.5}) - unlit_nits) /
                         (0.5 * (50 / 100.0) / kPi);
    EXPECT_GT(share, 0.15);
    EXPECT_LT(share, 0.2);
  }
}

// High quality works out every pixel of the sky.
TEST(ShortcutsTest, TheSkyKeepsItsSunAndTheEdgesOfItsClouds) {
  for (const double cloudiness : {0.0, 20.0, 60.0, 100.0}) {
    const auto render = [&](Quality quality) {
      LightMeter meter{.camera = {{0, 0, 1}, 30, 10, 5},
                       .lens = CenteredLens(410, 300, 90),
                       .quality = quality};
      meter.snapshot.weather.cloudiness = cloudiness;
      return meter.Render().Colors();
    };
    const std::vector<Vec3f> exact = render(Quality::kHigh);
    const std::vector<Vec3f> filled = render(Quality::kStandard);
    double squares = 0;
    for (size_t i = 0; i < exact.size(); ++i) {
      const double error = Luminance(filled[i]) / Luminance(exact[i]) - 1;
      ASSERT_LT(std::abs(error), 0.08) << cloudiness << ", pixel " << i;
      squares += error * error;
    }
    EXPECT_LT(std::sqrt(squares / static_cast<double>(exact.size())), 0.005);
  }
}

}  // namespace
}  // namespace roadlens::render
