#include "render/scene/box_tree.h"

#include <algorithm>

namespace roadlens::render {
namespace {

constexpr int kLeafSize = 8;

}  // namespace

BoxTree::BoxTree(std::span<const Bounds> boxes) {
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (!boxes[i].empty()) items_.push_back(static_cast<int>(i));
  }
  if (!items_.empty()) Split(boxes, 0, static_cast<int>(items_.size()));
}

void BoxTree::Split(std::span<const Bounds> boxes, int begin, int end) {
  Bounds bounds;
  Bounds centers;
  for (int i = begin; i < end; ++i) {
    bounds.Add(boxes[items_[i]]);
    centers.Add(boxes[items_[i]].center());
  }
  const size_t index = nodes_.size();
  nodes_.push_back({bounds, begin, end});
  if (end - begin > kLeafSize) {
    // Towns are flat, so height is never worth a split.
    const int axis = centers.extent().x > centers.extent().y ? 0 : 1;
    const int middle = (begin + end) / 2;
    std::ranges::nth_element(items_.begin() + begin, items_.begin() + middle,
                             items_.begin() + end, {}, [&](int item) {
                               return boxes[item].min[axis] +
                                      boxes[item].max[axis];
                             });
    Split(boxes, begin, middle);
    Split(boxes, middle, end);
  }
  nodes_[index].next = static_cast<int>(nodes_.size());
}

void BoxTree::Visit(BoundsTest may_matter,
                    absl::FunctionRef<void(int)> visit) const {
  for (int index = 0; index < static_cast<int>(nodes_.size());) {
    const Node& node = nodes_[index];
    if (!may_matter(node.bounds)) {
      index = node.next;
    } else if (++index == node.next) {
      for (int i = node.begin; i < node.end; ++i) visit(items_[i]);
    }
  }
}

}  // namespace roadlens::render
