// Light measured in rendered pixels, against formulas worked by hand.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "core/random.h"
#include "tests/render/shade/light_meter.h"

namespace roadlens::render {
namespace {

constexpr Quality kQualities[] = {Quality::kFast, Quality::kStandard,
                                  Quality::kHigh};

TEST(LightTest, FormulasMatchHandValues) {
  EXPECT_NEAR(AirMass(90), 0.9997, 1e-4);
  EXPECT_NEAR(AirMass(30), 1.9943, 1e-4);
  EXPECT_NEAR(AirMass(0), 37.92, 0.01);
  EXPECT_NEAR(ClearSunLux(30), 83'874, 5);  // 127500 exp(-0.41880)
  EXPECT_EQ(ClearSunLux(-0.1), 0);
  EXPECT_NEAR(SunTemperatureK(0), 1900, 0.1);
  EXPECT_NEAR(SunTemperatureK(90), 5800, 0.1);
  EXPECT_NEAR(SkyLux(30, 0), 11'760.2, 0.1);  // 800 + 15500 sqrt(0.5)
  EXPECT_NEAR(SkyLux(30, 1), 10'800, 0.1);
  EXPECT_NEAR(SkyLux(30, 0.25), 11'520.1, 0.1);
  EXPECT_NEAR(SkyLux(-3, 0), 17.889, 1e-3);  // sqrt(800 x 0.4)
  EXPECT_NEAR(SkyLux(-6, 0.5), 0.4, 1e-9);
  EXPECT_NEAR(SkyLux(-90, 0), 0.4, 1e-9);
}

TEST(LightTest, WeatherMapsToHandValues) {
  const Weather weather{.cloudiness = 60,
                        .precipitation = 20,
                        .precipitation_deposits = 50,
                        .sun_azimuth_deg = 90,
                        .sun_altitude_deg = 30,
                        .fog_density = 50,
                        .fog_distance_m = 7,
                        .fog_falloff = 2,
                        .scattering_intensity = 6,
                        .mie_scattering_scale = 0.12,
                        .dust_storm = 25};
  const Sun sun = MakeSun(weather);
  EXPECT_LT(glm::distance(sun.direction, Vec3(0, 0.866025, 0.5)), 1e-6);
  EXPECT_NEAR(Luminance(sun.lux), 0.4 * 83'874, 5);
  EXPECT_LT(glm::distance(MakeSun({.sun_altitude_deg = 0}).direction,
                          Vec3(-0.819152, 0.573576, 0)),
            1e-6);
  const Fog fog = MakeFog(weather, 0);
  EXPECT_NEAR(fog.extinction_per_m, 0.01 + 0.002 + 0.004 + 0.0006, 1e-8);
  EXPECT_FLOAT_EQ(fog.falloff_per_m, 0.1F);
  EXPECT_EQ(fog.start_m, 7);
  EXPECT_FLOAT_EQ(fog.sun_scattering, 0.75F);
  EXPECT_NEAR(fog.haze_per_m.g, 13.5e-6 + 2e-4, 1e-9);
  EXPECT_FLOAT_EQ(MakeWetness(weather).film, 0.75F);
  EXPECT_FLOAT_EQ(MakeWetness(weather).puddles, 0.225F);
}

TEST(ShadeTest, AGreyCardShowsTheFormulasLight) {
  struct Case {
    double altitude_deg, cloudiness, lux;
  };
  // Sun x sin h + sky: 94773 x 0.7071 + 13834, and 57252 x 0.2588 + 8686.
  for (const Case& light :
       {Case{45, 0, 80'849}, Case{15, 0, 23'504}, Case{45, 100, 15'149},
        Case{-3, 100, 10.95}, Case{-90, 0, 0.4 + 0.5 * 0.6428}}) {
    LightMeter meter;
    AddGround(meter.town, Matte(0.18F));
    meter.snapshot.weather = CleanAir(light.altitude_deg);
    meter.snapshot.weather.cloudiness = light.cloudiness;
    const double expected_nits = 0.18 * light.lux / kPi;
    for (const Quality quality : kQualities) {
      meter.quality = quality;
      OnEverySimdTarget([&] {
        EXPECT_NEAR(meter.Render().MeanNits(), expected_nits,
                    0.01 * expected_nits)
            << light.altitude_deg;
      });
    }
  }
}

TEST(ShadeTest, TheVisibleSkyGivesTheSkysIlluminance) {
  for (const double cloudiness : {0.0, 50.0, 100.0}) {
    LightMeter meter{.lens = CenteredLens(400, 400, 170),
                     .quality = Quality::kFast};
    meter.snapshot.weather = CleanAir(2);  // The sun is outside the picture.
    meter.snapshot.weather.cloudiness = cloudiness;
    double nits = 0;
    double weights = 0;
    for (int place = 0; place < 8; ++place) {
      meter.camera = {{place * 2100.0, place * 5300.0, 0}, 90, 0, 0};
      const std::vector<Vec3f> colors = meter.Render().Colors();
      for (int i = 0; i < 400 * 400; ++i) {
        // A pixel's solid angle falls with the cube of the cosine.
        const double weight = std::pow(
            meter.lens->Unproject(Vec2(glm::ivec2(i % 400, i / 400)) + 0.5)->z,
            4);
        nits += weight * Luminance(colors[i]);
        weights += weight;
      }
    }
    const double expected_lux = std::lerp(3696.0, 1033.0, cloudiness / 100);
    EXPECT_NEAR(kPi * nits / weights, expected_lux, 0.05 * expected_lux)
        << cloudiness;
  }
}

TEST(ShadeTest, FogFollowsItsClosedForm) {
  // Two glowing boxes differ by 1000 nits, less what the fog takes.
  const Vec3 target_m(60, 0, 21);
  const auto glow_nits = [&](float emission_nits) {
    LightMeter meter{.camera = {{0, 0, 1}},
                     .lens = CenteredLens(800, 600, 90),
                     .quality = Quality::kFast};
    AddBox(meter.town,
           Share({.base_color = Vec3f(0),
                  .roughness = 1,
                  .emission_nits = Vec3f(emission_nits)}),
           target_m + Vec3(1, 0, 0), {1, 5, 5});
    Weather& weather = meter.snapshot.weather;
    weather.rayleigh_scattering_scale = 0;
    weather.fog_density = 60;
    weather.fog_distance_m = 10;
    weather.fog_falloff = 1;
    return meter.Render().Nits(target_m);
  };
  // Extinction is 0.0168 exp(-0.05 z). The ray is 63.246 m long, and in fog
  // from z = 4.162 to 21: 0.0168 x 3.1623 x (0.81212 - 0.34994) / 0.05 =
  // 0.49108.
  EXPECT_NEAR((glow_nits(1000) - glow_nits(0)) / 1000, 0.61197, 0.002);
  const Fog fog =
      MakeFog({.fog_density = 60, .fog_distance_m = 10, .fog_falloff = 1}, 0);
  EXPECT_NEAR(FogTransmittance(fog, {0, 0, 1}, target_m), 0.61197, 1e-4);
  EXPECT_NEAR(FogTransmittance(fog, {0, 0, 0}, {0, 110, 0}), std::exp(-1.68),
              1e-4);
}

TEST(ShadeTest, APolesShadowIsAsLongAsTheSunSays) {
  for (const auto& [altitude_deg, length_m] :
       {std::pair{45.0, 4.0}, {20.0, 10.99}}) {
    for (const Vec3& origin_m : {Vec3(0), Vec3(681'000, -5'403'000, 412)}) {
      LightMeter meter{.camera = {origin_m + Vec3(-6, 0, 8), -90, 90, 0},
                       .lens = CenteredLens(800, 64, 90)};
      AddGround(meter.town,
                Share({.base_color = Vec3f(0.2F),
                       .roughness = 1,
                       .casts_shadow = false}),
                origin_m);
      // Its shadow starts at x = 0, whether it is part of the town or an actor.
      AddBox(origin_m.x == 0 ? meter.town : meter.actors, Matte(0.2F),
             origin_m + Vec3(0.15, 0, 2), {0.15, 0.15, 2});
      meter.snapshot.weather = CleanAir(altitude_deg);
      meter.Render();
      const double edge_nits = (meter.Nits(origin_m + Vec3(-3, 0, 0)) +
                                meter.Nits(origin_m + Vec3(-13, 0, 0))) /
                               2;
      double shadow_m = 0.03;
      while (meter.Nits(origin_m - Vec3(shadow_m, 0, 0)) < edge_nits)
        shadow_m += 0.01;
      EXPECT_NEAR(shadow_m, length_m, 0.01 * length_m);
    }
  }
}

TEST(ShadeTest, ALoneSurfaceNeverShadesItself) {
  Random random(4);
  for (int trial = 0; trial < 40; ++trial) {
    LightMeter meter{.camera = {{0, 0, random.Uniform(1, 40)},
                                -60,
                                random.Uniform(0, 360),
                                0},
                     .lens = CenteredLens(160, 120, 50)};
    AddGround(meter.town, Matte(0.2F));
    meter.snapshot.weather = CleanAir(random.Uniform(5, 90));
    meter.snapshot.weather.sun_azimuth_deg = random.Uniform(0, 360);
    meter.quality = kQualities[trial % 2];
    const std::vector<Vec3f> colors = meter.Render().Colors();
    const auto [darkest, brightest] =
        std::ranges::minmax(colors, {}, Luminance);
    EXPECT_GT(Luminance(darkest), 0.98 * Luminance(brightest)) << trial;
  }
}

TEST(ShadeTest, NoMaterialReflectsMoreLightThanItGets) {
  // A white floor, seen through a lens that takes in 99% of what it sends out.
  for (const Material& material :
       {Material{.roughness = 0.3F}, Material{.roughness = 0.7F},
        Material{.roughness = 0.4F, .metallic = 1},
        Material{.roughness = 0.9F, .metallic = 1},
        Material{.roughness = 0.5F, .clear_coat = 1}}) {
    for (const double altitude_deg : {20.0, 80.0}) {
      LightMeter meter{.camera = {{0, 0, 2}, -90, 0, 0},
                       .lens = CenteredLens(500, 500, 168),
                       .quality = Quality::kFast};
      AddGround(meter.town, Share(material));
      meter.snapshot.weather = CleanAir(altitude_deg);
      const std::vector<Vec3f> colors = meter.Render().Colors();
      double reflected_lux = 0;
      for (int i = 0; i < 500 * 500; ++i) {
        const double cosine =
            meter.lens->Unproject(Vec2(glm::ivec2(i % 500, i / 500)) + 0.5)->z;
        reflected_lux += Luminance(colors[i]) * std::pow(cosine, 4) /
                         std::pow(meter.lens->focal_px(), 2);
      }
      const double received_lux =
          ClearSunLux(altitude_deg) * std::sin(DegToRad(altitude_deg)) +
          SkyLux(altitude_deg, 0);
      EXPECT_LE(reflected_lux, received_lux)
          << material.roughness << " at " << altitude_deg;
      EXPECT_GT(reflected_lux,
                (material.metallic == 1 ? 0.35 : 0.85) * received_lux)
          << material.roughness << " at " << altitude_deg;
    }
  }
}

TEST(ShadeTest, ANormalMapTiltsASurfaceThatHasNoOtherTexture) {
  const auto relief = Texture::Generate(
      Texture::Kind::kData, 4, [](Vec2f) { return Vec4f(0.5F, 0.5F, 1, 1); });
  const auto tilted = Texture::Generate(
      Texture::Kind::kData, 4, [](Vec2f) { return Vec4f(0.9F, 0.5F, 1, 1); });
  const auto white = Texture::Generate(Texture::Kind::kColor, 4,
                                       [](Vec2f) { return Vec4f(1); });
  const auto nits = [](Material material) {
    LightMeter meter;
    material.roughness = 1;
    AddGround(meter.town, Share(material));
    return meter.Render().MeanNits();
  };
  const double level_nits = 80'849 / kPi;
  EXPECT_NEAR(nits({.relief = relief}), level_nits, 0.01 * level_nits);
  EXPECT_GT(std::abs(nits({.relief = tilted}) - level_nits), 0.1 * level_nits);
  EXPECT_NEAR(nits({.relief = tilted}),
              nits({.albedo = white, .relief = tilted}), 1);
}

TEST(ShadeTest, ALampGivesItsCandelasOverTheSquaredDistanceFromAnywhere) {
  for (const double distance_m : {8.0, 600.0}) {
    LightMeter meter{.camera = {{-distance_m, 0, distance_m}, -45, 0, 0},
                     .lens = CenteredLens(161, 121, 800 / distance_m)};
    AddGround(meter.town, Matte(0.5F));
    meter.snapshot.weather = CleanAir(-90);
    meter.snapshot.weather.rayleigh_scattering_scale = 0;
    const double unlit_nits = meter.Render().Nits({0, 0, 0});
    meter.town.lamps = {
        {.position_m = {0, 0, 5}, .intensity_cd = Vec3f(500), .range_m = 50}};
    EXPECT_NEAR(meter.Render().Nits({0, 0, 0}) - unlit_nits,
                0.5 * (500 / 25.0) / kPi, 0.02);
  }
}

TEST(ShadeTest, AmbientOcclusionTakesOnlyTheSkysLight) {
  // The floor beside a wall that faces the sun.
  const auto loss_nits = [](double cloudiness) {
    LightMeter meter{.camera = {{4, 0, 2}, -20, 180, 0},
                     .lens = CenteredLens(400, 300, 90)};
    AddGround(meter.town, Share({.base_color = Vec3f(0.5F),
                                 .roughness = 1,
                                 .casts_shadow = false}));
    AddBox(meter.town, Matte(0.5F), {-1, 0, 2}, {1, 20, 2});
    meter.snapshot.weather.cloudiness = cloudiness;
    meter.Render();
    return meter.Nits({2.6, 0, 0}) - meter.Nits({0.2, 0, 0});
  };
  const double overcast_share = loss_nits(100) / (0.5 * 15'149 / kPi);
  EXPECT_GT(overcast_share, 0.25);
  EXPECT_LT(overcast_share, 0.75);
  EXPECT_NEAR(loss_nits(0) / (0.5 * 13'834 / kPi), overcast_share, 0.03);
}

TEST(ShadeTest, TheGroundUnderACarIsDarkOnAnOvercastDay) {
  LightMeter meter{.camera = {{-6, 0, 0.25}},
                   .lens = CenteredLens(800, 600, 40),
                   .quality = Quality::kFast};
  AddGround(meter.town, Share({.base_color = Vec3f(0.2F),
                               .roughness = 1,
                               .wetting = Wetting::kPaved}));
  AddBox(meter.actors, Matte(0.5F), {0, 0, 0.9}, {2, 1, 0.6});
  meter.actors.instances[0].object_id = 1;
  meter.actors.objects = {{.id = 1,
                           .tag = Tag::kCar,
                           .box_pose = {.position_m = {0, 0, 0.75}},
                           .box_extent_m = {2, 1, 0.75}}};
  meter.snapshot.weather.cloudiness = 100;
  meter.Render();
  const double open_nits = 0.2 * 15'149 / kPi;
  EXPECT_LT(meter.Nits({0, 0, 0}), 0.1 * open_nits);
  EXPECT_NEAR(meter.Nits({0, 2, 0}), open_nits, 0.01 * open_nits);
}

TEST(ShadeTest, CloudShadowsMoveTheSunsLightAroundItsMean) {
  LightMeter meter{.lens = CenteredLens(16, 16, 10), .quality = Quality::kFast};
  AddGround(meter.town, Matte(1));
  meter.snapshot.weather.cloudiness = 40;
  const double sky_lux = 0.6 * 13'834 + 0.4 * 15'149;
  const double mean_sun_lux = 0.6 * 67'015;
  std::vector<double> shares;
  for (int i = 0; i < 1500; ++i) {
    meter.snapshot.time_s = 137.0 * i;
    shares.push_back((kPi * meter.Render().MeanNits() - sky_lux) /
                     mean_sun_lux);
  }
  EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0) / 1500, 1,
              0.06);
  const auto [darkest, brightest] = std::ranges::minmax(shares);
  EXPECT_NEAR(darkest, 0.25, 0.01);
  EXPECT_NEAR(brightest, 1.5, 0.01);
}

TEST(ShadeTest, PixelsDependOnNeitherThreadsNorCachedShadows) {
  LightMeter meter{.lens = CenteredLens(333, 201, 90)};
  AddGround(meter.town,
            Share({.base_color = Vec3f(0.1F), .wetting = Wetting::kPaved}));
  Random random(5);
  for (int i = 0; i < 80; ++i) {
    AddBox(i % 2 == 0 ? meter.town : meter.actors, Matte(0.4F),
           {random.Uniform(5, 80), random.Uniform(-40, 40), 0},
           {random.Uniform(0.02, 2), random.Uniform(0.02, 2),
            random.Uniform(1, 9)});
  }
  meter.snapshot.weather = {.cloudiness = 30,
                            .precipitation_deposits = 60,
                            .sun_altitude_deg = 20,
                            .fog_density = 30};
  const Scene town(meter.town);
  ShadowCache warm;
  for (const Quality quality : kQualities) {
    meter.quality = quality;
    meter.camera = {{-20, 3, 9}, -15, 10, 0};
    meter.Render(town, warm);
    meter.camera = {{0, 0, 1.7}, -3, 0, 0};
    const std::vector<Vec3f> cold = meter.Render().Colors();
    for (const int threads : {1, 2, 7}) {
      WithThreads(threads, [&] { meter.Render(town, warm); });
      EXPECT_TRUE(meter.Colors() == cold) << threads;
    }
  }
}

TEST(ShadeTest, AnySmallImageIsFinite) {
  LightMeter meter{.camera = {{0, 0, 1.7}, -10, 0, 0}};
  AddGround(meter.town, Share({.wetting = Wetting::kPaved}));
  AddBox(meter.town, Matte(0.4F), {5, 0, 0}, {1, 1, 2});
  meter.snapshot.weather = {.precipitation_deposits = 60, .fog_density = 30};
  for (int i = 0; i < 75; ++i) {
    meter.lens = CenteredLens(std::array{1, 2, 15, 17, 65}[i % 5],
                              std::array{1, 2, 3, 32, 33}[i / 5 % 5], 90);
    meter.quality = kQualities[i / 25];
    for (const Vec3f& color : meter.Render().Colors()) {
      ASSERT_GT(Luminance(color), 0) << i;
      ASSERT_LT(Luminance(color), 1e7) << i;
    }
  }
}

}  // namespace
}  // namespace roadlens::render
