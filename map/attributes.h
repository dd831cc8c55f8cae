#ifndef ROADLENS_MAP_ATTRIBUTES_H_
#define ROADLENS_MAP_ATTRIBUTES_H_

// The text of attributes. Source reads those that can be at fault.

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "map/document.h"

namespace roadlens::map {

// An attribute without surrounding space; empty if it is missing.
absl::string_view Text(pugi::xml_attribute attribute);
inline absl::string_view Text(Node node, const char* field) {
  return Text(node.attribute(field));
}
std::string String(Node node, const char* field);
std::string Lower(Node node, const char* field);
// Whether it is "true", "yes" or "1".
bool Flag(Node node, const char* field);
// Unset unless all of `text` is one finite number.
std::optional<double> ParseNumber(absl::string_view text);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_ATTRIBUTES_H_
