#include "render/actors/vehicle_lights.h"

#include <algorithm>
#include <cmath>

namespace roadlens::render {

std::array<float, kInstanceGlows> LampGlow(uint32_t lights, double time_s,
                                           double sun_altitude_deg) {
  constexpr double kBlinksPerS = 1.5;
  const double blinks = time_s * kBlinksPerS;
  const bool flash = blinks - std::floor(blinks) < 0.5;

  // Shading compresses whatever is far brighter than the street, which at night
  // would make a tail lamp look like a brake lamp. So the weaker settings fade
  // with the twilight, to 1/200.
  const auto dusk = static_cast<float>(
      std::pow(200, std::clamp(sun_altitude_deg / 7, -1.0, 0.0)));

  std::array<float, kInstanceGlows> glow{};
  const auto raise = [&](Glow lamp, uint32_t switches, float level) {
    float& value = glow[static_cast<int>(lamp)];
    if (lights & switches) value = std::max(value, level);
  };
  raise(Glow::kHeadLamp, kPosition, 0.02F * dusk);
  raise(Glow::kHeadLamp, kLowBeam, 0.3F * std::sqrt(dusk));
  raise(Glow::kHeadLamp, kHighBeam, 1);
  raise(Glow::kTailLamp, kPosition | kLowBeam | kHighBeam, 0.06F * dusk);
  raise(Glow::kTailLamp, kBrake, 1);
  raise(Glow::kLeftBlinker, kLeftBlinker, flash ? 1 : 0);
  raise(Glow::kRightBlinker, kRightBlinker, flash ? 1 : 0);
  raise(Glow::kReverseLamp, kReverse, 1);
  raise(Glow::kFogLamp, kFog, 1);
  return glow;
}

std::optional<Lamp> HeadLampBeam(const ActorState& vehicle, uint32_t lights) {
  if (!(lights & (kLowBeam | kHighBeam))) return std::nullopt;
  const bool high = lights & kHighBeam;
  const Vec3 extent_m(vehicle.box_extent_m);
  const double height_m = std::min(0.75, extent_m.z);
  // Just ahead of the nose, as lamps cast no shadows.
  const Vec3 nose_m = Vec3(vehicle.box_center_m) +
                      Vec3(extent_m.x + 0.05, 0, height_m - extent_m.z);
  const float share = vehicle.actor_class == ActorClass::kBicycle      ? 0.05F
                      : vehicle.actor_class == ActorClass::kMotorcycle ? 0.5F
                                                                       : 1;
  const Vec3 aim = glm::normalize(Vec3(1, 0, high ? -0.01 : -0.06));
  return Lamp{.position_m = vehicle.pose * nose_m,
              .direction = Vec3f(vehicle.pose.rotation * aim),
              .intensity_cd =
                  Vec3f(1, 0.95F, 0.84F) * share * (high ? 36000.0F : 9000.0F),
              .inner_cone_deg = 12,
              .outer_cone_deg = 38,
              .flattening = high ? 3.5F : 4.0F,
              .range_m = high ? 90.0F : 45.0F};
}

}  // namespace roadlens::render
