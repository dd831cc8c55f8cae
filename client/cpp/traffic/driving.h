#ifndef ROADLENS_CLIENT_CPP_TRAFFIC_DRIVING_H_
#define ROADLENS_CLIENT_CPP_TRAFFIC_DRIVING_H_

// How vehicles choose their speed.

#include <cstdint>
#include <optional>
#include <span>

#include "client/cpp/traffic/lights.h"
#include "client/cpp/traffic/route.h"

namespace roadlens::traffic {

// A stretch of a route that needs leave to enter: a junction, a light, or both.
struct Crossing {
  double hold_m = 0;  // Where the front bumper waits.
  double exit_m = 0;
  int light = LightPlan::kNone;
};

struct Vehicle {
  double front_m() const { return route.here_m + size_m.x / 2; }
  double rear_m() const { return route.here_m - size_m.x / 2; }
  // Sets `position_m` and `direction` from the route.
  void Place();

  uint32_t id = 0;
  const char* blueprint = "";
  Point size_m{0};
  double cruise_mps = 0;

  Route route;
  Point position_m{0};
  Point direction{1, 0, 0};
  double speed_mps = 0;
  double acceleration_mps2 = 0;
  double stopped_s = 0;
  bool teleported = false;

  // It has leave for every crossing up to here.
  double cleared_m = 0;
  // The last of those while it has not passed the hold, and may yet lose it.
  std::optional<Crossing> pending;
};

// Moves the vehicles along their routes by `step_s`.
void Drive(std::span<Vehicle> vehicles, const LightPlan& lights, double time_s,
           double step_s);

// How far the route turns in the junction that the vehicle is in or about to
// enter; positive to the right.
double ComingTurnDeg(const Vehicle& vehicle);

}  // namespace roadlens::traffic

#endif  // ROADLENS_CLIENT_CPP_TRAFFIC_DRIVING_H_
