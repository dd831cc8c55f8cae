#include "core/weather_presets.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens {
namespace {

// CARLA sets no upper limit on the two fog lengths; this one keeps them finite
// in float arithmetic.
constexpr double kMaxFog = 1e9;

constexpr WeatherField kFields[] = {
    {"cloudiness", &Weather::cloudiness, 0, 100},
    {"precipitation", &Weather::precipitation, 0, 100},
    {"precipitation_deposits", &Weather::precipitation_deposits, 0, 100},
    {"wind_intensity", &Weather::wind_intensity, 0, 100},
    {"sun_azimuth_angle", &Weather::sun_azimuth_deg, -360, 360},
    {"sun_altitude_angle", &Weather::sun_altitude_deg, -90, 90},
    {"fog_density", &Weather::fog_density, 0, 100},
    {"fog_distance", &Weather::fog_distance_m, 0, kMaxFog},
    {"fog_falloff", &Weather::fog_falloff, 0, kMaxFog},
    {"wetness", &Weather::wetness, 0, 100},
    {"scattering_intensity", &Weather::scattering_intensity, 0, 100},
    {"mie_scattering_scale", &Weather::mie_scattering_scale, 0, 5},
    {"rayleigh_scattering_scale", &Weather::rayleigh_scattering_scale, 0, 2},
    {"dust_storm", &Weather::dust_storm, 0, 100},
};

// The parameters in which presets differ.
struct Preset {
  const char* name;
  double cloudiness, precipitation, deposits, wind, sun_altitude_deg;
  double fog_density, fog_distance_m, fog_falloff, wetness, dust_storm;
};

constexpr Preset kPresets[] = {
    {"ClearNoon", 5, 0, 0, 10, 45, 2, 0.75, 0.1, 0, 0},
    {"CloudyNoon", 60, 0, 0, 10, 45, 3, 0.75, 0.1, 0, 0},
    {"WetNoon", 5, 0, 50, 10, 45, 3, 0.75, 0.1, 0, 0},
    {"WetCloudyNoon", 60, 0, 50, 10, 45, 3, 0.75, 0.1, 0, 0},
    {"MidRainyNoon", 60, 60, 60, 60, 45, 3, 0.75, 0.1, 0, 0},
    {"HardRainNoon", 100, 100, 90, 100, 45, 7, 0.75, 0.1, 0, 0},
    {"SoftRainNoon", 20, 30, 50, 30, 45, 3, 0.75, 0.1, 0, 0},
    {"ClearSunset", 5, 0, 0, 10, 15, 2, 0.75, 0.1, 0, 0},
    {"CloudySunset", 60, 0, 0, 10, 15, 3, 0.75, 0.1, 0, 0},
    {"WetSunset", 5, 0, 50, 10, 15, 2, 0.75, 0.1, 0, 0},
    {"WetCloudySunset", 60, 0, 50, 10, 15, 2, 0.75, 0.1, 0, 0},
    {"MidRainSunset", 60, 60, 60, 60, 15, 3, 0.75, 0.1, 0, 0},
    {"HardRainSunset", 100, 100, 90, 100, 15, 7, 0.75, 0.1, 0, 0},
    {"SoftRainSunset", 20, 30, 50, 30, 15, 2, 0.75, 0.1, 0, 0},
    {"ClearNight", 5, 0, 0, 10, -90, 60, 75, 1, 0, 0},
    {"CloudyNight", 60, 0, 0, 10, -90, 60, 0.75, 0.1, 0, 0},
    {"WetNight", 5, 0, 50, 10, -90, 60, 75, 1, 60, 0},
    {"WetCloudyNight", 60, 0, 50, 10, -90, 60, 0.75, 0.1, 60, 0},
    {"SoftRainNight", 60, 30, 50, 30, -90, 60, 0.75, 0.1, 60, 0},
    {"MidRainyNight", 80, 60, 60, 60, -90, 60, 0.75, 0.1, 80, 0},
    {"HardRainNight", 100, 100, 90, 100, -90, 100, 0.75, 0.1, 100, 0},
    {"DustStorm", 100, 0, 0, 100, 45, 2, 0.75, 0.1, 0, 100},
};

// The row of `table` called `name`.
template <typename Row, size_t kRows>
absl::StatusOr<const Row*> Find(const Row (&table)[kRows], const char* field,
                                absl::string_view name) {
  for (const Row& row : table) {
    if (name == row.name) return &row;
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s is %s; expected one of %s", field, Quoted(name),
      absl::StrJoin(table, ", ", [](std::string* out, const Row& row) {
        out->append(row.name);
      })));
}

Weather ToWeather(const Preset& preset) {
  return {.cloudiness = preset.cloudiness,
          .precipitation = preset.precipitation,
          .precipitation_deposits = preset.deposits,
          .wind_intensity = preset.wind,
          .sun_altitude_deg = preset.sun_altitude_deg,
          .fog_density = preset.fog_density,
          .fog_distance_m = preset.fog_distance_m,
          .fog_falloff = preset.fog_falloff,
          .wetness = preset.wetness,
          .dust_storm = preset.dust_storm};
}

}  // namespace

std::span<const WeatherField> WeatherFields() { return kFields; }

std::vector<std::string> WeatherPresetNames() {
  std::vector<std::string> names;
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

absl::StatusOr<Weather> MakeWeather(
    absl::string_view preset, std::span<const WeatherOverride> overrides) {
  Weather weather;
  if (!preset.empty() && preset != "Default") {
    ASSIGN_OR_RETURN(const Preset* row,
                     Find(kPresets, "weather.preset", preset));
    weather = ToWeather(*row);
  }
  for (const WeatherOverride& change : overrides) {
    ASSIGN_OR_RETURN(const WeatherField* field,
                     Find(kFields, "weather parameter", change.name));
    weather.*field->member = change.value;
  }
  RETURN_IF_ERROR(CheckWeather(weather));
  return weather;
}

absl::Status CheckWeather(const Weather& weather) {
  for (const WeatherField& field : kFields) {
    RETURN_IF_ERROR(CheckRange(absl::StrCat("weather.", field.name),
                               weather.*field.member, field.low, field.high));
  }
  return absl::OkStatus();
}

}  // namespace roadlens
