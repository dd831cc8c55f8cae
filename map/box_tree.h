#ifndef ROADLENS_MAP_BOX_TREE_H_
#define ROADLENS_MAP_BOX_TREE_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "map/box.h"
#include "map/budget.h"
#include "map/lane_type.h"
#include "map/memory.h"

namespace roadlens::map {

// A four-way bounding volume hierarchy over parts of lanes. Its boxes are
// floats about the middle of the map, rounded outwards.
class BoxTree {
 public:
  struct Item {
    Box box_m;
    double reach_m = 0;  // How far the lane extends beyond the box, in plan.
    LaneMask type = 0;
  };

  BoxTree() = default;
  // Takes O(n log n) time.
  explicit BoxTree(std::span<const Item> items);

  struct Query {
    Vec3 point_m;
    LaneMask types = kEveryLane;
    float z_weight = 1;  // Scales heights in distances.
  };

  // Calls visit(item) on every item of the query's types that may be within
  // `cutoff_m`, in order of estimate(item), which is a lower bound on its
  // distance. Both may lower `cutoff_m`. Stops and returns false if `visit`
  // does or `ledger` refuses.
  template <class Estimate, class Visit>
  bool SearchNearest(const Query& query, const double& cutoff_m,
                     QueryLedger& ledger, Estimate estimate, Visit visit) const;

  // The item with the least distance(item), and the last of equals. Unset if
  // there is none or `ledger` refuses.
  std::optional<int> FindNearest(const Query& query, QueryLedger& ledger,
                                 absl::FunctionRef<double(int)> distance) const;

  // Like SearchNearest, for every item whose lane may come within `margin_m` in
  // plan.
  bool SearchInPlan(const Query& query, double margin_m, QueryLedger& ledger,
                    absl::FunctionRef<bool(int)> visit) const;

 private:
  static constexpr int kWidth = 4;
  static constexpr uint32_t kItemBit = 1U << 31;

  struct alignas(64) Node {
    float min[3][kWidth] = {};
    float max[3][kWidth] = {};
    LaneMask types[kWidth] = {};     // Zero in an unused slot.
    uint32_t children[kWidth] = {};  // A node, or kItemBit and an item.
  };
  struct Reach {
    float children_m[kWidth] = {};
  };
  struct Centroid;

  Item Build(std::span<const Item> items, std::span<Centroid> centroids);

  // Bounds the effect of rounding `local_m` to floats.
  static double Slack(const Vec3& local_m) {
    const Vec3 size_m = glm::abs(local_m);
    return 0x1p-22 * (size_m.x + size_m.y + size_m.z + 1);
  }

  Vec3 origin_m_;
  std::vector<Node> nodes_;     // The root comes first.
  std::vector<Reach> reaches_;  // Of each node.
};

template <class Estimate, class Visit>
bool BoxTree::SearchNearest(const Query& query, const double& cutoff_m,
                            QueryLedger& ledger, Estimate estimate,
                            Visit visit) const {
  if (nodes_.empty()) return true;
  const Vec3f point(query.point_m - origin_m_);
  const double slack_m = Slack(query.point_m - origin_m_);
  const auto beyond = [&](float squared) {
    const double limit_m = (cutoff_m + slack_m) * (1 + 0x1p-20);
    return squared > limit_m * limit_m;
  };
  // A squared distance, whose bits sort as it does, and then a child.
  absl::InlinedVector<uint64_t, 64> heap;
  const auto push = [&](uint64_t entry) {
    heap.push_back(entry);
    std::push_heap(heap.begin(), heap.end(), std::greater());
  };
  constexpr uint64_t kNone = ~uint64_t{0};
  // The least entry is kept out of the heap, as it is usually the last made.
  uint64_t least = 0;
  while (least != kNone &&
         !beyond(std::bit_cast<float>(static_cast<uint32_t>(least >> 32)))) {
    if (!ledger.Charge(&QueryWork::index_pops)) return false;
    const auto id = static_cast<uint32_t>(std::exchange(least, kNone));
    if (id & kItemBit) {
      if (!visit(static_cast<int>(id ^ kItemBit))) return false;
    } else {
      if (!ledger.Reach(&QueryWork::queue_entries, heap.size() + kWidth) ||
          !ledger.Charge(&QueryWork::steps, kWidth)) {
        return false;
      }
      const Node& node = nodes_[id];
      float squared[kWidth];
      for (int i = 0; i < kWidth; ++i) {
        const auto gap = [&](int axis) {
          return std::min(std::max(point[axis], node.min[axis][i]),
                          node.max[axis][i]) -
                 point[axis];
        };
        const Vec3f gaps(gap(0), gap(1), gap(2) * query.z_weight);
        squared[i] = glm::dot(gaps, gaps);
      }
      for (int i = 0; i < kWidth; ++i) {
        if (!(node.types[i] & query.types) || beyond(squared[i])) continue;
        const uint32_t child = node.children[i];
        if (child & kItemBit) {
          const double lower_m =
              std::max(0.0, estimate(static_cast<int>(child ^ kItemBit)));
          if (lower_m > cutoff_m || lower_m == kInfinity) continue;
          squared[i] =
              std::max(squared[i], static_cast<float>(lower_m * lower_m));
        } else {
          Prefetch(nodes_[child]);
        }
        uint64_t entry =
            uint64_t{std::bit_cast<uint32_t>(squared[i])} << 32 | child;
        if (entry < least) std::swap(entry, least);
        if (entry != kNone) push(entry);
      }
    }
    if (!heap.empty() && heap.front() < least) {
      std::pop_heap(heap.begin(), heap.end(), std::greater());
      const uint64_t other = std::exchange(least, heap.back());
      heap.pop_back();
      if (other != kNone) push(other);
    }
  }
  return true;
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_BOX_TREE_H_
