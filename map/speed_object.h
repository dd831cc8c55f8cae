#ifndef ROADLENS_MAP_SPEED_OBJECT_H_
#define ROADLENS_MAP_SPEED_OBJECT_H_

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace roadlens::map {

// The limit in an object's name such as "Speed_30", which makes it a signal.
inline std::optional<int> SpeedInName(absl::string_view name) {
  constexpr absl::string_view kPrefix = "speed_";
  int speed = 0;
  if (!absl::StartsWithIgnoreCase(name, kPrefix) ||
      !absl::SimpleAtoi(name.substr(kPrefix.size()), &speed)) {
    return std::nullopt;
  }
  return speed;
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_SPEED_OBJECT_H_
