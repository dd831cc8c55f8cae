#ifndef ROADLENS_RENDER_ACTORS_ACTORS_H_
#define ROADLENS_RENDER_ACTORS_ACTORS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "core/pose.h"
#include "core/snapshot.h"
#include "render/scene/scene.h"

namespace roadlens::render {

// The instances, lamps and boxes of a snapshot's actors. Models are built once
// per process and shared. Thread-safe.
Scene BuildActorScene(const Snapshot& snapshot);
// An actor for which `find_model` gives a model is drawn as that alone, rigid
// and in its own proportions. The model faces +x and stands on its origin.
Scene BuildActorScene(
    const Snapshot& snapshot,
    absl::FunctionRef<const Model*(const ActorState&)> find_model);

// A rider is an object of its own, whose id is this plus the low 29 bits of its
// vehicle's. Of vehicles that agree in those bits, the first has that id for
// its rider, and the others' riders share their vehicles' ids.
inline constexpr uint32_t kFirstRiderId = kFirstSceneryId + (3U << 29);

// The actor that has this instance id, or carries the rider who has it. Null
// for any other id.
const ActorState* FindActorShown(const Snapshot& snapshot, uint32_t object_id);

// No parked vehicle is larger than this, in half sizes.
inline constexpr Vec3f kParkedVehicleExtentM{2.5F, 1.0F, 1.1F};

// Adds an unlit car and its box to a town. `ground` is the point on the
// road under its middle; `seed` picks its kind, size and paint. Thread-safe.
void AddParkedVehicle(const Pose& ground, uint32_t id, uint64_t seed,
                      SceneParts& parts);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_ACTORS_H_
