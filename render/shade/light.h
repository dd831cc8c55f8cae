#ifndef ROADLENS_RENDER_SHADE_LIGHT_H_
#define ROADLENS_RENDER_SHADE_LIGHT_H_

// From CARLA's weather to light in physical units. All functions are pure.
// Colours are linear RGB, scaled so that their luminance is the named quantity.

#include "core/vector.h"
#include "core/weather.h"
#include "render/scene/luminance.h"

namespace roadlens::render {

// Where the sun stands if the weather's azimuth is negative.
inline constexpr double kTownSunAzimuthDeg = 145;
// Light on level ground from 6 degrees below the horizon on.
inline constexpr double kNightSkyLux = 0.4;
inline constexpr double kMoonLux = 0.5;

// Relative air mass, Kasten and Young (1989), for altitudes of 0 to 90 degrees.
double AirMass(double sun_altitude_deg);
// From a cloudless sky, on a surface that faces the sun; 0 below the horizon.
double ClearSunLux(double sun_altitude_deg);
double SunTemperatureK(double sun_altitude_deg);
// On level ground, from the sky alone. `cloud_cover` is 0 to 1.
double SkyLux(double sun_altitude_deg, double cloud_cover);
// 0 down to the horizon, and 1 from 6 degrees below it.
double Darkness(double sun_altitude_deg);

// The sun, or by night the moon.
struct Sun {
  Vec3 direction;  // Toward it.
  Vec3f lux;       // Facing it, under the mean cloud cover.
};
Sun MakeSun(const Weather& weather);

struct Wetness {
  float film = 0;     // 0 is dry and 1 is soaked.
  float puddles = 0;  // The share of level paving under water.
};
Wetness MakeWetness(const Weather& weather);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_LIGHT_H_
