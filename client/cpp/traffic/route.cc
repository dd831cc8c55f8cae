#include "client/cpp/traffic/route.h"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <numbers>

namespace roadlens::traffic {
namespace {

constexpr double kStepM = 1.5;
constexpr double kKeptBehindM = 15;
// A longer or shorter step crosses a fault in the map.
constexpr double kMinChordM = 1e-3;
constexpr double kMaxChordM = 4 * kStepM;

void Append(std::vector<LanePoint> branches, const RouteRules& rules,
            const LightPlan& lights, Dice& dice, Route& route) {
  const auto chord_m = [&](const LanePoint& point) {
    return glm::distance(point.position_m, route.nodes.back().point.position_m);
  };
  std::erase_if(branches, [&](const LanePoint& point) {
    return !rules.Allows(point) || chord_m(point) < kMinChordM ||
           chord_m(point) > kMaxChordM;
  });
  route.dead_end = branches.empty();
  if (route.dead_end) return;
  const LanePoint& next = branches[dice.Below(branches.size())];
  route.nodes.push_back(
      {next, route.end_m() + chord_m(next), lights.LightAt(next, kStepM)});
}

}  // namespace

size_t Route::NodeAfter(double at_m) const {
  if (nodes.size() == 1) return 0;
  return std::partition_point(
             nodes.begin() + 1, nodes.end() - 1,
             [&](const Node& node) { return node.at_m <= at_m; }) -
         nodes.begin();
}

Point Route::PositionAt(double at_m) const {
  const size_t after = NodeAfter(at_m);
  const Node& to = nodes[after];
  if (after == 0) {
    const double yaw_rad = to.point.yaw_deg * (std::numbers::pi / 180);
    return to.point.position_m +
           Point(std::cos(yaw_rad), std::sin(yaw_rad), 0) *
               (reversed ? to.at_m - at_m : at_m - to.at_m);
  }
  const Node& from = nodes[after - 1];
  return glm::mix(from.point.position_m, to.point.position_m,
                  (at_m - from.at_m) / (to.at_m - from.at_m));
}

Point Route::DirectionAt(double at_m, double reach_m) const {
  const Point chord_m = PositionAt(at_m + reach_m) - PositionAt(at_m - reach_m);
  return glm::length(chord_m) > 0 ? glm::normalize(chord_m) : Point(1, 0, 0);
}

void Route::ForgetBeyond(double at_m) {
  nodes.resize(NodeAfter(at_m) + 1);
  dead_end = false;
}

absl::Status ExtendRoutes(std::span<Route* const> routes,
                          const RouteRules& rules, const LightPlan& lights,
                          Lanes& lanes, Dice& dice) {
  for (Route* route : routes) {
    while (route->nodes.size() > 2 &&
           route->nodes[1].at_m < route->here_m - kKeptBehindM) {
      route->nodes.pop_front();
    }
  }
  for (const bool reversed : {false, true}) {
    std::vector<Route*> growing(routes.begin(), routes.end());
    while (true) {
      std::erase_if(growing, [&](const Route* route) {
        return route->reversed != reversed || route->dead_end ||
               route->end_m() >= route->here_m + rules.ahead_m;
      });
      if (growing.empty()) break;
      std::vector<LanePoint> ends;
      for (const Route* route : growing)
        ends.push_back(route->nodes.back().point);
      LaneAnswers next = lanes.Step(ends, reversed ? -kStepM : kStepM);
      if (!next.ok()) return next.status();
      for (size_t i = 0; i < growing.size(); ++i) {
        Append(std::move((*next)[i]), rules, lights, dice, *growing[i]);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace roadlens::traffic
