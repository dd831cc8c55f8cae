#ifndef ROADLENS_MAP_MAP_H_
#define ROADLENS_MAP_MAP_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/pose.h"
#include "map/budget.h"
#include "map/network.h"
#include "map/waypoint.h"

namespace roadlens::map {

// A road network and its lane index. Immutable and thread-safe. Every point and
// angle is in the world frame (core/pose.h). map/surface.h evaluates its roads.
class Map {
 public:
  // Reads OpenDRIVE, up to version 1.8. Returns InvalidArgument, with line,
  // road, lane, field and value, for a file that has no sensible reading, and
  // ResourceExhausted, naming the limit, if `budget` runs out or elements nest
  // more than `max_xml_depth` deep.
  static absl::StatusOr<std::shared_ptr<const Map>> Load(
      absl::string_view xodr, const BuildWork& budget = kDefaultBuildBudget,
      int64_t max_xml_depth = 64);
  ~Map();

  // What Load spent.
  const BuildWork& work() const { return work_; }
  // Succeeds exactly if Load would with `budget`, for use on a cached map.
  absl::Status CheckBudget(const BuildWork& budget) const;

  const Network& network() const { return network_; }
  const std::vector<Road>& roads() const { return network_.roads; }
  const std::vector<Junction>& junctions() const { return network_.junctions; }
  const std::vector<Signal>& signals() const { return network_.signals; }
  const std::vector<Controller>& controllers() const {
    return network_.controllers;
  }
  const std::vector<Object>& objects() const { return network_.objects; }
  const std::vector<Repair>& repairs() const { return network_.repairs; }
  // Encloses every lane, to its edges.
  const Box& bounds_m() const { return bounds_m_; }
  // On the surface of driving lanes wide enough for a car, facing along them,
  // and outside junctions where the map allows. Empty if there are none. The
  // first usually has a traffic light ahead.
  const std::vector<Transform>& spawn_points() const { return spawn_points_; }

  // Returns NotFound, naming the part that the map lacks.
  absl::StatusOr<LaneRef> FindLane(absl::string_view road_id, int section,
                                   int lane_id) const;
  // An index into roads().
  std::optional<int> FindRoad(absl::string_view road_id) const;

  // The lane whose centre is nearest to `point_m` in 3D, with proof; see
  // docs/lane-queries.md. Among ties, the lane that runs closest to `yaw_deg`
  // wins, if that is given, and otherwise the first in the file.
  CertifiedResult CertifiedWaypoint(
      const Vec3& point_m, const CertifiedOptions& options = {},
      std::optional<double> yaw_deg = std::nullopt) const;
  // The same for a batch, in parallel. `yaws_deg` is empty or has one entry for
  // each point. Bad options fail the call; a bad point marks only its result.
  absl::StatusOr<std::vector<CertifiedResult>> CertifiedWaypoints(
      std::span<const Vec3> points_m, const CertifiedOptions& options = {},
      std::span<const double> yaws_deg = {}) const;

  // CARLA's get_waypoint, on CARLA's chords, which the first call builds.
  // Unset if there is no such lane, or a coordinate is not within 1e9 m.
  std::optional<Waypoint> CarlaWaypoint(const Vec3& point_m,
                                        LaneMask lane_types = kLaneDriving,
                                        bool project_to_road = true) const;

  // The pose at `position`. Returns InvalidArgument if it names no lane or its
  // s is outside the section.
  absl::StatusOr<Waypoint> WaypointAt(
      const LanePosition& position, PoseModel model = PoseModel::kExact) const;

  // CARLA's next, previous, get_left_lane and get_right_lane: one result for
  // each branch, in CARLA's order, and none at a dead end. `distance_m` is road
  // s; it must be positive for kNext and kPrevious and is otherwise unused.
  // Spends a step for each lane entered and a candidate for each result.
  absl::StatusOr<std::vector<Waypoint>> StepWaypoint(
      const LanePosition& from, Step step, double distance_m,
      PoseModel model = PoseModel::kExact,
      const QueryWork& budget = kDefaultQueryBudget) const;

  // The drawn surface above or below `point_m`, on the level nearest to its z.
  // Unset only if no lane has any width, or a coordinate is not within 1e9 m.
  std::optional<Ground> GroundAt(const Vec3& point_m) const;
  // `transform` with z, pitch and roll taken from GroundAt its location.
  Transform PlaceOnGround(const Transform& transform) const;

 private:
  struct Indices;

  Map();

  Network network_;
  std::unique_ptr<Indices> indices_;
  Box bounds_m_;
  std::vector<Transform> spawn_points_;
  BuildWork work_;
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_MAP_H_
