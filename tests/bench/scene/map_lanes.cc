#include "tests/bench/scene/map_lanes.h"

#include "core/status.h"

namespace roadlens::bench {

traffic::LaneId MapLanes::ToLaneId(const map::LaneRef& lane) const {
  return {map_.roads()[lane.road].id, lane.section, lane.lane};
}

traffic::LanePoint MapLanes::ToLanePoint(const map::Waypoint& waypoint) const {
  return {.lane = ToLaneId(waypoint.position.lane),
          .s_m = waypoint.position.s_m,
          .position_m = waypoint.transform.location_m,
          .yaw_deg = waypoint.transform.yaw_deg,
          .roll_deg = waypoint.transform.roll_deg,
          .width_m = waypoint.lane_width_m,
          .type = waypoint.lane_type,
          .in_junction = waypoint.junction >= 0};
}

traffic::LaneAnswers MapLanes::Nearest(std::span<const traffic::Point> points_m,
                                       uint32_t types) {
  ASSIGN_OR_RETURN(const auto results,
                   map_.CertifiedWaypoints(points_m, {.lane_types = types}));
  std::vector<std::vector<traffic::LanePoint>> answers(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].match)
      answers[i] = {ToLanePoint(results[i].match->waypoint)};
  }
  return answers;
}

traffic::LaneAnswers MapLanes::Step(std::span<const traffic::LanePoint> from,
                                    double distance_m) {
  const map::Step step =
      distance_m > 0 ? map::Step::kNext : map::Step::kPrevious;
  std::vector<std::vector<traffic::LanePoint>> answers;
  for (const traffic::LanePoint& point : from) {
    ASSIGN_OR_RETURN(
        const map::LaneRef lane,
        map_.FindLane(point.lane.road, point.lane.section, point.lane.lane));
    ASSIGN_OR_RETURN(
        const auto branches,
        map_.StepWaypoint({lane, point.s_m}, step, std::abs(distance_m)));
    answers.emplace_back();
    for (const map::Waypoint& branch : branches)
      answers.back().push_back(ToLanePoint(branch));
  }
  return answers;
}

traffic::Network MapLanes::Network() const {
  std::vector<traffic::Light> lights(map_.signals().size());
  for (const map::Controller& controller : map_.controllers()) {
    for (const int signal : controller.signals)
      lights[signal].controller = controller.id;
  }
  for (const map::Junction& junction : map_.junctions()) {
    for (const int controller : junction.controllers) {
      for (const int signal : map_.controllers()[controller].signals)
        lights[signal].junction = junction.id;
    }
  }
  traffic::Network network;
  for (size_t i = 0; i < lights.size(); ++i) {
    if (map_.signals()[i].kind != map::SignalKind::kTrafficLight) continue;
    lights[i].id = std::to_string(i);
    for (const map::GovernedLane& governed : map_.signals()[i].lanes) {
      lights[i].stops.push_back({ToLaneId(governed.lane), governed.s_m});
    }
    network.lights.push_back(lights[i]);
  }
  for (const Transform& spawn : map_.spawn_points())
    network.spawn_points_m.push_back(spawn.location_m);
  return network;
}

}  // namespace roadlens::bench
