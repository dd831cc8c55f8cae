#include "map/attributes.h"

#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace roadlens::map {

absl::string_view Text(pugi::xml_attribute attribute) {
  const absl::string_view text = attribute.value();
  const bool bare = text.empty() || (text.front() > ' ' && text.back() > ' ');
  return bare ? text : absl::StripAsciiWhitespace(text);
}

std::string String(Node node, const char* field) {
  return std::string(Text(node, field));
}

std::string Lower(Node node, const char* field) {
  return absl::AsciiStrToLower(Text(node, field));
}

bool Flag(Node node, const char* field) {
  return node.attribute(field).as_bool();
}

std::optional<double> ParseNumber(absl::string_view text) {
  // Most numbers of a large file are this one, and long numbers are slow.
  if (text == "0.0000000000000000e+0" || text == "0.0000000000000000e+00")
    return 0;
  if (!absl::StartsWith(text, "+-")) absl::ConsumePrefix(&text, "+");
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

}  // namespace roadlens::map
