#ifndef ROADLENS_RENDER_SCENE_BOUNDS_H_
#define ROADLENS_RENDER_SCENE_BOUNDS_H_

#include <limits>

#include "core/vector.h"

namespace roadlens::render {

// A box along the axes. It starts empty.
template <typename Vector>
struct BoundsOf {
  Vector min{std::numeric_limits<typename Vector::value_type>::max()};
  Vector max{std::numeric_limits<typename Vector::value_type>::lowest()};

  bool empty() const { return min.x > max.x; }
  void Add(const Vector& point) {
    min = glm::min(min, point);
    max = glm::max(max, point);
  }
  void Add(const BoundsOf& other) {
    min = glm::min(min, other.min);
    max = glm::max(max, other.max);
  }
  bool Overlaps(const BoundsOf& other) const {
    return glm::all(glm::lessThanEqual(min, other.max)) &&
           glm::all(glm::lessThanEqual(other.min, max));
  }
  Vector center() const { return (min + max) / Vector(2); }
  Vector extent() const { return (max - min) / Vector(2); }
};

// The half sizes of the box around a box of half sizes `extent` under `basis`.
template <typename Matrix, typename Vector>
Vector TurnedExtent(const Matrix& basis, const Vector& extent) {
  return glm::abs(basis[0]) * extent.x + glm::abs(basis[1]) * extent.y +
         glm::abs(basis[2]) * extent.z;
}

using Bounds = BoundsOf<Vec3>;
using Boundsf = BoundsOf<Vec3f>;

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_BOUNDS_H_
