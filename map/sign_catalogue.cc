#include "map/sign_catalogue.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "map/attributes.h"

namespace roadlens::map {

SignalKind KindOf(const Signal& signal, absl::string_view country) {
  const std::string& type = signal.type;
  int number = 0;
  if (!absl::SimpleAtoi(type, &number)) number = 0;
  if (absl::StrContains(signal.name, "Stencil_STOP")) {
    return SignalKind::kPaintedStop;
  }
  // The German catalogue's numbers and OpenDRIVE's own.
  switch (number) {
    case 205:
      return SignalKind::kYield;
    case 206:
      return SignalKind::kStop;
    case 274:
      return SignalKind::kSpeedLimit;
    case 294:
    case 341:
      return SignalKind::kPaintedStopLine;
    case 293:
    case 1000003:
      return SignalKind::kPaintedCrosswalk;
    case 297:
    case 298:
    case 299:
    case 1000004:
      return SignalKind::kPaintedOther;
    case 1000002:
    case 1000007:
    case 1000013:
      return SignalKind::kPedestrianLight;
    default:
      break;
  }
  if (number == 1000001 || (number >= 1000008 && number <= 1000020)) {
    return SignalKind::kTrafficLight;
  }
  const bool swedish = absl::EqualsIgnoreCase(country, "se");
  if (!swedish && (type == "F" || type == "W" || type == "A")) {
    return SignalKind::kTrafficLight;
  }
  if (type == "R1-1") return SignalKind::kStop;
  if (type == "R1-2") return SignalKind::kYield;
  if (type == "R2-1" || (swedish && type == "c" && signal.subtype == "31")) {
    return SignalKind::kSpeedLimit;
  }
  return absl::StartsWith(signal.name, "SgRM") ? SignalKind::kPaintedOther
                                               : SignalKind::kOtherSign;
}

int PlateNumber(const Signal& signal) {
  double number = signal.value.value_or(0);
  if (number <= 0) number = ParseNumber(signal.subtype).value_or(0);
  // Sweden's catalogue counts in tens.
  if (signal.type == "c" && number < 15) number *= 10;
  return static_cast<int>(std::lround(std::clamp(number, 0.0, 999.0)));
}

std::optional<int> SpeedInName(absl::string_view name) {
  constexpr absl::string_view kPrefix = "speed_";
  int speed = 0;
  if (!absl::StartsWithIgnoreCase(name, kPrefix) ||
      !absl::SimpleAtoi(name.substr(kPrefix.size()), &speed)) {
    return std::nullopt;
  }
  return speed;
}

}  // namespace roadlens::map
