#include "render/shade/sky.h"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/sky.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/sky-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The sky's illuminance over pi on faces toward +x, -x, +y, -y and up, by the
// midpoint rule on cells of equal solid angle.
std::array<Vec3f, 5> IntegrateSky(const Sky& sky) {
  constexpr int kHeights = 32;
  constexpr int kAzimuths = 24;
  std::array<F3, 5> sums;
  sums.fill(Splat(Vec3f(0)));
  for (int i = 0; i < kAzimuths; ++i) {
    const float azimuth_rad =
        2 * kPiF * (static_cast<float>(i) + 0.5F) / kAzimuths;
    const Vec2f level(std::cos(azimuth_rad), std::sin(azimuth_rad));
    for (int j = 0; j < kHeights; j += kLanes) {
      const F z =
          (ToFloat(LaneIndex() + SplatInt(j)) + 0.5F) * (1.0F / kHeights);
      const F radius = hn::Sqrt(1.0F - z * z);
      const F3 ray{radius * level.x, radius * level.y, z};
      const F3 nits = BlurredSkyNits(sky, ray);
      const std::array<F, 5> cosines = {ray.x, -ray.x, ray.y, -ray.y, z};
      for (size_t face = 0; face < sums.size(); ++face)
        sums[face] = sums[face] + nits * Max(cosines[face], 0);
    }
  }
  std::array<Vec3f, 5> faces;
  for (size_t face = 0; face < sums.size(); ++face) {
    faces[face] =
        Vec3f(Sum(sums[face].x), Sum(sums[face].y), Sum(sums[face].z)) *
        (2.0F / (kHeights * kAzimuths));
  }
  return faces;
}

// A wide mean on both sides of the sun, above the trees that a photograph has.
F3 ImageHorizonAt(const Sky& sky, float cosine) {
  constexpr int kSteps = 4;
  constexpr float kStepRad = 0.1F;
  const float sun_rad = std::atan2(sky.image_x.y, sky.image_x.x);
  F3 sum = Splat(Vec3f(0));
  for (const float side : {-1.0F, 1.0F}) {
    for (int step = -kSteps; step <= kSteps; ++step) {
      const float azimuth_rad = sun_rad + side * std::acos(cosine) +
                                kStepRad * static_cast<float>(step);
      const Vec3f ray(std::cos(azimuth_rad), std::sin(azimuth_rad), 0.15F);
      sum = sum + BlurredSkyNits(sky, Splat(glm::normalize(ray)));
    }
  }
  return sum * (0.5F / (2 * kSteps + 1));
}

