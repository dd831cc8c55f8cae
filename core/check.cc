#include "core/check.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace roadlens {

std::string Quoted(absl::string_view text) {
  constexpr size_t kMaxBytes = 80;
  // Escaping every byte above ASCII keeps a cut character from making the
  // message invalid UTF-8.
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kMaxBytes)),
                      text.size() > kMaxBytes ? "...\"" : "\"");
}

absl::Status CheckRange(absl::string_view field, double value, double low,
                        double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %.12g; expected a finite number from %g to %g",
                      field, value, low, high));
}

absl::Status CheckRange(absl::string_view field, const Vec3& value, double low,
                        double high) {
  constexpr const char* kAxes[] = {".x", ".y", ".z"};
  for (int axis = 0; axis < 3; ++axis) {
    if (!CheckRange(field, value[axis], low, high).ok()) {
      return CheckRange(absl::StrCat(field, kAxes[axis]), value[axis], low,
                        high);
    }
  }
  return absl::OkStatus();
}

}  // namespace roadlens
