#ifndef ROADLENS_CLIENT_CPP_TRAFFIC_LIGHTS_H_
#define ROADLENS_CLIENT_CPP_TRAFFIC_LIGHTS_H_

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "client/cpp/traffic/lanes.h"

namespace roadlens::traffic {

enum class LightColor : uint8_t { kRed, kYellow, kGreen };

// Gives each junction's controllers green in turn. Lights are known by their
// index in the constructor's list.
class LightPlan {
 public:
  static constexpr int kNone = -1;

  explicit LightPlan(std::span<const Light> lights);

  int size() const { return static_cast<int>(timings_.size()); }
  LightColor Color(int light, double time_s) const;
  // A light that governs the lane of `point` within `reach_m` of it, or kNone.
  int LightAt(const LanePoint& point, double reach_m) const;

 private:
  struct Timing {
    int turn = 0;
    int turns = 0;
    double offset_s = 0;
  };
  struct Stop {
    double s_m;
    int light;
  };

  std::vector<Timing> timings_;
  std::map<LaneId, std::vector<Stop>> stops_;
};

}  // namespace roadlens::traffic

#endif  // ROADLENS_CLIENT_CPP_TRAFFIC_LIGHTS_H_
