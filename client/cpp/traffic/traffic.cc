#include "client/cpp/traffic/traffic.h"

#include <algorithm>
#include <cmath>
#include <glm/trigonometric.hpp>
#include <map>

#include "absl/strings/str_format.h"

namespace roadlens::traffic {
namespace {

constexpr RouteRules kVehicleRules{kRoadway, /*min_width_m=*/2,
                                   /*ahead_m=*/130};
constexpr RouteRules kWalkerRules{kSidewalk, /*min_width_m=*/0.8,
                                  /*ahead_m=*/4};
constexpr double kStartSpacingM = 18;
constexpr double kMaxStepS = 0.1;
constexpr double kWarmUpS = 4;
// A vehicle that has waited this long tries other turns, which frees gridlocks.
constexpr double kReconsiderS = 20;
constexpr double kPatienceS = 120;  // A vehicle stuck for longer starts again.

// The bits of CARLA's VehicleLightState.
constexpr uint32_t kHeadLamps = 1 | 2;
constexpr uint32_t kBrake = 8;
constexpr uint32_t kRightBlinker = 16;
constexpr uint32_t kLeftBlinker = 32;

struct Model {
  const char* blueprint;
  Point size_m;  // Without the mirrors, which CARLA's boxes include.
  double cruise_mps;
};

// Vehicles are drawn from this list evenly. The cars come first.
constexpr size_t kCarModels = 12;
constexpr Model kModels[] = {
    {"vehicle.lincoln.mkz_2020", {4.9, 1.85, 1.48}, 12},
    {"vehicle.tesla.model3", {4.7, 1.85, 1.44}, 12},
    {"vehicle.mercedes.coupe_2020", {4.65, 1.8, 1.42}, 12},
    {"vehicle.dodge.charger_2020", {5, 1.9, 1.5}, 12},
    {"vehicle.audi.tt", {4.2, 1.83, 1.36}, 12},
    {"vehicle.audi.a2", {3.8, 1.7, 1.55}, 11},
    {"vehicle.seat.leon", {4.2, 1.8, 1.46}, 12},
    {"vehicle.nissan.micra", {3.7, 1.68, 1.5}, 11},
    {"vehicle.toyota.prius", {4.5, 1.76, 1.5}, 11},
    {"vehicle.audi.etron", {4.85, 1.93, 1.65}, 12},
    {"vehicle.nissan.patrol", {4.6, 1.93, 1.85}, 11},
    {"vehicle.jeep.wrangler_rubicon", {4.2, 1.88, 1.85}, 11},
    {"vehicle.mercedes.sprinter", {5.9, 2, 2.55}, 11},
    {"vehicle.volkswagen.t2_2021", {4.45, 1.78, 2}, 10},
    {"vehicle.carlamotors.european_hgv", {7.9, 2.5, 3.45}, 9},
    {"vehicle.mitsubishi.fusorosa", {10.3, 2.5, 3.2}, 9},
    {"vehicle.yamaha.yzf", {2.15, 0.8, 1.53}, 12},
    {"vehicle.diamondback.century", {1.7, 0.6, 1.7}, 6.5},
};

absl::Status CheckCount(const char* name, int count, int low) {
  if (count >= low && count <= kMaxRoadUsers) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s is %d; expected %d to %d", name, count, low, kMaxRoadUsers));
}

std::vector<LanePoint> FirstAllowed(
    const std::vector<std::vector<LanePoint>>& answers,
    const RouteRules& rules) {
  std::vector<LanePoint> points;
  for (const std::vector<LanePoint>& answer : answers) {
    if (!answer.empty() && rules.Allows(answer[0])) points.push_back(answer[0]);
  }
  return points;
}

double YawDeg(const Point& direction) {
  return glm::degrees(std::atan2(direction.y, direction.x));
}

uint32_t LightState(const Vehicle& vehicle, bool head_lamps) {
  constexpr double kTurnDeg = 25;
  const double turn_deg = ComingTurnDeg(vehicle);
  const bool braking =
      vehicle.acceleration_mps2 < -0.5 ||
      (vehicle.stopped_s > 0 && vehicle.acceleration_mps2 < 0.5);
  return (head_lamps ? kHeadLamps : 0) | (braking ? kBrake : 0) |
         (turn_deg > kTurnDeg ? kRightBlinker : 0) |
         (turn_deg < -kTurnDeg ? kLeftBlinker : 0);
}

}  // namespace

Traffic::Traffic(const Network& network, Lanes& lanes,
                 const TrafficOptions& options)
    : lanes_(&lanes),
      options_(options),
      lights_(network.lights),
      dice_(options.seed) {}

absl::StatusOr<Traffic> Traffic::Create(const Network& network, Lanes& lanes,
                                        const TrafficOptions& options) {
  absl::Status status = CheckCount("vehicles", options.vehicles, 1);
  status.Update(CheckCount("walkers", options.walkers, 0));
  Traffic traffic(network, lanes, options);
  if (status.ok()) status = traffic.FindStarts(network);
  if (status.ok()) traffic.AddVehicles();
  if (status.ok()) status = traffic.AddWalkers();
  if (status.ok()) status = traffic.Extend();
  while (status.ok() && traffic.time_s_ < kWarmUpS) status = traffic.Step(1);
  if (!status.ok()) return status;
  return traffic;
}

absl::StatusOr<LanePoint> Traffic::ChooseFirstStart(
    std::span<const LanePoint> spawns) {
  if (options_.start >= 0) return spawns[options_.start % spawns.size()];
  // The street that leads to a light has the most to see.
  constexpr double kAheadM = 80;
  constexpr double kReachM = 20;
  const LaneAnswers ahead = lanes_->Step(spawns, kAheadM);
  if (!ahead.ok()) return ahead.status();
  const LaneAnswers street = lanes_->Step(spawns, kAheadM - kReachM);
  if (!street.ok()) return street.status();
  std::vector<LanePoint> before_lights;
  for (size_t i = 0; i < spawns.size(); ++i) {
    const bool unbranched =
        (*street)[i].size() == 1 && !(*street)[i][0].in_junction;
    if (unbranched &&
        std::ranges::any_of((*ahead)[i], [&](const LanePoint& point) {
          return lights_.LightAt(point, kReachM) != LightPlan::kNone;
        })) {
      before_lights.push_back(spawns[i]);
    }
  }
  if (!before_lights.empty()) spawns = before_lights;
  return spawns[dice_.Below(spawns.size())];
}

absl::Status Traffic::FindStarts(const Network& network) {
  const LaneAnswers nearest = lanes_->Nearest(network.spawn_points_m, kRoadway);
  if (!nearest.ok()) return nearest.status();
  const std::vector<LanePoint> spawns = FirstAllowed(*nearest, kVehicleRules);
  if (spawns.empty()) {
    return absl::InvalidArgumentError("the map has no lane to drive on");
  }
  const absl::StatusOr<LanePoint> chosen = ChooseFirstStart(spawns);
  if (!chosen.ok()) return chosen.status();
  const LanePoint& first = *chosen;

  // Fills the gaps between spawn points, except just before junctions.
  constexpr int kRounds = 4;
  std::vector<LanePoint> places = spawns;
  std::multimap<double, LanePoint> ranked = {{-1, first}};
  for (int round = 0; round < kRounds && !places.empty(); ++round) {
    const LaneAnswers next = lanes_->Step(places, kStartSpacingM);
    if (!next.ok()) return next.status();
    for (size_t i = 0; i < places.size(); ++i) {
      const std::vector<LanePoint>& ahead = (*next)[i];
      if (places[i].in_junction || ahead.empty() || ahead[0].in_junction)
        continue;
      // The noise leaves gaps, so that the traffic does not start as a jam.
      const double distance_m =
          glm::distance(places[i].position_m, first.position_m);
      ranked.emplace(distance_m + dice_.Uniform(0, 400), places[i]);
    }
    places = FirstAllowed(*next, kVehicleRules);
  }
  for (const auto& [rank, place] : ranked) starts_.push_back(place);
  return absl::OkStatus();
}

bool Traffic::Spawn(Vehicle& vehicle, const LanePoint& start) const {
  for (const Vehicle& other : vehicles_) {
    const Point offset_m = start.position_m - other.position_m;
    const double along_m = glm::dot(offset_m, other.direction);
    const double across_m = glm::length(offset_m - along_m * other.direction);
    const double reach_m =
        (vehicle.size_m.x + other.size_m.x) / 2 + 6 + 2 * other.speed_mps;
    if (&other != &vehicle && std::abs(along_m) < reach_m && across_m < 2.8) {
      return false;
    }
  }
  vehicle = {.id = vehicle.id,
             .blueprint = vehicle.blueprint,
             .size_m = vehicle.size_m,
             .cruise_mps = vehicle.cruise_mps,
             .route = {.nodes = {{start}}},
             .teleported = true};
  vehicle.Place();
  return true;
}

void Traffic::AddVehicles() {
  for (const LanePoint& start : starts_) {
    if (std::ssize(vehicles_) == options_.vehicles) return;
    // A bus or a truck next to the camera's car would fill its pictures.
    const bool near =
        glm::distance(start.position_m, starts_[0].position_m) < 50;
    const Model& model =
        kModels[vehicles_.empty()
                    ? 0
                    : dice_.Below(near ? kCarModels : std::size(kModels))];
    Vehicle vehicle{.id = kEgoId + static_cast<uint32_t>(vehicles_.size()),
                    .blueprint = model.blueprint,
                    .size_m = model.size_m,
                    .cruise_mps = model.cruise_mps * dice_.Uniform(0.9, 1.1)};
    if (Spawn(vehicle, start)) vehicles_.push_back(std::move(vehicle));
  }
}

absl::Status Traffic::AddWalkers() {
  // Each starts on the sidewalk nearest to some point near the vehicles.
  constexpr double kScatterM = 12;
  std::vector<Point> points_m;
  for (int i = 0; i < options_.walkers; ++i) {
    const size_t start = dice_.Below(std::min<size_t>(starts_.size(), i + 1));
    points_m.push_back(starts_[start].position_m +
                       Point{dice_.Uniform(-kScatterM, kScatterM),
                             dice_.Uniform(-kScatterM, kScatterM), 0});
  }
  const LaneAnswers nearest = lanes_->Nearest(points_m, kSidewalk);
  if (!nearest.ok()) return nearest.status();
  for (const LanePoint& start : FirstAllowed(*nearest, kWalkerRules)) {
    walkers_.push_back(
        {.id = kEgoId + kMaxRoadUsers + static_cast<uint32_t>(walkers_.size()),
         .child = dice_.Below(8) == 0,
         .speed_mps = dice_.Uniform(1, 1.7),
         .right_m = dice_.Uniform(0.05, 0.22) * std::min(start.width_m, 3.0),
         .route = {.nodes = {{start}}, .reversed = dice_.Below(2) == 0}});
  }
  return absl::OkStatus();
}

void Traffic::Restart(Vehicle& vehicle) {
  // If the place is taken, it tries another at the next step.
  Spawn(vehicle, starts_[dice_.Below(starts_.size())]);
}

absl::Status Traffic::Extend() {
  std::vector<Route*> routes;
  for (Vehicle& vehicle : vehicles_) routes.push_back(&vehicle.route);
  const absl::Status status =
      ExtendRoutes(routes, kVehicleRules, lights_, *lanes_, dice_);
  if (!status.ok()) return status;
  routes.clear();
  for (Walker& walker : walkers_) routes.push_back(&walker.route);
  return ExtendRoutes(routes, kWalkerRules, lights_, *lanes_, dice_);
}

absl::Status Traffic::Advance(double step_s) {
  Drive(vehicles_, lights_, time_s_, step_s);
  time_s_ += step_s;
  for (Vehicle& vehicle : vehicles_) {
    if (vehicle.route.here_m >= vehicle.route.end_m() ||
        vehicle.stopped_s > kPatienceS) {
      Restart(vehicle);
    } else if (vehicle.stopped_s > kReconsiderS &&
               dice_.Uniform(0, kReconsiderS / 4) < step_s) {
      vehicle.route.ForgetBeyond(
          std::max(vehicle.cleared_m, vehicle.front_m()));
    }
  }
  for (Walker& walker : walkers_) {
    Route& route = walker.route;
    route.here_m += walker.speed_mps * step_s;
    if (route.here_m >= route.end_m()) {
      route = {.nodes = {{route.nodes.back().point}},
               .reversed = !route.reversed};
      walker.right_m = -walker.right_m;  // It turns on the spot.
    }
  }
  return Extend();
}

absl::Status Traffic::Step(double step_s) {
  if (!(step_s > 0 && step_s <= 1)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "step_s is %g; expected a number above 0 and at most 1", step_s));
  }
  for (Vehicle& vehicle : vehicles_) vehicle.teleported = false;
  const int parts = static_cast<int>(std::ceil(step_s / kMaxStepS));
  absl::Status status;
  for (int part = 0; part < parts && status.ok(); ++part) {
    status = Advance(step_s / parts);
  }
  return status;
}

