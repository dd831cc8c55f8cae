#ifndef ROADLENS_CORE_TICK_H_
#define ROADLENS_CORE_TICK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/snapshot.h"

namespace roadlens {

// Limits of a tick. Values past them are refused.
inline constexpr int kMaxActors = 100'000;
inline constexpr double kMaxCoordinateM = 1e8;
inline constexpr double kMinExtentM = 1e-4;  // Less counts as zero.
inline constexpr double kMaxExtentM = 500;
inline constexpr double kMaxSpeedMps = 1e4;  // On each axis.
inline constexpr double kMaxTimeS = 1e12;

// An actor as its caller describes it.
struct Actor {
  uint32_t id = 0;        // From 1 to 2^31 - 1.
  std::string blueprint;  // A CARLA id, such as "vehicle.audi.a2".
  std::optional<ActorClass> actor_class;  // Wins over the blueprint's.
  std::optional<Tag> tag;                 // Wins over the class's.
  Transform transform;
  std::optional<Vec3> velocity_mps;  // In the world frame.
  // Half sizes. Unset, or zero on an axis, takes the blueprint's or class's.
  std::optional<Vec3> box_extent_m;
  // Unset stands the box on the origin, or centres a walker's on it.
  std::optional<Vec3> box_center_m;
  std::string color;  // "R,G,B" as in CARLA, or "#RRGGBB"; empty is by id.
  std::optional<uint32_t> light_state;  // VehicleLight bits.
  bool teleported = false;              // It did not travel to this pose.
  // The owner of the map stands it on the ground, in the snapshot from Advance.
  bool on_ground = false;
};

struct SignalChange {
  int signal = 0;  // The map's signal index.
  SignalState state = SignalState::kOff;
};

// One step of the caller's simulation.
struct Tick {
  uint64_t frame = 0;
  double time_s = 0;
  bool reset = false;                 // Makes it a fresh world's first tick.
  std::vector<Actor> actors;          // All of them, in any order.
  std::optional<Weather> weather;     // Unset keeps the last.
  std::vector<SignalChange> signals;  // The others keep their states.
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_TICK_H_
