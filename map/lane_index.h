#ifndef ROADLENS_MAP_LANE_INDEX_H_
#define ROADLENS_MAP_LANE_INDEX_H_

#include <algorithm>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "map/box_tree.h"
#include "map/centre.h"
#include "map/chord.h"
#include "map/network.h"

namespace roadlens::map {

// A smooth stretch of a lane that has some width.
struct LanePiece {
  CentrePiece centre;
  LaneRef lane;
  LaneType type;
  bool carries_traffic;
};

// A closed part of a piece that stays close to its chord.
struct alignas(64) Segment {
  Chord chord;
  // The exact centre is within this of the chord's point at the same fraction.
  double slack_m = 0;
  int piece = 0;
  double from_s_m = 0;
  double to_s_m = 0;
  CentreBounds bounds;

  double SAt(double part) const {
    return std::min(from_s_m + part * (to_s_m - from_s_m), to_s_m);
  }
};

// Every lane centre of a network, which must outlive it.
struct LaneIndex {
  // Adds to the network's repairs. Returns InvalidArgument for a centre that
  // cannot be enclosed.
  static absl::StatusOr<LaneIndex> Build(Network& network, BuildLedger& ledger);

  std::span<const Segment> SegmentsOf(int road) const {
    return {segments.data() + road_starts[road],
            segments.data() + road_starts[road + 1]};
  }

  std::vector<LanePiece> pieces;
  std::vector<Segment> segments;    // By road, section, lane id and s.
  std::vector<size_t> road_starts;  // Into `segments`; ends with their count.
  BoxTree tree;                     // Over `segments`.
  Box bounds_m;                     // Of the lanes, to their edges.
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_LANE_INDEX_H_
