#include "map/road.h"

#include <algorithm>

namespace roadlens::map {

const Lane* Section::FindLane(int id) const {
  const auto lane = std::ranges::lower_bound(lanes, id, {}, &Lane::id);
  return lane != lanes.end() && lane->id == id ? &*lane : nullptr;
}

}  // namespace roadlens::map
