#include "map/document.h"

#include <cstring>

#include "absl/strings/str_format.h"
#include "core/check.h"

namespace roadlens::map {
namespace {

constexpr size_t kBytesPerStep = 64;

}  // namespace

Document::Document(absl::string_view text) : text_(text) {
  const pugi::xml_parse_result result =
      tree_.load_buffer(text.data(), text.size());
  encoding_ = result.encoding;
  if (!result) {
    status_ = absl::InvalidArgumentError(
        absl::StrFormat("line %d: the map is not well-formed XML: %s",
                        LineAt(result.offset), result.description()));
  } else if (absl::string_view(root().name()) != "OpenDRIVE") {
    status_ = absl::InvalidArgumentError(absl::StrFormat(
        R"(line %d: the root element is %s; expected "OpenDRIVE")",
        LineAt(root().offset_debug()), Quoted(root().name())));
  }
}

uint64_t Document::Steps(absl::string_view text) {
  return 1 + text.size() / kBytesPerStep;
}

int Document::LineAt(ptrdiff_t offset) const {
  // pugixml's offsets count the bytes of its UTF-8 copy.
  const bool big = encoding_ == pugi::encoding_utf16_be;
  const bool wide = big || encoding_ == pugi::encoding_utf16_le;
  const size_t unit = wide ? 2 : 1;
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text_[i]); };
  int line = 1;
  for (size_t i = 0; i + unit <= text_.size() && offset > 0; i += unit) {
    const int code = wide ? byte(i + big) | byte(i + !big) << 8 : byte(i);
    line += code == '\n';
    const bool surrogate = (code & 0xf800) == 0xd800;
    offset -= encoding_ == pugi::encoding_utf8
                  ? 1
                  : 1 + (code >= 0x80) + (code >= 0x800 && !surrogate);
  }
  return line;
}

uint64_t SizeInSteps(Node node) {
  uint64_t steps = 0;
  const auto add = [&](Node part) {
    ++steps;
    for (const pugi::xml_attribute attribute : part.attributes()) {
      steps += 1 + std::strlen(attribute.value()) / kBytesPerStep;
    }
    return false;
  };
  add(node);
  node.find_node(add);
  return steps;
}

}  // namespace roadlens::map
