#ifndef ROADLENS_RENDER_ACTORS_CAR_MODEL_H_
#define ROADLENS_RENDER_ACTORS_CAR_MODEL_H_

#include "core/snapshot.h"
#include "core/vector.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

// The shared model of a car, van, truck or bus whose wheels stay nearest to
// round when it is stretched to `extent_m`. It lives as long as the process.
// Thread-safe.
const Model& CarModel(ActorClass actor_class, const Vec3f& extent_m);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_CAR_MODEL_H_
