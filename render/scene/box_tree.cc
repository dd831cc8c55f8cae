#include "render/scene/box_tree.h"

#include <algorithm>
#include <array>

#include "core/parallel.h"

namespace roadlens::render {
namespace {

constexpr size_t kLeafSize = 8;
// Fewer are not worth waking another thread.
constexpr size_t kParallelSize = 2048;

int NodeCount(size_t items) {
  if (items <= kLeafSize) return 1;
  return 1 + NodeCount(items / 2) + NodeCount(items - items / 2);
}

}  // namespace

struct BoxTree::Item {
  // Towns are flat, so height is never worth a split.
  std::array<float, 2> center;
  int index;
};

BoxTree::BoxTree(std::span<const Bounds> boxes) {
  std::vector<Item> items;
  items.reserve(boxes.size());
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (boxes[i].empty()) continue;
    const Vec2f center(boxes[i].center() -
                       boxes[items.empty() ? i : items[0].index].min);
    items.push_back({{center.x, center.y}, static_cast<int>(i)});
  }
  if (items.empty()) return;
  items_.resize(items.size());
  nodes_.resize(NodeCount(items.size()));
  Split(boxes, items, 0, 0);
}

void BoxTree::Split(std::span<const Bounds> boxes, std::span<Item> items,
                    int begin, int index) {
  Node& node = nodes_[index];
  node.begin = node.end = begin;
  node.next = index + 1;
  if (items.size() <= kLeafSize) {
    for (const Item& item : items) {
      node.bounds.Add(boxes[item.index]);
      items_[node.end++] = item.index;
    }
    return;
  }
  // A few boxes tell the longer side well enough.
  BoundsOf<Vec2f> centers;
  for (size_t i = 0; i < items.size(); i += 1 + items.size() / 16)
    centers.Add(Vec2f(items[i].center[0], items[i].center[1]));
  const size_t axis = centers.extent().x > centers.extent().y ? 0 : 1;
  const size_t half = items.size() / 2;
  std::nth_element(items.begin(), items.begin() + half, items.end(),
                   [axis](const Item& a, const Item& b) {
                     return a.center[axis] < b.center[axis];
                   });
  const int second = index + 1 + NodeCount(half);
  const auto split_half = [&](int which) {
    which == 0 ? Split(boxes, items.first(half), begin, index + 1)
               : Split(boxes, items.subspan(half),
                       begin + static_cast<int>(half), second);
  };
  if (items.size() >= kParallelSize) {
    ParallelFor(2, split_half);
  } else {
    for (const int which : {0, 1}) split_half(which);
  }
  node.bounds = nodes_[index + 1].bounds;
  node.bounds.Add(nodes_[second].bounds);
  node.next = nodes_[second].next;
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
