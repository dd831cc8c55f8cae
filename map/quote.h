#ifndef ROADLENS_MAP_QUOTE_H_
#define ROADLENS_MAP_QUOTE_H_

#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/string_view.h"

namespace roadlens::map {

// A file's text for a message: short, in quotes and in printable ASCII.
inline std::string Quote(absl::string_view text) {
  constexpr size_t kMaxBytes = 64;
  return '"' + absl::CHexEscape(text.substr(0, kMaxBytes)) +
         (text.size() > kMaxBytes ? "...\"" : "\"");
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_QUOTE_H_
