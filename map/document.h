#ifndef ROADLENS_MAP_DOCUMENT_H_
#define ROADLENS_MAP_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace roadlens::map {

using Node = pugi::xml_node;

// A parsed file. A large one is cut between roads and parsed in parallel, which
// changes neither its elements nor its faults. `text` must outlive it.
class Document {
 public:
  Document(absl::string_view text, int64_t max_depth);

  // The cost of parsing `text`.
  static uint64_t Steps(absl::string_view text);

  // InvalidArgument, unless it is XML with an <OpenDRIVE> root, and
  // ResourceExhausted if its elements nest deeper than `max_depth`.
  const absl::Status& status() const { return status_; }
  // One for each piece. Their children, in order, are those of the file's root,
  // with some empty elements of no meaning between them.
  std::vector<Node> Roots() const;
  int LineOf(Node node) const;

 private:
  struct Piece {
    std::string text;      // The tree points into it.
    ptrdiff_t offset = 0;  // Of `text` in the file.
    pugi::xml_document tree;
    Node too_deep;  // The first element that is.
  };

  bool ParseInPieces(int64_t max_depth);
  bool ParsePiece(size_t begin, size_t end, Piece& piece) const;
  absl::Status ParseWhole(int64_t max_depth);
  absl::Status Parse(int64_t max_depth);
  int LineAt(ptrdiff_t offset) const;

  absl::string_view text_;
  std::vector<Piece> pieces_;
  pugi::xml_encoding encoding_ = pugi::encoding_utf8;
  absl::Status status_;
};

// The cost of reading `node` and all that it holds once more.
uint64_t SizeInSteps(Node node);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_DOCUMENT_H_
