#ifndef ROADLENS_RENDER_SCENE_BOX_TREE_H_
#define ROADLENS_RENDER_SCENE_BOX_TREE_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "render/scene/bounds.h"

namespace roadlens::render {

using BoundsTest = absl::FunctionRef<bool(const Bounds&)>;

// A hierarchy over boxes, split at medians. Immutable.
class BoxTree {
 public:
  BoxTree() = default;
  // Empty boxes are left out.
  explicit BoxTree(std::span<const Bounds> boxes);

  Bounds bounds() const { return nodes_.empty() ? Bounds() : nodes_[0].bounds; }

  // Visits the index of every box, in a fixed order, except for groups whose
  // bounds `may_matter` rejects. Single boxes are not tested.
  void Visit(BoundsTest may_matter, absl::FunctionRef<void(int)> visit) const;

 private:
  // In depth-first order. A leaf has no node between itself and `next`.
  struct Node {
    Bounds bounds;
    int begin, end;  // A leaf's part of `items_`.
    int next;        // The first node that is not below this one.
  };

  struct Item;

  // Fills node `index` and those below it, and `items_` from `begin` on.
  void Split(std::span<const Bounds> boxes, std::span<Item> items, int begin,
             int index);

  std::vector<Node> nodes_;
  std::vector<int> items_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_BOX_TREE_H_
