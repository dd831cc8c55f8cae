#ifndef ROADLENS_MAP_BOX_H_
#define ROADLENS_MAP_BOX_H_

#include <limits>

#include "core/vector.h"

namespace roadlens::map {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An axis-aligned box, empty until something is added.
struct Box {
  Vec3 min{kInfinity};
  Vec3 max{-kInfinity};

  bool empty() const { return min.x > max.x; }
  void Add(const Vec3& point, double margin = 0) {
    min = glm::min(min, point - margin);
    max = glm::max(max, point + margin);
  }
  void Add(const Box& other) {
    min = glm::min(min, other.min);
    max = glm::max(max, other.max);
  }
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_BOX_H_
