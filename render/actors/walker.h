#ifndef ROADLENS_RENDER_ACTORS_WALKER_H_
#define ROADLENS_RENDER_ACTORS_WALKER_H_

#include "core/snapshot.h"
#include "render/scene/scene.h"

namespace roadlens::render {

inline constexpr int kInstancesPerWalker = 7;

// Adds a walker's trunk and limbs, posed by its gait, with their previous
// placements. It stands on the floor of its box and is as tall as the box; its
// arms and stride may pass the sides.
void AddWalker(const ActorState& walker, SceneParts& parts);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_WALKER_H_
