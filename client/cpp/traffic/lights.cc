#include "client/cpp/traffic/lights.h"

#include <algorithm>
#include <cmath>

namespace roadlens::traffic {
namespace {

constexpr double kGreenS = 8;
constexpr double kYellowS = 2.5;
constexpr double kAllRedS = 1.5;
constexpr double kTurnS = kGreenS + kYellowS + kAllRedS;

// Numbers names in the order they are first seen.
int NumberOf(const std::string& name, std::map<std::string, int>& numbers) {
  return numbers.try_emplace(name, numbers.size()).first->second;
}

}  // namespace

LightPlan::LightPlan(std::span<const Light> lights) {
  std::map<std::string, int> groups;
  std::vector<std::map<std::string, int>> turns(lights.size());
  std::vector<int> group_of;
  for (const Light& light : lights) {
    const std::string controller = light.controller.empty()
                                       ? "light " + light.id
                                       : "controller " + light.controller;
    const int group = NumberOf(
        light.junction.empty() ? controller : "junction " + light.junction,
        groups);
    for (const Light::Stop& stop : light.stops) {
      stops_[stop.lane].push_back({stop.s_m, size()});
    }
    group_of.push_back(group);
    // The offset keeps a town's junctions from switching all at once.
    timings_.push_back(
        {.turn = NumberOf(controller, turns[group]), .offset_s = 7.0 * group});
  }
  for (int light = 0; light < size(); ++light) {
    timings_[light].turns =
        std::max(2, static_cast<int>(turns[group_of[light]].size()));
  }
}

LightColor LightPlan::Color(int light, double time_s) const {
  const Timing& timing = timings_[light];
  const double into_turn_s = std::fmod(
      time_s + timing.offset_s + (timing.turns - timing.turn) * kTurnS,
      timing.turns * kTurnS);
  if (into_turn_s < kGreenS) return LightColor::kGreen;
  return into_turn_s < kGreenS + kYellowS ? LightColor::kYellow
                                          : LightColor::kRed;
}

int LightPlan::LightAt(const LanePoint& point, double reach_m) const {
  const auto found = stops_.find(point.lane);
  if (found == stops_.end()) return kNone;
  for (const Stop& stop : found->second) {
    if (std::abs(stop.s_m - point.s_m) <= reach_m) return stop.light;
  }
  return kNone;
}

}  // namespace roadlens::traffic
