#ifndef ROADLENS_MAP_CARLA_ORDER_H_
#define ROADLENS_MAP_CARLA_ORDER_H_

#include <span>
#include <vector>

#include "absl/strings/string_view.h"

namespace roadlens::map {

// The order in which CARLA visits roads or connections that have these `ids` in
// the file, as indices. It decides the order of successors and predecessors.
// If an id is not a number, which CARLA needs, it is the file's order.
std::vector<int> CarlaOrder(std::span<const absl::string_view> ids);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_CARLA_ORDER_H_
