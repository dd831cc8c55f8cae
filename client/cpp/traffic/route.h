#ifndef ROADLENS_CLIENT_CPP_TRAFFIC_ROUTE_H_
#define ROADLENS_CLIENT_CPP_TRAFFIC_ROUTE_H_

#include <deque>
#include <random>
#include <span>

#include "client/cpp/traffic/lanes.h"
#include "client/cpp/traffic/lights.h"

namespace roadlens::traffic {

// Seeded choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  size_t Below(size_t count) { return engine_() % count; }
  double Uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

 private:
  std::mt19937_64 engine_;
};

// The stretch of lane centres around one road user, as a polyline that grows in
// front and is dropped behind. Places on it are distances from its first start.
struct Route {
  struct Node {
    LanePoint point;
    double at_m = 0;
    int light = LightPlan::kNone;
  };

  // The first node past `at_m`, but never the first or beyond the last.
  size_t NodeAfter(double at_m) const;
  // Past either end, the nearest segment is continued.
  Point PositionAt(double at_m) const;
  // The unit vector from `reach_m` behind `at_m` to as far ahead of it.
  Point DirectionAt(double at_m, double reach_m) const;
  // Leaves the choices past `at_m` to be made again.
  void ForgetBeyond(double at_m);
  double end_m() const { return nodes.back().at_m; }

  std::deque<Node> nodes;  // Never empty.
  double here_m = 0;       // Where its user is.
  bool reversed = false;   // It runs against the lanes' traffic.
  bool dead_end = false;
};

struct RouteRules {
  uint32_t lane_types = 0;
  double min_width_m = 0;
  double ahead_m = 0;  // How far a route is known.

  bool Allows(const LanePoint& point) const {
    return (point.type & lane_types) != 0 && point.width_m >= min_width_m;
  }
};

// Grows all `routes` at once, choosing among branches with `dice`.
absl::Status ExtendRoutes(std::span<Route* const> routes,
                          const RouteRules& rules, const LightPlan& lights,
                          Lanes& lanes, Dice& dice);

}  // namespace roadlens::traffic

#endif  // ROADLENS_CLIENT_CPP_TRAFFIC_ROUTE_H_
