#include "client/cpp/traffic/driving.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace roadlens::traffic {
namespace {

constexpr double kAccelerationMps2 = 2;
constexpr double kBrakingMps2 = 2.5;
constexpr double kHardBrakingMps2 = 4.5;
constexpr double kMaxBrakingMps2 = 9;
constexpr double kCorneringMps2 = 2.5;
constexpr double kHeadwayS = 1.2;
constexpr double kRestingGapM = 2.5;
constexpr double kSightM = 55;
constexpr double kStoppedMps = 0.2;
// Routes nearer than this cross, unless they are a storey apart.
constexpr double kClearanceM = 3.1;
constexpr double kStoreyM = 3;

// The nearest vehicle on a route.
struct Leader {
  const Vehicle* vehicle = nullptr;
  double gap_m = kSightM;
};

// In plan, from `point_m` to the outline of `vehicle`.
double DistanceToBodyM(const Point& point_m, const Vehicle& vehicle) {
  const Point offset_m = point_m - vehicle.position_m;
  if (std::abs(offset_m.z) > kStoreyM) return kSightM;
  const Point& forward = vehicle.direction;
  const double along_m = offset_m.x * forward.x + offset_m.y * forward.y;
  const double across_m = offset_m.y * forward.x - offset_m.x * forward.y;
  return glm::length(
      glm::dvec2(std::max(std::abs(along_m) - vehicle.size_m.x / 2, 0.0),
                 std::max(std::abs(across_m) - vehicle.size_m.y / 2, 0.0)));
}

Leader FindLeader(const Vehicle& self, std::span<const Vehicle> vehicles) {
  constexpr double kTouchM = 0.05;
  const double half_width_m = self.size_m.y / 2;
  Leader leader;
  for (const Vehicle& other : vehicles) {
    const Point offset_m = other.position_m - self.position_m;
    if (&other == &self || glm::dot(offset_m, self.direction) <= 0) continue;
    // Advancing by the free distance cannot step over the other's body.
    double ahead_m = std::max(0.0, glm::length(offset_m) - self.size_m.x -
                                       other.size_m.x - half_width_m);
    while (ahead_m < leader.gap_m) {
      const Point point_m = self.route.PositionAt(self.front_m() + ahead_m);
      const double free_m = DistanceToBodyM(point_m, other) - half_width_m;
      if (free_m < kTouchM) leader = {&other, ahead_m};
      ahead_m += std::max(free_m, kTouchM);
    }
  }
  return leader;
}

std::optional<Crossing> NextCrossing(const Vehicle& vehicle) {
  constexpr double kBeforeLightM = 1.5;
  constexpr double kBeforeJunctionM = 6;  // Leaves room for a crosswalk.
  constexpr double kLightToJunctionM = 12;
  std::optional<Crossing> crossing;
  bool entered = false;
  for (const Route::Node& node : vehicle.route.nodes) {
    if (node.at_m <= vehicle.cleared_m) continue;
    const bool inside = node.point.in_junction;
    if (!inside && crossing &&
        (entered || node.at_m > crossing->exit_m + kLightToJunctionM)) {
      break;
    }
    if (!inside && node.light == LightPlan::kNone) continue;
    if (!crossing) crossing = {.hold_m = node.at_m - kBeforeLightM};
    if (inside) {
      crossing->hold_m =
          std::min(crossing->hold_m, node.at_m - kBeforeJunctionM);
    }
    if (crossing->light == LightPlan::kNone) crossing->light = node.light;
    crossing->exit_m = node.at_m;
    entered = entered || inside;
  }
  return crossing;
}

// The part of a vehicle's route that others must keep off.
struct Claim {
  const Vehicle* vehicle;
  std::vector<const LanePoint*> points;
};

Claim ClaimBetween(const Vehicle& vehicle, double start_m, double end_m) {
  Claim claim{&vehicle};
  for (const Route::Node& node : vehicle.route.nodes) {
    if (node.point.in_junction && node.at_m > start_m && node.at_m <= end_m) {
      claim.points.push_back(&node.point);
    }
  }
  return claim;
}

bool Conflict(const Claim& mine, const Claim& theirs) {
  if (mine.vehicle == theirs.vehicle) return false;
  // Long vehicles cut corners and swing out, unless they run side by side.
  const double length_m =
      std::max(mine.vehicle->size_m.x, theirs.vehicle->size_m.x);
  const double swept_m = kClearanceM + 0.3 * std::max(0.0, length_m - 6);
  for (const LanePoint* a : mine.points) {
    for (const LanePoint* b : theirs.points) {
      const Point offset_m = a->position_m - b->position_m;
      const double apart_m = glm::length(glm::dvec2(offset_m));
      if (apart_m >= swept_m || std::abs(offset_m.z) >= kStoreyM) continue;
      if (apart_m < kClearanceM ||
          std::abs(std::remainder(a->yaw_deg - b->yaw_deg, 180)) > 5) {
        return true;
      }
    }
  }
  return false;
}

// Whether it would be left standing in the junction.
bool ExitIsBlocked(const Vehicle& self, const Crossing& crossing,
                   std::span<const Vehicle> vehicles) {
  const Point middle_m =
      self.route.PositionAt(crossing.exit_m + self.size_m.x / 2 + 1);
  const Point front_m =
      self.route.PositionAt(crossing.exit_m + self.size_m.x + kRestingGapM);
  return std::ranges::any_of(vehicles, [&](const Vehicle& other) {
    return &other != &self && other.speed_mps < kStoppedMps &&
           std::min(DistanceToBodyM(middle_m, other),
                    DistanceToBodyM(front_m, other)) < 1;
  });
}

double StoppingDistanceM(const Vehicle& vehicle, double braking_mps2) {
  return vehicle.speed_mps * vehicle.speed_mps / (2 * braking_mps2);
}

// Decides who may enter crossings during one step.
class Junctions {
 public:
  Junctions(std::span<Vehicle> vehicles, const LightPlan& lights, double time_s)
      : vehicles_(vehicles), lights_(lights), time_s_(time_s) {
    for (Vehicle& vehicle : vehicles) {
      ReviewPending(vehicle);
      claims_.push_back(
          ClaimBetween(vehicle, vehicle.rear_m() - 1, vehicle.cleared_m));
    }
  }

