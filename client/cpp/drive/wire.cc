#include "client/cpp/drive/wire.h"

namespace roadlens::client {
namespace {

// A query that ran out of budget has no row, and so reads as a dead end.
template <typename Response>
traffic::LaneAnswers ToAnswers(const absl::StatusOr<Response>& response,
                               size_t questions) {
  if (!response.ok()) return response.status();
  const v1::Waypoints& rows = response->waypoints();
  const v1::LanePositions& places = rows.positions();
  std::vector<std::vector<traffic::LanePoint>> answers(questions);
  for (int i = 0; i < rows.source_size(); ++i) {
    if (!rows.found(i)) continue;
    answers.at(rows.source(i))
        .push_back({.lane = {places.road_ids(places.road_index(i)),
                             places.section_id(i), places.lane_id(i)},
                    .s_m = places.s(i),
                    .position_m = {rows.x(i), rows.y(i), rows.z(i)},
                    .yaw_deg = rows.yaw(i),
                    .roll_deg = rows.roll(i),
                    .width_m = rows.lane_width(i),
                    .type = rows.lane_type(i),
                    .in_junction = rows.junction_index(i) >= 0});
  }
  return answers;
}

template <typename Message>
void SetXyz(const traffic::Point& point, Message& message) {
  message.set_x(point.x);
  message.set_y(point.y);
  message.set_z(point.z);
}

v1::Actor ToActor(const traffic::RoadUser& user) {
  v1::Actor actor;
  actor.set_id(user.id);
  actor.set_blueprint(user.blueprint);
  v1::Transform& transform = *actor.mutable_transform();
  SetXyz(user.position_m, transform);
  transform.set_pitch(user.pitch_deg);
  transform.set_yaw(user.yaw_deg);
  transform.set_roll(user.roll_deg);
  SetXyz(user.extent_m, *actor.mutable_box_extent());
  actor.set_light_state(user.light_state);
  actor.set_teleported(user.teleported);
  // A sidewalk may be drawn higher than its map says.
  actor.set_on_ground(user.walker);
  return actor;
}

}  // namespace

traffic::LaneAnswers RemoteLanes::Nearest(
    std::span<const traffic::Point> points_m, uint32_t types) {
  v1::CertifiedWaypointRequest request;
  request.set_map_id(map_id_);
  request.set_lane_type(types);
  for (const traffic::Point& point_m : points_m) {
    for (int axis = 0; axis < 3; ++axis) request.add_points(point_m[axis]);
  }
  return ToAnswers(client_.CertifiedWaypoint(request), points_m.size());
}

traffic::LaneAnswers RemoteLanes::Step(std::span<const traffic::LanePoint> from,
                                       double distance_m) {
  v1::StepWaypointsRequest request;
  request.set_map_id(map_id_);
  request.set_step(distance_m > 0 ? v1::StepWaypointsRequest::STEP_NEXT
                                  : v1::StepWaypointsRequest::STEP_PREVIOUS);
  request.set_distance_m(std::abs(distance_m));
  v1::LanePositions& places = *request.mutable_positions();
  for (const traffic::LanePoint& point : from) {
    places.add_road_index(places.road_ids_size());
    places.add_road_ids(point.lane.road);
    places.add_section_id(point.lane.section);
    places.add_lane_id(point.lane.lane);
    places.add_s(point.s_m);
  }
  return ToAnswers(client_.StepWaypoints(request), from.size());
}

traffic::Network ToNetwork(const v1::LoadMapResponse& map) {
  traffic::Network network;
  for (const v1::Transform& spawn : map.spawn_points()) {
    network.spawn_points_m.emplace_back(spawn.x(), spawn.y(), spawn.z());
  }
  for (const v1::Signal& signal : map.signals()) {
    if (!signal.is_light()) continue;
    traffic::Light light{signal.id(), signal.controller_id(),
                         signal.junction_id()};
    for (const v1::Signal::GovernedLane& lane : signal.lanes()) {
      light.stops.push_back(
          {{lane.road_id(), lane.section_id(), lane.lane_id()}, lane.s()});
    }
    network.lights.push_back(std::move(light));
  }
  return network;
}

v1::Tick ToTick(const traffic::Traffic& traffic,
                const traffic::Network& network) {
  // In the order of traffic::LightColor.
  constexpr v1::SignalState kStates[] = {
      v1::SIGNAL_STATE_RED, v1::SIGNAL_STATE_YELLOW, v1::SIGNAL_STATE_GREEN};
  v1::Tick tick;
  for (const traffic::RoadUser& user : traffic.Users())
    *tick.add_actors() = ToActor(user);
  const std::vector<traffic::LightColor> colors = traffic.LightColors();
  for (size_t i = 0; i < colors.size(); ++i) {
    v1::SignalChange& change = *tick.add_signals();
    change.set_id(network.lights[i].id);
    change.set_state(kStates[static_cast<int>(colors[i])]);
  }
  return tick;
}

}  // namespace roadlens::client
