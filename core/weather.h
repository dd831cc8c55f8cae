#ifndef ROADLENS_CORE_WEATHER_H_
#define ROADLENS_CORE_WEATHER_H_

namespace roadlens {

// CARLA's WeatherParameters. The defaults are its ClearNoon preset.
struct Weather {
  double cloudiness = 5;              // 0 to 100.
  double precipitation = 0;           // 0 to 100.
  double precipitation_deposits = 0;  // 0 to 100.
  double wind_intensity = 10;         // 0 to 100.
  // The sun stands toward this yaw. Negative keeps the town's sun.
  double sun_azimuth_deg = -1;
  double sun_altitude_deg = 45;  // -90 to 90.
  double fog_density = 2;        // 0 to 100.
  double fog_distance_m = 0.75;
  double fog_falloff = 0.1;
  double wetness = 0;                         // 0 to 100.
  double scattering_intensity = 1;            // 0 to 100.
  double mie_scattering_scale = 0.03;         // 0 to 5.
  double rayleigh_scattering_scale = 0.0331;  // 0 to 2.
  double dust_storm = 0;                      // 0 to 100.

  bool operator==(const Weather&) const = default;
};

// Whether street lamps, windows and automatic head lamps are lit.
constexpr bool IsNight(const Weather& weather) {
  return weather.sun_altitude_deg < 0;
}

}  // namespace roadlens

#endif  // ROADLENS_CORE_WEATHER_H_
