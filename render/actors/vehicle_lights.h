#ifndef ROADLENS_RENDER_ACTORS_VEHICLE_LIGHTS_H_
#define ROADLENS_RENDER_ACTORS_VEHICLE_LIGHTS_H_

#include <array>
#include <cstdint>
#include <optional>

#include "core/snapshot.h"
#include "render/scene/scene.h"

namespace roadlens::render {

// Instance::glow for VehicleLight bits. Blinkers are lit for the first half of
// every 2/3 s of `time_s`.
std::array<float, kInstanceGlows> LampGlow(uint32_t lights, double time_s,
                                           double sun_altitude_deg);

// The light that a vehicle's head lamps throw ahead, as one lamp.
std::optional<Lamp> HeadLampBeam(const ActorState& vehicle, uint32_t lights);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_VEHICLE_LIGHTS_H_
