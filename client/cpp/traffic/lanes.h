#ifndef ROADLENS_CLIENT_CPP_TRAFFIC_LANES_H_
#define ROADLENS_CLIENT_CPP_TRAFFIC_LANES_H_

// What the traffic needs to know about a map, in the frame of the wire.

#include <compare>
#include <cstdint>
#include <glm/geometric.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace roadlens::traffic {

using Point = glm::dvec3;

// Masks of CARLA's LaneType bits.
inline constexpr uint32_t kSidewalk = 1 << 5;
// Driving, bidirectional, entry, exit and the two ramps.
inline constexpr uint32_t kRoadway = 1 << 1 | 1 << 9 | 15 << 17;

struct LaneId {
  std::string road;
  int section = 0;
  int lane = 0;

  auto operator<=>(const LaneId&) const = default;
};

// A place on a lane's centre.
struct LanePoint {
  LaneId lane;
  double s_m = 0;
  Point position_m{0};
  double yaw_deg = 0;  // Along the lane's traffic.
  double roll_deg = 0;
  double width_m = 0;
  uint32_t type = 0;
  bool in_junction = false;
};

// For each question of a batch, its answers.
using LaneAnswers = absl::StatusOr<std::vector<std::vector<LanePoint>>>;

// Batched lane queries, by a server or in process.
class Lanes {
 public:
  virtual ~Lanes() = default;

  // The nearest place on a lane of one of `types`, if there is any.
  virtual LaneAnswers Nearest(std::span<const Point> points_m,
                              uint32_t types) = 0;
  // The places `distance_m` along the traffic, or against it if that is
  // negative: one for each branch.
  virtual LaneAnswers Step(std::span<const LanePoint> from,
                           double distance_m) = 0;
};

// A traffic light for vehicles.
struct Light {
  struct Stop {
    LaneId lane;
    double s_m = 0;
  };

  std::string id;
  std::string controller;  // Empty if it has none.
  std::string junction;    // Its controller's; may be empty.
  std::vector<Stop> stops;
};

struct Network {
  std::vector<Point> spawn_points_m;
  std::vector<Light> lights;
};

}  // namespace roadlens::traffic

#endif  // ROADLENS_CLIENT_CPP_TRAFFIC_LANES_H_
