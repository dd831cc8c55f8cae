#ifndef ROADLENS_MAP_CHORD_H_
#define ROADLENS_MAP_CHORD_H_

#include <algorithm>

#include "core/vector.h"

namespace roadlens::map {

// The straight line between two points of a lane's centre.
struct Chord {
  Vec3 from_m;
  Vec3 to_m;

  struct Foot {
    double part;  // From 0 at `from_m` to 1 at `to_m`.
    double distance_m;
  };

  // Its nearest point to `point_m`, with heights scaled by `z_weight`.
  Foot Nearest(const Vec3& point_m, double z_weight = 1) const {
    const Vec3 scale(1, 1, z_weight);
    const Vec3 along = (to_m - from_m) * scale;
    const Vec3 offset = (point_m - from_m) * scale;
    const double squared = glm::dot(along, along);
    const double part =
        squared > 0 ? std::clamp(glm::dot(offset, along) / squared, 0.0, 1.0)
                    : 0;
    // Chords that share an end then tie exactly.
    return {part, glm::length(part < 1 ? offset - part * along
                                       : (point_m - to_m) * scale)};
  }
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_CHORD_H_
