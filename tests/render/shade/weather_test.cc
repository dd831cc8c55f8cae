// Each weather parameter moves the picture the way that its name says.

#include <gtest/gtest.h>

#include <cmath>

#include "tests/render/shade/light_meter.h"

namespace roadlens::render {
namespace {

constexpr Vec3 kRoad(4, 0, 0);
constexpr Vec3 kFarWall(300, 0, 10);
constexpr Vec3 kHighSky(100, 0, 60);

// A paved plain with a black wall far ahead, and the sun to the right.
LightMeter Street(double Weather::*parameter, double value,
                  Weather weather = CleanAir(45)) {
  LightMeter meter{.camera = {{0, 0, 1.7}}};
  AddGround(meter.town, Share({.base_color = Vec3f(0.12F),
                               .roughness = 0.9F,
                               .wetting = Wetting::kPaved,
                               .casts_shadow = false}));
  AddBox(meter.town, Matte(0), kFarWall + Vec3(1, 0, 0), {1, 40, 30});
  weather.sun_azimuth_deg = 90;
  weather.*parameter = value;
  meter.snapshot.weather = weather;
  meter.Render();
  return meter;
}

double Warmth(const Vec3f& color) { return color.r / color.b; }

Weather Foggy(double sun_altitude_deg = 45) {
  Weather weather = CleanAir(sun_altitude_deg);
  weather.fog_density = 25;
  return weather;
}

TEST(WeatherTest, ALowerSunIsDimmerAndWarmer) {
  const LightMeter high = Street(&Weather::sun_altitude_deg, 60);
  const LightMeter low = Street(&Weather::sun_altitude_deg, 12);
  EXPECT_LT(low.Nits(kRoad), 0.3 * high.Nits(kRoad));
  EXPECT_GT(Warmth(MakeSun(low.snapshot.weather).lux),
            1.4 * Warmth(MakeSun(high.snapshot.weather).lux));
}

TEST(WeatherTest, AzimuthTurnsShadows) {
  LightMeter meter;
  AddGround(meter.town, Matte(0.2F));
  AddBox(meter.town, Matte(0.2F), {0, 0, 2.5}, {0.5, 0.5, 2.5});
  meter.Render();
  EXPECT_LT(meter.Nits({-3, 0, 0}), 0.3 * meter.Nits({0, -3, 0}));
  meter.snapshot.weather.sun_azimuth_deg = 90;
  meter.Render();
  EXPECT_LT(meter.Nits({0, -3, 0}), 0.3 * meter.Nits({-3, 0, 0}));
}

TEST(WeatherTest, CloudDimsTheGroundAndGreysTheSky) {
  const LightMeter clear = Street(&Weather::cloudiness, 0);
  const LightMeter overcast = Street(&Weather::cloudiness, 100);
  EXPECT_LT(overcast.Nits(kRoad), 0.3 * clear.Nits(kRoad));
  EXPECT_LT(Warmth(clear.Color(kHighSky)), 0.4);
  EXPECT_GT(Warmth(overcast.Color(kHighSky)), 0.8);
}

TEST(WeatherTest, RayleighHazeIsBlueAndMieHazeIsPale) {
  const LightMeter clean = Street(&Weather::mie_scattering_scale, 0);
  const LightMeter molecules = Street(&Weather::rayleigh_scattering_scale, 0.5);
  const LightMeter aerosols = Street(&Weather::mie_scattering_scale, 1);
  EXPECT_GT(molecules.Nits(kFarWall), 5 * clean.Nits(kFarWall));
  EXPECT_GT(aerosols.Nits(kFarWall), 5 * clean.Nits(kFarWall));
  EXPECT_LT(Warmth(molecules.Color(kFarWall)),
            0.6 * Warmth(aerosols.Color(kFarWall)));
  EXPECT_GT(Warmth(aerosols.Color(kHighSky)),
            1.5 * Warmth(clean.Color(kHighSky)));
}

TEST(WeatherTest, FogThickensWithDensityAndThinsWithDistanceAndFalloff) {
  const double veil_nits =
      Street(&Weather::fog_density, 25, Foggy()).Nits(kFarWall);
  EXPECT_GT(Street(&Weather::fog_density, 60, Foggy()).Nits(kFarWall),
            1.2 * veil_nits);
  EXPECT_LT(Street(&Weather::fog_distance_m, 200, Foggy()).Nits(kFarWall),
            0.6 * veil_nits);
  EXPECT_LT(Street(&Weather::fog_falloff, 5, Foggy()).Nits(kFarWall),
            0.6 * veil_nits);
}

TEST(WeatherTest, FogIsWarmTowardALowSunAndBlueAwayFromIt) {
  Weather weather = CleanAir(4);
  weather.fog_density = 100;
  weather.scattering_intensity = 0;
  EXPECT_GT(
      Warmth(Street(&Weather::sun_azimuth_deg, 0, weather).Color(kFarWall)), 2);
  EXPECT_LT(
      Warmth(Street(&Weather::sun_azimuth_deg, 180, weather).Color(kFarWall)),
      1);
}

TEST(WeatherTest, SunlitFogGlowsAndABuildingCastsAShaftInIt) {
  LightMeter meter = Street(&Weather::scattering_intensity, 0, Foggy(30));
  const double unlit_nits = meter.Nits(kFarWall);
  meter.snapshot.weather.scattering_intensity = 20;
  const double glow_nits = meter.Render().Nits(kFarWall) - unlit_nits;
  EXPECT_GT(glow_nits, 0.2 * unlit_nits);
  // Out of the line of sight, but between it and the sun.
  AddBox(meter.town, Matte(0), {100, 30, 0}, {120, 5, 60});
  EXPECT_LT(meter.Render().Nits(kFarWall) - unlit_nits, 0.1 * glow_nits);
}

TEST(WeatherTest, DustIsThickAndBrown) {
  const LightMeter dusty = Street(&Weather::dust_storm, 100);
  EXPECT_GT(dusty.Nits(kFarWall),
            20 * Street(&Weather::dust_storm, 0).Nits(kFarWall));
  EXPECT_GT(Warmth(dusty.Color(kFarWall)), 2);
}

TEST(WeatherTest, WaterDarkensTheRoadBelowAndMirrorsTheSkyAhead) {
  Weather overcast = CleanAir(45);
  overcast.cloudiness = 100;
  const LightMeter dry = Street(&Weather::wetness, 0, overcast);
  for (const auto parameter : {&Weather::wetness, &Weather::precipitation,
                               &Weather::precipitation_deposits}) {
    LightMeter wet = Street(parameter, 100, overcast);
    EXPECT_GT(wet.Nits({30, 15, 0}), 1.3 * dry.Nits({30, 15, 0}));
    wet.camera.pitch_deg = -90;
    EXPECT_LT(wet.Render().MeanNits(), 0.9 * dry.Nits(kRoad));
  }
}

TEST(WeatherTest, WaterReflectsWhatStandsBehindIt) {
  LightMeter meter = Street(&Weather::precipitation_deposits, 100);
  AddBox(meter.town,
         Share({.base_color = Vec3f(0), .emission_nits = {9000, 0, 0}}),
         {21, 0, 3}, {1, 2, 3});
  // From 1.7 m up, the wall's point 2 m up shows at x = 20 x 1.7 / 3.7.
  meter.Render();
  EXPECT_GT(Warmth(meter.Color({9.2, 0, 0})),
            1.8 * Warmth(meter.Color({9.2, 4, 0})));
  meter.quality = Quality::kFast;
  EXPECT_LT(Warmth(meter.Render().Color({9.2, 0, 0})), 1.3);
}

TEST(WeatherTest, WindMovesTheClouds) {
  const auto change = [](double wind) {
    LightMeter meter{.camera = {{}, 60, 180, 0}};
    meter.snapshot.weather.cloudiness = 50;
    meter.snapshot.weather.wind_intensity = wind;
    const std::vector<Vec3f> before = meter.Render().Colors();
    meter.snapshot.time_s = 3;
    const std::vector<Vec3f> after = meter.Render().Colors();
    double sum = 0;
    for (size_t i = 0; i < before.size(); ++i)
      sum += glm::distance(before[i], after[i]);
    return sum;
  };
  EXPECT_GT(change(100), 3 * change(0));
}

TEST(WeatherTest, NightAndSignalStatesSwitchEmission) {
  const auto glows = [](Glow glow, double sun_altitude_deg, SignalState state) {
    LightMeter meter;
    AddBox(meter.town,
           Share({.base_color = Vec3f(0),
                  .roughness = 1,
                  .emission_nits = Vec3f(10),
                  .glow = glow}),
           {}, Vec3(1));
    meter.town.instances[0].signal = 1;
    meter.snapshot.weather = CleanAir(sun_altitude_deg);
    meter.snapshot.signals = std::make_shared<std::vector<SignalState>>(
        std::vector{SignalState::kGreen, state});
    return meter.Render().Nits({0, 0, 1}) > 9;
  };
  EXPECT_TRUE(glows(Glow::kNight, -1, SignalState::kOff));
  EXPECT_FALSE(glows(Glow::kNight, 1, SignalState::kOff));
  EXPECT_TRUE(glows(Glow::kSignalRed, 45, SignalState::kRed));
  EXPECT_FALSE(glows(Glow::kSignalGreen, 45, SignalState::kRed));
  EXPECT_FALSE(glows(Glow::kSignalRed, 45, SignalState::kOff));
}

TEST(EdgeTest, StandardAndHighQualityFindAWireThinnerThanAPixel) {
  // A third of a pixel wide, and leaning so that it crosses every phase.
  LightMeter meter{.camera = {{}, 0, 0, 5}};
  AddBox(meter.town, Share({.base_color = Vec3f(0), .roughness = 1}),
         {80, 0, 0}, {0.01, 1.0 / 6, 100});
  AddBox(meter.town,
         Share({.base_color = Vec3f(0),
                .roughness = 1,
                .emission_nits = Vec3f(500)}),
         {90, 0, 0}, {1, 200, 200});
  meter.snapshot.weather.rayleigh_scattering_scale = 0;
  for (const Quality quality : {Quality::kStandard, Quality::kHigh}) {
    meter.quality = quality;
    meter.Render();
    for (int y = 2; y < 118; ++y) {
      double hidden_px = 0;
      for (int x = 60; x < 100; ++x)
        hidden_px += 1 - Luminance(meter.PixelColor(x, y)) / 500;
      // One or two of five samples.
      ASSERT_NEAR(hidden_px, 0.3, 0.12) << y;
    }
  }
}

}  // namespace
}  // namespace roadlens::render