Vec3f HorizonAt(const Sky& sky, float cosine) {
  const F3 nits = sky.image != nullptr
                      ? ImageHorizonAt(sky, cosine)
                      : MeanSkyNits(sky, Splat(0), Splat(cosine));
  return {hn::GetLane(nits.x), hn::GetLane(nits.y), hn::GetLane(nits.z)};
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {
namespace {

HWY_EXPORT(IntegrateSky);
HWY_EXPORT(HorizonAt);

constexpr int kUp = 4;
constexpr Vec3f kTownReflectance(0.19F, 0.175F, 0.15F);
// What street lamps and windows throw back from the ground.
constexpr Vec3f kTownGlowNits(0.42F, 0.34F, 0.26F);

Vec3f UnitLuminance(const Vec3f& color) { return color / Luminance(color); }

// The clear sky's shape and colours, at an arbitrary scale.
void ShapeClearSky(const Weather& weather, Sky& sky) {
  const auto altitude_deg =
      static_cast<float>(std::max(weather.sun_altitude_deg, 0.0));
  const auto daylight =
      static_cast<float>(1 - Darkness(weather.sun_altitude_deg));
  const auto dust = static_cast<float>(weather.dust_storm / 100);
  const auto molecules =
      static_cast<float>(std::sqrt(weather.rayleigh_scattering_scale / 0.0331));
  const float turbidity =
      static_cast<float>(0.016 *
                         std::sqrt(weather.mie_scattering_scale / 0.03)) +
      static_cast<float>(0.04 * weather.cloudiness / 100) + 0.5F * dust + 1e-3F;
  sky.depth = Vec3f(0.03F, 0.087F, 0.235F) * molecules + turbidity;
  // A town's own light greys its night sky.
  sky.depth = glm::mix(Vec3f(Luminance(sky.depth)), sky.depth,
                       0.55F + 0.45F * daylight);
  // Light scattered low in the air has crossed most of it, and is reddened.
  const float sunset = std::exp(-altitude_deg * altitude_deg / 520) * daylight;
  sky.high_nits =
      glm::mix(Vec3f(0.95F, 1, 1.12F), Vec3f(1.03F, 1.02F, 0.96F), sunset);
  sky.low_nits =
      glm::mix(Vec3f(1.25F, 1, 0.88F), Vec3f(3.3F, 1.25F, 0.16F), sunset);
  sky.aureole_nits =
      glm::mix(Vec3f(1, 0.9F, 0.75F), Vec3f(1.35F, 0.6F, 0.13F), sunset) *
      (daylight * turbidity / sky.depth.x);
}

void ShapeClouds(const Weather& weather, float clear_nits, Sky& sky) {
  const auto darkness = static_cast<float>(Darkness(weather.sun_altitude_deg));
  const auto sunset = static_cast<float>(
      std::exp(-std::pow(std::max(weather.sun_altitude_deg, 0.0), 2) / 400));
  Vec3f color = glm::mix(Vec3f(0.97F, 1, 1.07F), Vec3f(1.38F, 0.94F, 0.64F),
                         sunset * (1 - 0.75F * sky.cover));
  color = glm::mix(color, Vec3f(1.08F, 0.98F, 1), darkness);
  color = glm::mix(color, Vec3f(1.16F, 0.97F, 0.78F),
                   static_cast<float>(weather.dust_storm / 100));
  // Scattered clouds are sunlit, and much brighter than the blue between them.
  sky.cloud_nits =
      UnitLuminance(color) * clear_nits * std::lerp(2.7F, 1.5F, darkness);
  sky.cloud_horizon = std::lerp(0.95F, 0.6F, sky.cover * (1 - darkness));
}

// Interpolates the horizon at five cosines. They stop short of the sun, whose
// narrow aureole would make the curve swing.
std::array<Vec3f, 5> FitHorizon(const Sky& sky) {
  constexpr std::array<float, 5> kCosines = {-0.95F, -0.6F, 0, 0.55F, 0.88F};
  std::array<Vec3f, 5> terms;
  for (int i = 0; i < 5; ++i)
    terms[i] = HWY_DYNAMIC_DISPATCH(HorizonAt)(sky, kCosines[i]);
  // Björck and Pereyra (1970): divided differences, then multiply out.
  for (int k = 0; k < 4; ++k) {
    for (int i = 4; i > k; --i)
      terms[i] =
          (terms[i] - terms[i - 1]) / (kCosines[i] - kCosines[i - k - 1]);
  }
  for (int k = 3; k >= 0; --k) {
    for (int i = k; i < 4; ++i) terms[i] -= kCosines[k] * terms[i + 1];
  }
  return terms;
}

}  // namespace

Sky MakeSky(const Weather& weather, const Sun& sun, double time_s,
            const SkyImage* image) {
  const auto cover = static_cast<float>(weather.cloudiness / 100);
  Sky sky{.toward_sun = Vec3f(sun.direction)};
  if (IsNight(weather))
    sky.toward_sun = glm::normalize(sky.toward_sun * Vec3f(1, 1, 0));
  ShapeClearSky(weather, sky);
  const float clear_nits =
      Luminance(HWY_DYNAMIC_DISPATCH(IntegrateSky)(sky)[kUp]);
  sky.cover = cover;
  ShapeClouds(weather, clear_nits, sky);
  const double wind_m_per_s = 2 + 0.2 * weather.wind_intensity;
  sky.cloud_drift_m = Vec2(0.8, 0.6) * wind_m_per_s * time_s;

  if (image != nullptr) {
    const double azimuth_rad = std::atan2(sun.direction.y, sun.direction.x);
    sky.image = image;
    sky.image_lux = static_cast<float>(SkyLux(weather.sun_altitude_deg, cover));
    sky.image_x = Vec2(std::cos(azimuth_rad), std::sin(azimuth_rad));
  }

  std::array<Vec3f, 5> faces = HWY_DYNAMIC_DISPATCH(IntegrateSky)(sky);
  const float scale =
      static_cast<float>(SkyLux(weather.sun_altitude_deg, cover) / kPi) /
      Luminance(faces[kUp]);
  for (Vec3f* nits :
       {&sky.high_nits, &sky.low_nits, &sky.aureole_nits, &sky.cloud_nits})
    *nits *= scale;
  // In a street, walls stand in for much of the blue sky. They are about as
  // bright, and the colour of the sunlight.
  const Vec3f wall_color =
      UnitLuminance(kTownReflectance * (sun.lux + faces[kUp] * (scale * kPiF)));
  for (Vec3f& face : faces)
    face = glm::mix(face, wall_color * Luminance(face), 0.45F) * scale;

  sky.horizon_nits = FitHorizon(sky);

  // Walls catch a low sun that the ground does not, and part of both is shaded.
  const auto sunlit = static_cast<float>(0.55 * sun.direction.z + 0.15);
  sky.ground_nits =
      kTownReflectance * (faces[kUp] + sun.lux * (sunlit / kPiF)) +
      (IsNight(weather) ? kTownGlowNits : Vec3f(0));
  const Vec3f sides = (faces[0] + faces[1] + faces[2] + faces[3]) / 4.0F +
                      sky.ground_nits / 2.0F;
  sky.ambient_nits = {.mean = sides,
                      .x = (faces[0] - faces[1]) / 2.0F,
                      .y = (faces[2] - faces[3]) / 2.0F,
                      .z = (faces[kUp] - sky.ground_nits) / 2.0F,
                      .zz = (faces[kUp] + sky.ground_nits) / 2.0F - sides};
  return sky;
}

}  // namespace roadlens::render
#endif
