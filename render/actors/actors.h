#ifndef ROADLENS_RENDER_ACTORS_ACTORS_H_
#define ROADLENS_RENDER_ACTORS_ACTORS_H_

#include "core/snapshot.h"
#include "render/scene/scene.h"

namespace roadlens::render {

// The instances, lamps and boxes of a snapshot's actors. Models are built once
// per process and shared. Thread-safe.
Scene BuildActorScene(const Snapshot& snapshot);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_ACTORS_H_
