#ifndef ROADLENS_MAP_GROUND_GRID_H_
#define ROADLENS_MAP_GROUND_GRID_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "map/lane_index.h"

namespace roadlens::map {

// Finds the segments at a point in plan several times as fast as the index's
// tree does, for ticks that stand thousands of actors on the ground. Immutable.
class GroundGrid {
 public:
  // Takes at most 20 MB; for a map that would need more, the grid is empty.
  GroundGrid(const Network& network, const LaneIndex& index, double margin_m);

  // Room for the segments of one cell. The tree is faster than a longer list.
  using Scratch = std::array<int, 128>;
  struct Found {
    // Includes all whose lanes come within the margin, in increasing order.
    std::span<const int> segments;
    // Set if the point is on one of them, and all are level at this height.
    std::optional<double> level_z_m;
  };
  // Unset where the tree must be asked: off the grid, or in a crowded cell.
  std::optional<Found> Find(const Vec2& point_m, Scratch& near) const;

 private:
  // A segment's lane in plan, about its chord.
  struct alignas(64) Strip {
    Vec2 from_m;
    Vec2 along_m;
    double inverse_length2 = 0;
    double inner_m = 0;    // The lane is everywhere this wide on each side.
    double outer_m = 0;    // And with the margin, nowhere wider than this.
    double level_z_m = 0;  // NaN if its surface slopes.

    // Where the point is abreast of it: from 0 to 1 between its ends.
    double PartAt(const Vec2& point_m) const;
    double SquaredDistance(const Vec2& point_m) const;
  };

  static Strip StripOf(const Network& network, const LaneIndex& index,
                       const Segment& segment, double margin_m);
  // Clamped to the grid.
  glm::ivec2 CellOf(const Vec2& point_m) const;

  Vec2 origin_m_;
  double cell_m_ = 1;
  glm::ivec2 size_{0, 0};
  std::vector<Strip> strips_;     // By segment.
  std::vector<uint32_t> starts_;  // Into `members_` by cell, then its size.
  std::vector<int> members_;      // Segments.
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_GROUND_GRID_H_
