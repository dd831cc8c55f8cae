#ifndef ROADLENS_MAP_READ_PARTS_H_
#define ROADLENS_MAP_READ_PARTS_H_

// The parts of ReadOpenDrive. Each reports faults to its Source.

#include <span>
#include <vector>

#include "map/network.h"
#include "map/source.h"

namespace roadlens::map {

// The elements that later passes need. Walking a large tree again to find them
// would miss the cache at every step.
struct Elements {
  struct OfRoad {
    Node road;
    Node link;
    Node signals;  // Null if empty, like `objects`.
    Node objects;
  };
  std::vector<OfRoad> roads;
  std::vector<Node> junctions;
  std::vector<Node> controllers;
};

// Where a lane's traffic goes, as the file says it.
struct LaneExit {
  LaneRef from;
  int to_lane = 0;
};

// A point of the file in OpenDRIVE's frame, with the header's offset applied.
Vec3 ApplyOffset(const Header& header, const Vec3& point_m);

// Sets the road's geometries and length.
void ReadPlanView(Source& source, Node node, const Header& header, Road& road);

// Sets the road's lane offset and sections, and appends its lanes' exits.
void ReadLanes(Source& source, Node node, int road_index, Road& road,
               std::vector<LaneExit>& exits);

// The `color` of `node`, or `fallback` if it has none.
MarkColor ReadColor(Node node, MarkColor fallback);

// The marks of the <lane> `node` within `section`. Offsets count from
// `base_s_m`. `shared` is as for Source::Tidy.
std::vector<Mark> ReadMarks(Source& source, Node node, int lane_id,
                            double base_s_m, const Section& section,
                            bool shared);

// These need all the roads.
// Reads the junctions, and joins roads and lanes.
void ReadLinks(Source& source, const Elements& elements,
               std::span<const LaneExit> exits, Network& network);
// Reads signals and controllers. It needs the junctions too.
void ReadSignals(Source& source, const Elements& elements, Network& network);
void ReadObjects(Source& source, const Elements& elements, Network& network);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_READ_PARTS_H_
