#ifndef ROADLENS_CORE_WEATHER_PRESETS_H_
#define ROADLENS_CORE_WEATHER_PRESETS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/weather.h"

namespace roadlens {

// One parameter of Weather and its closed range.
struct WeatherField {
  const char* name;  // CARLA's, such as "sun_altitude_angle".
  double Weather::*member;
  double low;
  double high;
};

// All 14, in CARLA's order.
std::span<const WeatherField> WeatherFields();

// CARLA's preset names, such as "WetSunset".
std::vector<std::string> WeatherPresetNames();

struct WeatherOverride {
  std::string name;  // A WeatherField's.
  double value = 0;
};

// A preset with some parameters replaced. An empty name and "Default" are
// ClearNoon. InvalidArgument names an unknown preset or parameter, with the
// choices, or a value out of range.
absl::StatusOr<Weather> MakeWeather(
    absl::string_view preset, std::span<const WeatherOverride> overrides = {});

// InvalidArgument names the first parameter out of range.
absl::Status CheckWeather(const Weather& weather);

}  // namespace roadlens

#endif  // ROADLENS_CORE_WEATHER_PRESETS_H_
