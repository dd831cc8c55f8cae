#ifndef ROADLENS_CORE_CHECK_H_
#define ROADLENS_CORE_CHECK_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/vector.h"

namespace roadlens {

// A user's text in quotes for a message, escaped and cut short.
std::string Quoted(absl::string_view text);

// InvalidArgument, naming `field` and the value, outside [low, high].
absl::Status CheckRange(absl::string_view field, double value, double low,
                        double high);
// The same for each axis.
absl::Status CheckRange(absl::string_view field, const Vec3& value, double low,
                        double high);

}  // namespace roadlens

#endif  // ROADLENS_CORE_CHECK_H_
