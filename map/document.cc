#include "map/document.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/check.h"
#include "core/status.h"
#include "core/sweep.h"

namespace roadlens::map {
namespace {

constexpr size_t kBytesPerStep = 64;
// A piece and its tree stay in a core's own cache.
constexpr size_t kPieceBytes = 64 << 10;

// These make a file of a piece.
constexpr absl::string_view kOpening = "<OpenDRIVE>";
constexpr absl::string_view kClosing = "<cut/></OpenDRIVE>";

// Null if there is none.
Node FindTooDeep(Node root, int64_t max_depth) {
  struct Walker : pugi::xml_tree_walker {
    bool for_each(Node& node) override {
      CancellationPoint();
      last = node;
      // The root is at 1, and its children at the walker's 0.
      return depth() + 2 <= max_depth || node.type() != pugi::node_element;
    }
    int64_t max_depth = 0;
    Node last;
  } walker;
  walker.max_depth = max_depth;
  return root.traverse(walker) ? Node() : walker.last;
}

}  // namespace

Document::Document(absl::string_view text, int64_t max_depth) : text_(text) {
  status_ = Parse(max_depth);
}

absl::Status Document::Parse(int64_t max_depth) {
  if (!ParseInPieces(max_depth)) RETURN_IF_ERROR(ParseWhole(max_depth));
  const Node root = pieces_[0].tree.document_element();
  if (absl::string_view(root.name()) != "OpenDRIVE") {
    return absl::InvalidArgumentError(absl::StrFormat(
        R"(line %d: the root element is %s; expected "OpenDRIVE")",
        LineOf(root), Quoted(root.name())));
  }
  for (const Piece& piece : pieces_) {
    if (!piece.too_deep) continue;
    return absl::ResourceExhaustedError(absl::StrFormat(
        "max_xml_depth is %d, and elements nest deeper at line %d", max_depth,
        LineOf(piece.too_deep)));
  }
  return absl::OkStatus();
}

// The cuts are guesses. One that falls anywhere but among the root's children,
// as in a comment, leaves the piece before it unfinished, and so fails.
bool Document::ParseInPieces(int64_t max_depth) {
  std::vector<size_t> cuts = {0};
  while (cuts.back() < text_.size()) {
    cuts.push_back(std::min(text_.find("<road ", cuts.back() + kPieceBytes),
                            text_.size()));
  }
  if (cuts.size() <= 2) return false;
  pieces_ = std::vector<Piece>(cuts.size() - 1);
  std::atomic<bool> ok = true;
  // A sweep, so that a road is mostly read by the thread that parsed it.
  ParallelSweep(static_cast<int>(pieces_.size()), [&](int i, int /*worker*/) {
    Piece& piece = pieces_[i];
    if (ok && ParsePiece(cuts[i], cuts[i + 1], piece)) {
      piece.too_deep = FindTooDeep(piece.tree.document_element(), max_depth);
    } else {
      ok = false;
    }
  });
  return ok;
}

bool Document::ParsePiece(size_t begin, size_t end, Piece& piece) const {
  const absl::string_view opening = begin > 0 ? kOpening : "";
  const absl::string_view closing = end < text_.size() ? kClosing : "";
  piece.text = absl::StrCat(opening, text_.substr(begin, end - begin), closing);
  piece.offset = static_cast<ptrdiff_t>(begin) - std::ssize(opening);
  const pugi::xml_parse_result result =
      piece.tree.load_buffer_inplace(piece.text.data(), piece.text.size());
  if (!result || result.encoding != pugi::encoding_utf8) return false;
  // The root must end with `closing`, and not before it.
  const Node last = piece.tree.document_element().last_child();
  return closing.empty() ||
         piece.offset + last.offset_debug() > static_cast<ptrdiff_t>(end);
}

absl::Status Document::ParseWhole(int64_t max_depth) {
  pieces_ = std::vector<Piece>(1);
  Piece& whole = pieces_[0];
  const pugi::xml_parse_result result =
      whole.tree.load_buffer(text_.data(), text_.size());
  encoding_ = result.encoding;
  if (!result) {
    return absl::InvalidArgumentError(
        absl::StrFormat("line %d: the map is not well-formed XML: %s",
                        LineAt(result.offset), result.description()));
  }
  whole.too_deep = FindTooDeep(whole.tree.document_element(), max_depth);
  return absl::OkStatus();
}

std::vector<Node> Document::Roots() const {
  std::vector<Node> roots;
  roots.reserve(pieces_.size());
  for (const Piece& piece : pieces_) {
    roots.push_back(piece.tree.document_element());
  }
  return roots;
}

int Document::LineOf(Node node) const {
  const Node tree = node.root();
  for (const Piece& piece : pieces_) {
    if (piece.tree == tree) return LineAt(piece.offset + node.offset_debug());
  }
  return 1;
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
