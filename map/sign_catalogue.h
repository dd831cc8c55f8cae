#ifndef ROADLENS_MAP_SIGN_CATALOGUE_H_
#define ROADLENS_MAP_SIGN_CATALOGUE_H_

// What the codes and names of signals mean. docs/maps.md lists them.

#include <optional>

#include "absl/strings/string_view.h"
#include "map/network.h"

namespace roadlens::map {

// From the signal's name, type and subtype.
SignalKind KindOf(const Signal& signal, absl::string_view country);

// The number that a speed-limit signal shows, from 0 to 999.
int PlateNumber(const Signal& signal);

// The limit in an object's name such as "Speed_30", which makes it a signal.
std::optional<int> SpeedInName(absl::string_view name);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_SIGN_CATALOGUE_H_
