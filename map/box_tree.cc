#include "map/box_tree.h"

#include <array>
#include <cmath>

#include "core/cancel.h"
#include "core/parallel.h"

namespace roadlens::map {
namespace {

// A float no less than `value`, even after the rounding that made it.
float RoundUp(double value) {
  return static_cast<float>(value + 0x1p-23 * std::abs(value) + 1e-7);
}

// Puts the `count` entries that are least along the longest axis first.
template <class Entry>
void Divide(std::span<Entry> entries, size_t count) {
  if (count >= entries.size()) return;
  Vec3f low = entries[0].point;
  Vec3f high = low;
  for (const Entry& entry : entries) {
    low = glm::min(low, entry.point);
    high = glm::max(high, entry.point);
  }
  const Vec3f size = high - low;
  const int axis = size.z > std::max(size.x, size.y) ? 2 : size.y > size.x;
  std::nth_element(entries.begin(), entries.begin() + count, entries.end(),
                   [axis](const Entry& a, const Entry& b) {
                     return a.point[axis] < b.point[axis];
                   });
}

// Where each child's share of `count` entries starts, and then `count`. Whole
// multiples of four keep the lowest nodes full.
std::array<size_t, 5> Shares(size_t count) {
  const size_t unit = count > 4 ? 4 : 1;
  const size_t units = (count + unit - 1) / unit;
  std::array<size_t, 5> ends;
  for (size_t i = 0; i < ends.size(); ++i) {
    ends[i] = std::min(count, units * i / 4 * unit);
  }
  return ends;
}

// Orders `entries` so that the shares, and theirs in turn, are compact.
template <class Entry>
void Arrange(std::span<Entry> entries) {
  constexpr size_t kWorthAThread = 1024;
  if (entries.size() <= 4) return;
  CancellationPoint();
  const std::array<size_t, 5> ends = Shares(entries.size());
  Divide(entries, ends[2]);
  const auto arrange_half = [&](int half) {
    const size_t* at = half == 0 ? &ends[0] : &ends[2];
    const std::span<Entry> both = entries.subspan(at[0], at[2] - at[0]);
    Divide(both, at[1] - at[0]);
    Arrange(both.first(at[1] - at[0]));
    Arrange(both.subspan(at[1] - at[0]));
  };
  if (entries.size() >= kWorthAThread) return ParallelFor(2, arrange_half);
  arrange_half(0);
  arrange_half(1);
}

}  // namespace

struct BoxTree::Centroid {
  Vec3f point;
  uint32_t item;
};

BoxTree::BoxTree(std::span<const Item> items) {
  if (items.empty()) return;
  Box all_m;
  for (const Item& item : items) all_m.Add(item.box_m);
  origin_m_ = (all_m.min + all_m.max) / 2.0;
  std::vector<Centroid> centroids;
  centroids.reserve(items.size());
  for (const Item& item : items) {
    centroids.push_back(
        {Vec3f((item.box_m.min + item.box_m.max) / 2.0 - origin_m_),
         static_cast<uint32_t>(centroids.size())});
  }
  Arrange(std::span(centroids));
  ReserveOnHugePages(nodes_, items.size() / 2);
  Build(items, centroids);
}

// Adds a node over `centroids`, which are arranged, and returns what it covers.
BoxTree::Item BoxTree::Build(std::span<const Item> items,
                             std::span<Centroid> centroids) {
  const size_t index = nodes_.size();
  nodes_.emplace_back();
  reaches_.emplace_back();
  static_assert(kWidth == 4);
  if (centroids.size() > kWidth) CancellationPoint();
  const std::array<size_t, 5> ends = Shares(centroids.size());
  Item all;
  for (int i = 0; i < kWidth; ++i) {
    const auto part = centroids.subspan(ends[i], ends[i + 1] - ends[i]);
    if (part.empty()) continue;
    const bool leaf = part.size() == 1;
    const uint32_t id =
        leaf ? kItemBit | part[0].item : static_cast<uint32_t>(nodes_.size());
    const Item child = leaf ? items[part[0].item] : Build(items, part);
    Node& node = nodes_[index];
    for (int axis = 0; axis < 3; ++axis) {
      node.min[axis][i] = -RoundUp(origin_m_[axis] - child.box_m.min[axis]);
      node.max[axis][i] = RoundUp(child.box_m.max[axis] - origin_m_[axis]);
    }
    node.types[i] = child.type;
    node.children[i] = id;
    reaches_[index].children_m[i] = RoundUp(child.reach_m);
    all.box_m.Add(child.box_m);
    all.reach_m = std::max(all.reach_m, child.reach_m);
    all.type |= child.type;
  }
  return all;
}

std::optional<int> BoxTree::FindNearest(
    const Query& query, QueryLedger& ledger,
    absl::FunctionRef<double(int)> distance) const {
  std::pair best(kInfinity, 1);  // The distance, and minus the item.
  const auto estimate = [&](int item) {
    best = std::min(best, std::pair(distance(item), -item));
    return kInfinity;  // The item needs no visit.
  };
  const bool done = SearchNearest(query, best.first, ledger, estimate,
                                  [](int) { return true; });
  return done && best.second <= 0 ? std::optional(-best.second) : std::nullopt;
}

bool BoxTree::SearchInPlan(const Query& query, double margin_m,
                           QueryLedger& ledger,
                           absl::FunctionRef<bool(int)> visit) const {
  if (nodes_.empty()) return true;
  const Vec3 point = query.point_m - origin_m_;
  margin_m += Slack(point);
  absl::InlinedVector<uint32_t, 64> stack = {0};
  while (!stack.empty()) {
    if (!ledger.Charge(&QueryWork::index_pops)) return false;
    const uint32_t id = stack.back();
    stack.pop_back();
    if (id & kItemBit) {
      if (!visit(static_cast<int>(id ^ kItemBit))) return false;
      continue;
    }
    if (!ledger.Reach(&QueryWork::queue_entries, stack.size() + kWidth) ||
        !ledger.Charge(&QueryWork::steps, kWidth)) {
      return false;
    }
    const Node& node = nodes_[id];
    // Without branches, as no processor can foresee them.
    unsigned hits = 0;
    for (int i = 0; i < kWidth; ++i) {
      const double reach_m = reaches_[id].children_m[i] + margin_m;
      unsigned hit = (node.types[i] & query.types) != 0;
      for (int axis = 0; axis < 2; ++axis) {
        hit &= point[axis] >= node.min[axis][i] - reach_m;
        hit &= point[axis] <= node.max[axis][i] + reach_m;
      }
      hits |= hit << i;
    }
    for (; hits != 0; hits &= hits - 1) {
      stack.push_back(node.children[std::countr_zero(hits)]);
    }
  }
  return true;
}

}  // namespace roadlens::map