std::vector<RoadUser> Traffic::Users() const {
  std::vector<RoadUser> users;
  for (const Vehicle& vehicle : vehicles_) {
    const Route& route = vehicle.route;
    users.push_back(
        {.id = vehicle.id,
         .blueprint = vehicle.blueprint,
         .position_m = vehicle.position_m,
         .pitch_deg = glm::degrees(
             std::asin(std::clamp(vehicle.direction.z, -1.0, 1.0))),
         .yaw_deg = YawDeg(vehicle.direction),
         .roll_deg = route.nodes[route.NodeAfter(route.here_m)].point.roll_deg,
         .extent_m = vehicle.size_m / 2.0,
         .light_state = LightState(vehicle, options_.head_lamps),
         .teleported = vehicle.teleported});
  }
  for (const Walker& walker : walkers_) {
    const Route& route = walker.route;
    const Point direction = route.DirectionAt(route.here_m, 1);
    users.push_back(
        {.id = walker.id,
         .blueprint =
             walker.child ? "walker.pedestrian.0012" : "walker.pedestrian.0001",
         .walker = true,
         .position_m = route.PositionAt(route.here_m) +
                       walker.right_m * Point(-direction.y, direction.x, 0),
         .yaw_deg = YawDeg(direction),
         .extent_m = {0.19, 0.19,
                      walker.child ? 0.65 : 0.82 + 0.02 * (walker.id % 7)}});
  }
  return users;
}

std::vector<LightColor> Traffic::LightColors() const {
  std::vector<LightColor> colors;
  for (int light = 0; light < lights_.size(); ++light) {
    colors.push_back(lights_.Color(light, time_s_));
  }
  return colors;
}

}  // namespace roadlens::traffic
