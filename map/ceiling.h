#ifndef ROADLENS_MAP_CEILING_H_
#define ROADLENS_MAP_CEILING_H_

#include <mutex>
#include <vector>

#include "map/map.h"

namespace roadlens::map {

// A coarse grid of the highest lane surface, which tells in a few nanoseconds
// that a point is not under a road. It is sampled, so it may miss a bump that
// is shorter than 2 m. Thread-safe.
class Ceiling {
 public:
  // No lane over or under `point_m` is higher. The first call builds the grid,
  // of at most a megabyte, and every call must give the same map.
  double HeightM(const Map& map, const Vec2& point_m) const;

 private:
  struct Grid {
    void Build(const Map& map);
    // Returns how many cells it touched.
    int64_t Raise(const Box& box_m);
    glm::ivec2 CellOf(const Vec2& point_m) const;

    Vec2 origin_m;
    double cells_per_m = 0;
    glm::ivec2 size{1, 1};
    std::vector<float> heights_m;
  };

  mutable std::once_flag built_;
  mutable Grid grid_;
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_CEILING_H_