  // Returns the distance to the hold at which `vehicle` must stop, if any.
  // Those who ask first have the right of way.
  std::optional<double> Ask(Vehicle& vehicle, std::span<const Leader> leaders) {
    const std::optional<Crossing> crossing = NextCrossing(vehicle);
    if (!crossing) return std::nullopt;
    const double distance_m = crossing->hold_m - vehicle.front_m();
    const Leader& leader = LeaderOf(vehicle, leaders);
    const bool queued = leader.vehicle != nullptr &&
                        leader.gap_m < distance_m && !leader.vehicle->pending;
    const bool near = distance_m < StoppingDistanceM(vehicle, kBrakingMps2) +
                                       2 * vehicle.speed_mps + kRestingGapM;
    if (!near || queued || vehicle.pending || !IsGreen(*crossing) ||
        ExitIsBlocked(vehicle, *crossing, vehicles_)) {
      return distance_m;
    }
    const Claim mine =
        ClaimBetween(vehicle, vehicle.cleared_m, crossing->exit_m);
    const bool taken = std::ranges::any_of(claims_, [&](const Claim& theirs) {
      return Conflict(mine, theirs) &&
             !InFile(vehicle, *theirs.vehicle, leaders);
    });
    claims_.push_back(mine);
    if (taken) return distance_m;
    vehicle.cleared_m = crossing->exit_m;
    vehicle.pending = crossing;
    return std::nullopt;
  }

 private:
  bool IsGreen(const Crossing& crossing) const {
    return crossing.light == LightPlan::kNone ||
           lights_.Color(crossing.light, time_s_) == LightColor::kGreen;
  }

  // A light that changes takes back its leave from those who can still stop.
  void ReviewPending(Vehicle& vehicle) const {
    if (!vehicle.pending) return;
    const double distance_m = vehicle.pending->hold_m - vehicle.front_m();
    if (distance_m < 0) {
      vehicle.pending.reset();
    } else if (!IsGreen(*vehicle.pending) &&
               distance_m > StoppingDistanceM(vehicle, kHardBrakingMps2)) {
      vehicle.cleared_m = vehicle.pending->hold_m;
      vehicle.pending.reset();
    }
  }

  const Leader& LeaderOf(const Vehicle& vehicle,
                         std::span<const Leader> leaders) const {
    return leaders[&vehicle - vehicles_.data()];
  }

  // Whether `other` is among those whom `vehicle` follows anyway.
  bool InFile(const Vehicle& vehicle, const Vehicle& other,
              std::span<const Leader> leaders) const {
    constexpr int kMaxFile = 6;
    const Vehicle* follower = &vehicle;
    for (int i = 0; i < kMaxFile; ++i) {
      const Vehicle* ahead = LeaderOf(*follower, leaders).vehicle;
      if (ahead == nullptr ||
          glm::dot(ahead->direction, follower->direction) < 0.5)
        break;
      if (ahead == &other) return true;
      follower = ahead;
    }
    return false;
  }

