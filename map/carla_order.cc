#include "map/carla_order.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "absl/strings/numbers.h"

namespace roadlens::map {

// CARLA keeps them in libstdc++'s unordered_map. Its order is spelled out here,
// so that ours depends on no library: each new bucket goes to the front of the
// list, each new key to the front of its bucket, and a full table is inserted
// afresh into the next larger one.
std::vector<int> CarlaOrder(std::span<const absl::string_view> ids) {
  constexpr size_t kBucketCounts[] = {
      13,   29,    59,    127,   257,   541,    1109,   2357,
      5087, 10273, 20753, 42043, 85229, 172933, 351061, 712697};
  std::vector<int> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<uint32_t> keys(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!absl::SimpleAtoi(ids[i], &keys[i])) return order;
  }
  for (const size_t buckets : kBucketCounts) {
    const auto table = std::span(order).first(std::min(buckets, order.size()));
    std::vector<int> age(buckets);
    int used = 0;
    for (const int i : table) {
      int& bucket = age[keys[i] % buckets];
      if (bucket == 0) bucket = ++used;
    }
    std::ranges::stable_sort(table, {},
                             [&](int i) { return age[keys[i] % buckets]; });
    std::ranges::reverse(table);
    if (buckets >= order.size()) break;
  }
  return order;
}

}  // namespace roadlens::map
