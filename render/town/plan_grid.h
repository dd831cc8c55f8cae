#ifndef ROADLENS_RENDER_TOWN_PLAN_GRID_H_
#define ROADLENS_RENDER_TOWN_PLAN_GRID_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cancel.h"
#include "render/town/polygon.h"

namespace roadlens::render {

// A square of a grid over the map, by column and row.
using Cell = std::pair<int, int>;

inline Cell CellAt(Vec2 point_m, double cell_m) {
  // A signal may be anywhere, however far from its road.
  const glm::ivec2 cell(glm::clamp(glm::floor(point_m / cell_m), -1e8, 1e8));
  return {cell.x, cell.y};
}
inline Vec2 CornerOf(Cell cell, double cell_m) {
  return Vec2(cell.first, cell.second) * cell_m;
}

// Calls `visit` on each cell that `bounds_m` touches.
template <typename Visit>
void ForEachCell(const PlanBounds& bounds_m, double cell_m, Visit visit) {
  const Cell low = CellAt(bounds_m.min, cell_m);
  const Cell high = CellAt(bounds_m.max, cell_m);
  for (int x = low.first; x <= high.first; ++x) {
    for (int y = low.second; y <= high.second; ++y) visit(Cell(x, y));
  }
}

// Finds things by their bounds in plan. Its memory follows what it holds, not
// how far apart that is. Nearly every loop of a town's build comes here, so
// each call is a cancellation point.
class PlanGrid {
 public:
  static constexpr double kCellM = 8;

  // Things are numbered from 0 as they are added. Returns how many others share
  // its cells.
  int64_t Add(const PlanBounds& bounds_m) {
    CancellationPoint();
    int64_t neighbours = 0;
    ForEachCell(bounds_m, kCellM, [&](Cell cell) {
      std::vector<int>& things = cells_[cell];
      neighbours += std::ssize(things);
      things.push_back(static_cast<int>(bounds_m_.size()));
    });
    bounds_m_.push_back(bounds_m);
    return neighbours;
  }

  // Whether `test` holds for a thing whose bounds touch `bounds_m`. It sees
  // each at most once, in a fixed order.
  template <typename Test>
  bool Any(const PlanBounds& bounds_m, Test test) const {
    CancellationPoint();
    bool found = false;
    ForEachCell(bounds_m, kCellM, [&](Cell cell) {
      const auto things = found ? cells_.end() : cells_.find(cell);
      if (things == cells_.end()) return;
      found = std::ranges::any_of(things->second, [&](int thing) {
        const PlanBounds& other_m = bounds_m_[thing];
        // Only the first cell that the two share reports it.
        return bounds_m.Overlaps(other_m) &&
               CellAt(glm::max(bounds_m.min, other_m.min), kCellM) == cell &&
               test(thing);
      });
    });
    return found;
  }

 private:
  std::vector<PlanBounds> bounds_m_;
  absl::flat_hash_map<Cell, std::vector<int>> cells_;
};

// Convex areas that are spoken for.
class Claims {
 public:
  void Add(Polygon area) {
    grid_.Add(BoundsInPlan(area));
    areas_.push_back(std::move(area));
  }
  bool Touch(const Polygon& area) const {
    return grid_.Any(BoundsInPlan(area),
                     [&](int i) { return Overlap(area, areas_[i]); });
  }

 private:
  PlanGrid grid_;
  std::vector<Polygon> areas_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_PLAN_GRID_H_