  std::span<const Vehicle> vehicles_;
  const LightPlan& lights_;
  double time_s_;
  std::vector<Claim> claims_;
};

// The highest speed from which every bend in sight can be taken in comfort.
double DesiredSpeedMps(const Vehicle& vehicle) {
  constexpr double kSpanM = 4;
  constexpr double kCrawlMps = 2;
  double speed2 = vehicle.cruise_mps * vehicle.cruise_mps;
  Point before = vehicle.direction;
  for (double ahead_m = 0; ahead_m < kSightM; ahead_m += kSpanM) {
    const Point after = vehicle.route.DirectionAt(
        vehicle.route.here_m + ahead_m + kSpanM, kSpanM / 2);
    const double radius_m =
        kSpanM / std::max(glm::distance(before, after), 1e-6);
    speed2 =
        std::min(speed2, kCorneringMps2 * radius_m + kBrakingMps2 * ahead_m);
    before = after;
  }
  return std::max(std::sqrt(speed2), kCrawlMps);
}

// The braking term of the intelligent driver model (Treiber, Hennecke and
// Helbing, 2000), as a share of the acceleration.
double Crowding(double speed_mps, double gap_m, double leader_mps) {
  const double closing_m = speed_mps * (speed_mps - leader_mps) /
                           (2 * std::sqrt(kAccelerationMps2 * kBrakingMps2));
  const double wanted_m =
      kRestingGapM + std::max(0.0, speed_mps * kHeadwayS + closing_m);
  return std::pow(wanted_m / std::max(gap_m, 0.01), 2);
}

double AccelerationMps2(const Vehicle& vehicle, const Leader& leader,
                        std::optional<double> hold_distance_m) {
  const double speed_mps = vehicle.speed_mps;
  double crowding = 0;
  if (leader.vehicle != nullptr) {
    const double along = glm::dot(leader.vehicle->direction, vehicle.direction);
    crowding = Crowding(speed_mps, leader.gap_m,
                        leader.vehicle->speed_mps * std::max(along, 0.0));
  }
  if (hold_distance_m && *hold_distance_m < kSightM) {
    // Stops just short of the hold.
    crowding =
        std::max(crowding,
                 Crowding(speed_mps, *hold_distance_m + kRestingGapM - 0.5, 0));
  }
  const double haste = std::pow(speed_mps / DesiredSpeedMps(vehicle), 4);
  return std::max(kAccelerationMps2 * (1 - haste - crowding), -kMaxBrakingMps2);
}

}  // namespace

void Vehicle::Place() {
  // Both axles are on the route.
  const double axle_m = std::max(0.3 * size_m.x, 1.0);
  position_m = (route.PositionAt(route.here_m - axle_m) +
                route.PositionAt(route.here_m + axle_m)) /
               2.0;
  direction = route.DirectionAt(route.here_m, axle_m);
}

void Drive(std::span<Vehicle> vehicles, const LightPlan& lights, double time_s,
           double step_s) {
  std::vector<Leader> leaders;
  for (const Vehicle& vehicle : vehicles)
    leaders.push_back(FindLeader(vehicle, vehicles));
  std::vector<size_t> longest_wait_first(vehicles.size());
  std::iota(longest_wait_first.begin(), longest_wait_first.end(), 0);
  std::ranges::stable_sort(longest_wait_first, {},
                           [&](size_t i) { return -vehicles[i].stopped_s; });

  Junctions junctions(vehicles, lights, time_s);
  for (const size_t i : longest_wait_first) {
    vehicles[i].acceleration_mps2 = AccelerationMps2(
        vehicles[i], leaders[i], junctions.Ask(vehicles[i], leaders));
  }
  for (Vehicle& vehicle : vehicles) {
    vehicle.speed_mps =
        std::max(0.0, vehicle.speed_mps + vehicle.acceleration_mps2 * step_s);
    vehicle.stopped_s =
        vehicle.speed_mps < kStoppedMps ? vehicle.stopped_s + step_s : 0;
    vehicle.route.here_m =
        std::min(vehicle.route.here_m + vehicle.speed_mps * step_s,
                 vehicle.route.end_m());
    vehicle.Place();
  }
}

double ComingTurnDeg(const Vehicle& vehicle) {
  constexpr double kWarningM = 25;
  const std::deque<Route::Node>& nodes = vehicle.route.nodes;
  const auto inside = [](const Route::Node& node) {
    return node.point.in_junction;
  };
  const auto here =
      nodes.begin() + vehicle.route.NodeAfter(vehicle.route.here_m);
  const auto entry = std::find_if(here, nodes.end(), inside);
  if (entry == nodes.end() || entry->at_m > vehicle.front_m() + kWarningM)
    return 0;
  const auto last = std::find_if_not(entry, nodes.end(), inside) - 1;
  return std::remainder(last->point.yaw_deg - entry->point.yaw_deg, 360);
}

}  // namespace roadlens::traffic
