#ifndef ROADLENS_CLIENT_CPP_TRAFFIC_TRAFFIC_H_
#define ROADLENS_CLIENT_CPP_TRAFFIC_TRAFFIC_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/traffic/driving.h"
#include "client/cpp/traffic/lanes.h"
#include "client/cpp/traffic/lights.h"
#include "client/cpp/traffic/route.h"

namespace roadlens::traffic {

inline constexpr int kMaxRoadUsers = 1000;  // Of each kind.
// The first vehicle: a car for a camera to ride on.
inline constexpr uint32_t kEgoId = 1;

struct TrafficOptions {
  uint64_t seed = 0;
  // The first vehicle starts at this spawn point, modulo their number, and the
  // others around it. Negative lets the seed pick one that leads to a light.
  int start = -1;
  int vehicles = 40;  // Upper limits: a small map holds fewer.
  int walkers = 40;
  bool head_lamps = false;
};

// A vehicle or a walker at one moment.
struct RoadUser {
  uint32_t id = 0;
  const char* blueprint = "";
  bool walker = false;
  Point position_m{0};  // On the lane.
  double pitch_deg = 0;
  double yaw_deg = 0;
  double roll_deg = 0;
  Point extent_m{0};         // Half sizes.
  uint32_t light_state = 0;  // CARLA's VehicleLightState.
  bool teleported = false;
};

// Lane-following vehicles that keep their distance, take turns at junctions and
// obey cycling lights, and walkers on the sidewalks. A vehicle that runs out of
// road starts again elsewhere. The same inputs give the same traffic.
class Traffic {
 public:
  // The traffic is already moving. `lanes` must outlive it. InvalidArgument if
  // an option is out of range or the map has nowhere to drive.
  static absl::StatusOr<Traffic> Create(const Network& network, Lanes& lanes,
                                        const TrafficOptions& options);

  // `step_s` is above 0 and at most 1.
  absl::Status Step(double step_s);

  std::vector<RoadUser> Users() const;
  // In the order of Network::lights.
  std::vector<LightColor> LightColors() const;

 private:
  struct Walker {
    uint32_t id = 0;
    bool child = false;
    double speed_mps = 0;
    double right_m = 0;  // Of the sidewalk's middle.
    Route route;
  };

  Traffic(const Network& network, Lanes& lanes, const TrafficOptions& options);

  absl::StatusOr<LanePoint> ChooseFirstStart(std::span<const LanePoint> spawns);
  absl::Status FindStarts(const Network& network);
  bool Spawn(Vehicle& vehicle, const LanePoint& start) const;
  void AddVehicles();
  absl::Status AddWalkers();
  void Restart(Vehicle& vehicle);
  absl::Status Advance(double step_s);
  absl::Status Extend();

  Lanes* lanes_;
  TrafficOptions options_;
  LightPlan lights_;
  Dice dice_;
  double time_s_ = 0;
  std::vector<LanePoint> starts_;  // Roughly by distance from the first.
  std::vector<Vehicle> vehicles_;
  std::vector<Walker> walkers_;
};

}  // namespace roadlens::traffic

#endif  // ROADLENS_CLIENT_CPP_TRAFFIC_TRAFFIC_H_
