#ifndef ROADLENS_MAP_NETWORK_H_
#define ROADLENS_MAP_NETWORK_H_

// All that is read from a map: its roads (map/road.h) and what stands on and
// between them. Points and angles are in the world frame (core/pose.h).

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/pose.h"
#include "core/vector.h"
#include "map/box.h"
#include "map/road.h"

namespace roadlens::map {

enum class SignalKind {
  kTrafficLight,     // For vehicles, arrow lights included.
  kPedestrianLight,  // For walkers or cyclists.
  kStop,
  kYield,
  kSpeedLimit,
  kOtherSign,
  // Paint on the road, which has no pole.
  kPaintedStop,  // The word STOP.
  kPaintedStopLine,
  kPaintedCrosswalk,
  kPaintedOther,  // Arrows and the like; see `name` and `type`.
};

// Where a signal applies to a lane.
struct GovernedLane {
  LaneRef lane;
  double s_m = 0;
};

struct Signal {
  std::string handle;  // Unique: the id, then "id#2", "id#3" for repeats.
  std::string id;
  std::string name;
  std::string type;
  std::string subtype;
  std::optional<double> value;
  SignalKind kind = SignalKind::kOtherSign;
  int speed_limit = 0;  // The number on a speed-limit plate.

  int road = 0;  // Index into Map::roads().
  double s_m = 0;
  double t_m = 0;
  double width_m = 0;  // Zero if the file gives none.
  double height_m = 0;

  // Where CARLA places it, after any move off a driving lane.
  Vec3 position_m;
  // Under that, on the drawn surface or level with the road's edge.
  Vec3 foot_m;
  // The way its face looks: against the traffic that it governs.
  double facing_yaw_deg = 0;
  // From the foot to its lower edge. Unset where the file's height cannot be
  // that of a head or a plate, as in CARLA's towns.
  std::optional<double> mount_height_m;
  bool fixed = false;  // Never moved: paint, or placed by coordinates.

  // From its own validity and from references to it, without repeats.
  std::vector<GovernedLane> lanes;
};

struct Controller {
  std::string id;
  std::vector<int> signals;  // Indices into Map::signals().
};

struct Corner {
  Vec3 position_m;      // At the object's base.
  double height_m = 0;  // Of the object there.
};

struct Outline {
  std::vector<Corner> corners;  // The first is not repeated at the end.
  bool closed = true;
};

// Paint along an object's sides, as round a parking space.
struct ObjectMarking {
  std::vector<Vec3> points_m;  // A polyline.
  double width_m = 0;
  double dash_m = 0;
  double gap_m = 0;  // Zero if solid.
  MarkColor color = MarkColor::kWhite;
};

// One instance of an <object>; a repeat gives many.
struct Object {
  std::string handle;  // Unique, like a signal's.
  std::string id;
  std::string name;
  std::string type;  // In lower case: "building", "tree", "crosswalk", ...
  std::string subtype;
  int road = 0;
  double s_m = 0;
  double t_m = 0;
  Transform transform;  // The middle of its base; length runs along x.
  double length_m = 0;  // Sizes are zero if the file gives none.
  double width_m = 0;
  double height_m = 0;
  double radius_m = 0;
  // A crosswalk always has one, from its box if the file gives none.
  std::vector<Outline> outlines;
  std::vector<ObjectMarking> markings;
  // For a continuous repeat, such as a rail or a wall: the middle of its base,
  // every two metres or less, with its width at each point.
  std::vector<Corner> path;
  std::vector<double> path_widths_m;
};

struct Junction {
  std::string id;
  std::vector<int> roads;        // Its connecting roads, in increasing order.
  std::vector<int> controllers;  // Indices into Map::controllers().
  // Proved to enclose the lane centres of `roads`. Empty if there are none.
  Box box_m;
  // The pairs of `roads` whose traffic lanes cross, in increasing order.
  std::vector<std::pair<int, int>> crossings;
};

// A fault of the file that had one sensible reading.
struct Repair {
  std::string road_id;  // Empty if it concerns no road.
  std::string message;
};

struct Header {
  std::string vendor;
  // The <offset>, in OpenDRIVE's frame. It is already applied to everything.
  Vec3 offset_m;
  double offset_heading_rad = 0;
};

// Lists are in file order, but objects that count as signals follow the other
// signals, and repairs are in the order in which they were found.
struct Network {
  Header header;
  std::vector<Road> roads;
  std::vector<Junction> junctions;
  std::vector<Signal> signals;
  std::vector<Controller> controllers;
  std::vector<Object> objects;
  std::vector<Repair> repairs;

  // `ref` must name a lane.
  const Section& section(LaneRef ref) const {
    return roads[ref.road].sections[ref.section];
  }
  const Lane& lane(LaneRef ref) const {
    return *section(ref).FindLane(ref.lane);
  }
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_NETWORK_H_
