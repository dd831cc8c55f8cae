#ifndef ROADLENS_MAP_WAYPOINT_H_
#define ROADLENS_MAP_WAYPOINT_H_

// The arguments and results of queries about lanes and the ground, in the world
// frame (core/pose.h).

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/pose.h"
#include "map/budget.h"
#include "map/lane_type.h"
#include "map/road.h"

namespace roadlens::map {

// A place on a lane's centre.
struct LanePosition {
  LaneRef lane;
  double s_m = 0;

  bool operator==(const LanePosition&) const = default;
};

struct Waypoint {
  LanePosition position;
  Transform transform;  // Faces the direction of travel.
  double lane_width_m = 0;
  LaneType lane_type = kLaneNone;
  int junction = -1;  // Index into Map::junctions(), if in one.
};

enum class QueryMode {
  kNearest,
  kNearestIfInside,  // CARLA's project_to_road=False.
  kContaining,       // Every lane that contains the point, nearest first.
};

struct CertifiedOptions {
  LaneMask lane_types = kLaneDriving;
  QueryMode mode = QueryMode::kNearest;
  double tolerance_m = 1e-6;  // From 1e-9 to 1.
  QueryWork budget = kDefaultQueryBudget;
};

struct LaneMatch {
  Waypoint waypoint;
  // From the centre to the point, in plan; positive to the right of travel.
  double lateral_offset_m = 0;
  // These enclose the least 3D distance to this lane's centre. For the winner
  // of a nearest query, they also enclose the least over all eligible lanes.
  // They are at most the tolerance apart.
  double distance_lower_m = 0;
  double distance_upper_m = 0;
};

struct CertifiedResult {
  // ResourceExhausted names the limit. After an error there is no match.
  absl::Status status;
  // Unset if no lane is eligible, or if the point is proved to be outside.
  std::optional<LaneMatch> match;
  // The lanes that tie with `match`; for kContaining, the other lanes.
  std::vector<LaneMatch> others;
  QueryWork work;
};

enum class Step { kNext, kPrevious, kLeft, kRight };

// Whose formulas give a pose.
enum class PoseModel {
  kExact,  // The standard's, as in certified queries.
  kCarla,  // No superelevation, shape or lane height; slopes used as angles.
};

// The drawn surface at a point in plan.
struct Ground {
  double z_m = 0;
  Vec3 normal{0, 0, 1};
  LanePosition position;
  // In plan, from the nearest lane's edge; zero on a lane. Off the lanes,
  // `z_m` is the height of that edge, and past 0.25 m `normal` is up.
  double distance_m = 0;
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_WAYPOINT_H_
