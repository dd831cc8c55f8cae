#include "render/shade/light.h"

#include <algorithm>
#include <cmath>
#include <glm/exponential.hpp>

#include "core/pose.h"

namespace roadlens::render {
namespace {

constexpr double kMoonAltitudeDeg = 40;
// Moonlight is really warmer than sunlight, but eyes and films show it blue.
constexpr double kMoonTemperatureK = 8000;

// Planck's law at the primaries' dominant wavelengths, with 6500 K as white.
Vec3f BlackBodyColor(double temperature_k) {
  const auto radiance = [](double kelvin) {
    constexpr double kSecondRadiationConstantNmK = 1.4388e7;
    return 1.0 / (glm::exp(kSecondRadiationConstantNmK /
                           (Vec3(611, 549, 464) * kelvin)) -
                  1.0);
  };
  const Vec3f color(radiance(temperature_k) / radiance(6500));
  return color / Luminance(color);
}

}  // namespace

double AirMass(double sun_altitude_deg) {
  return 1 / (std::sin(DegToRad(sun_altitude_deg)) +
              0.50572 * std::pow(sun_altitude_deg + 6.07995, -1.6364));
}

double ClearSunLux(double sun_altitude_deg) {
  return sun_altitude_deg < 0
             ? 0
             : 127'500 * std::exp(-0.21 * AirMass(sun_altitude_deg));
}

double SunTemperatureK(double sun_altitude_deg) {
  const double air =
      (AirMass(std::max(sun_altitude_deg, 0.0)) - 1) / (AirMass(0) - 1);
  // Reddening is even in reciprocal temperature, and slows in thick air.
  return 1 /
         std::lerp(1.0 / 5800, 1.0 / 1900, std::pow(std::max(air, 0.0), 0.58));
}

double Darkness(double sun_altitude_deg) {
  return std::clamp(-sun_altitude_deg / 6, 0.0, 1.0);
}

double SkyLux(double sun_altitude_deg, double cloud_cover) {
  const double height = std::sin(DegToRad(std::max(sun_altitude_deg, 0.0)));
  const double day_lux = std::lerp(800 + 15'500 * std::sqrt(height),
                                   300 + 21'000 * height, cloud_cover);
  // Twilight falls by a constant factor per degree.
  return day_lux * std::pow(kNightSkyLux / day_lux, Darkness(sun_altitude_deg));
}

Sun MakeSun(const Weather& weather) {
  const bool night = IsNight(weather);
  const double altitude_deg = weather.sun_altitude_deg;
  const double azimuth_deg = weather.sun_azimuth_deg < 0
                                 ? kTownSunAzimuthDeg
                                 : weather.sun_azimuth_deg;
  const double cover = weather.cloudiness / 100;
  const Vec3f color =
      BlackBodyColor(night ? kMoonTemperatureK : SunTemperatureK(altitude_deg));
  const double lux =
      night ? kMoonLux * Darkness(altitude_deg) : ClearSunLux(altitude_deg);
  const Transform toward{.pitch_deg = night ? kMoonAltitudeDeg : altitude_deg,
                         .yaw_deg = azimuth_deg};
  return {ToPose(toward).rotation[0],
          glm::mix(color, Vec3f(1), static_cast<float>(0.6 * cover)) *
              static_cast<float>(lux * (1 - cover))};
}

Wetness MakeWetness(const Weather& weather) {
  // CARLA's wet presets set only the deposits, and its rain sets no wetness.
  const double water = std::max({weather.wetness, weather.precipitation,
                                 weather.precipitation_deposits}) /
                       100;
  return {.film = static_cast<float>(water * (2 - water)),
          .puddles =
              static_cast<float>(0.45 * weather.precipitation_deposits / 100)};
}

}  // namespace roadlens::render
