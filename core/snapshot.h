#ifndef ROADLENS_CORE_SNAPSHOT_H_
#define ROADLENS_CORE_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/pose.h"
#include "core/tag.h"
#include "core/weather.h"

namespace roadlens {

namespace render {
struct Overrides;
}  // namespace render

// Which model draws an actor.
enum class ActorClass : uint8_t {
  kSedan,
  kHatchback,
  kSuv,
  kVan,
  kTruck,
  kBus,
  kMotorcycle,
  kBicycle,
  kWalker,
  kProp,
};

// The bits of CARLA's VehicleLightState.
enum VehicleLight : uint32_t {
  kPosition = 1,
  kLowBeam = 2,
  kHighBeam = 4,
  kBrake = 8,
  kRightBlinker = 16,
  kLeftBlinker = 32,
  kReverse = 64,
  kFog = 128,
  kInterior = 256,
};

enum class SignalState : uint8_t { kOff, kRed, kYellow, kGreen };

struct Gait {
  double phase = 0;  // Fraction of a cycle, in [0, 1).
  double amplitude_deg = 0;

  bool operator==(const Gait&) const = default;
};

struct ActorState {
  uint32_t id = 0;
  ActorClass actor_class = ActorClass::kProp;
  Tag tag = Tag::kDynamic;
  Pose pose;
  Pose previous_pose;  // Equals `pose` for a new or teleported actor.
  Vec3f box_center_m;  // In the actor's frame.
  Vec3f box_extent_m;  // Half sizes.
  std::optional<uint32_t> color_srgb;  // 0xRRGGBB; unset is chosen by id.
  // VehicleLight bits; unset turns the low beam on at night.
  std::optional<uint32_t> light_state;
  Gait gait;
  Gait previous_gait;
  bool is_new = false;    // New or teleported: it has no pose one tick ago.
  std::string blueprint;  // Picks a bound model.
};

// Everything about a world at one tick that pixels depend on. Immutable once
// published.
struct Snapshot {
  uint64_t frame = 0;
  double time_s = 0;
  double step_s = 0;  // Since the previous tick; 0 for the first.
  Weather weather;
  std::vector<ActorState> actors;  // Sorted by id.
  // By the map's signal index; null or too short means off.
  std::shared_ptr<const std::vector<SignalState>> signals;
  // The world's asset edits; null without any. No tick changes them.
  std::shared_ptr<const render::Overrides> overrides;
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_SNAPSHOT_H_
