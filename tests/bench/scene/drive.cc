#include "tests/bench/scene/drive.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "client/cpp/traffic/traffic.h"
#include "core/world.h"
#include "tests/bench/scene/map_lanes.h"

namespace roadlens::bench {
namespace {

Actor ToActor(const traffic::RoadUser& user, const map::Map& map) {
  Vec3 position_m = user.position_m;
  if (user.walker)
    position_m.z = map.GroundAt(position_m).value().z_m + user.extent_m.z;
  return {
      .id = user.id,
      .blueprint = user.blueprint,
      .transform = {position_m, user.pitch_deg, user.yaw_deg, user.roll_deg},
      .box_extent_m = user.extent_m,
      .light_state = user.light_state,
      .teleported = user.teleported};
}

}  // namespace

std::optional<std::string> ReadFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  return (std::ostringstream() << file.rdbuf()).str();
}

std::shared_ptr<const map::Map> LoadTown(const std::string& name) {
  const bool shared = name != "Demo";
  if (shared && !std::filesystem::exists(kSharedTowns)) return nullptr;
  return map::Map::Load(
             ReadFile(shared ? kSharedTowns + name + ".xodr" : kDemoTown)
                 .value())
      .value();
}

std::vector<Snapshot> RecordDrive(const map::Map& map,
                                  const DriveOptions& options) {
  constexpr double kMovingMps = 1;
  constexpr double kMaxWaitS = 300;
  // In the order of traffic::LightColor.
  constexpr SignalState kStates[] = {SignalState::kRed, SignalState::kYellow,
                                     SignalState::kGreen};
  MapLanes lanes(map);
  const traffic::Network network = lanes.Network();
  traffic::Traffic traffic = traffic::Traffic::Create(network, lanes,
                                                      {.seed = options.seed,
                                                       .start = options.route,
                                                       .vehicles = 60,
                                                       .walkers = 40})
                                 .value();
  WorldState world;
  std::vector<Snapshot> snapshots;
  for (uint64_t frame = 0; std::ssize(snapshots) < options.ticks; ++frame) {
    const absl::Status status = traffic.Step(options.step_s);
    if (!status.ok()) throw std::runtime_error(status.ToString());
    Tick tick{.frame = frame, .time_s = frame * options.step_s};
    for (const traffic::RoadUser& user : traffic.Users())
      tick.actors.push_back(ToActor(user, map));
    const std::vector<traffic::LightColor> colors = traffic.LightColors();
    for (size_t i = 0; i < colors.size(); ++i) {
      tick.signals.push_back({std::stoi(network.lights[i].id),
                              kStates[static_cast<int>(colors[i])]});
    }
    world = Advance(world, tick, static_cast<int>(map.signals().size()))
                .value()
                .state;

    const ActorState& car = *FindActor(*world.snapshot, traffic::kEgoId);
    if (glm::distance(car.pose.position_m, car.previous_pose.position_m) >
        kMovingMps * options.step_s) {
      snapshots.push_back(*world.snapshot);
    } else if (tick.time_s >
               (snapshots.empty() ? 0 : snapshots.back().time_s) + kMaxWaitS) {
      throw std::runtime_error("the camera's car does not move on this map");
    }
  }
  return snapshots;
}

render::Camera MakeCamera(
    const std::vector<render::CameraAttribute>& attributes,
    render::Quality quality) {
  render::Camera camera = render::ConfigureCamera(attributes).value().camera;
  camera.quality = quality;
  return camera;
}

render::Camera Mounted(render::Camera camera, const Snapshot& snapshot,
                       double yaw_deg) {
  const double yaw_rad = DegToRad(yaw_deg);
  // Near the edge of the car, so that it hides little of the town.
  const Pose mount = ToPose(
      {.location_m = {1.9 * std::cos(yaw_rad), 0.8 * std::sin(yaw_rad), 1.7},
       .yaw_deg = yaw_deg});
  const ActorState& car = *FindActor(snapshot, traffic::kEgoId);
  camera.pose = car.pose * mount;
  camera.previous_pose = car.previous_pose * mount;
  return camera;
}

}  // namespace roadlens::bench
