#ifndef ROADLENS_MAP_DOCUMENT_H_
#define ROADLENS_MAP_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <pugixml.hpp>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace roadlens::map {

using Node = pugi::xml_node;

// A parsed file. `text` must outlive it.
class Document {
 public:
  explicit Document(absl::string_view text);

  // The cost of parsing `text`.
  static uint64_t Steps(absl::string_view text);

  // InvalidArgument, unless it is XML with an <OpenDRIVE> root.
  const absl::Status& status() const { return status_; }
  Node root() const { return tree_.document_element(); }
  int LineAt(ptrdiff_t offset) const;

 private:
  absl::string_view text_;
  pugi::xml_document tree_;
  pugi::xml_encoding encoding_;
  absl::Status status_;
};

// The cost of reading `node` and all that it holds once more.
uint64_t SizeInSteps(Node node);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_DOCUMENT_H_
