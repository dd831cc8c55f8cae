#ifndef ROADLENS_RENDER_ACTORS_TWO_WHEELER_H_
#define ROADLENS_RENDER_ACTORS_TWO_WHEELER_H_

#include "core/snapshot.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

// Two models in one frame.
struct TwoWheeler {
  Model machine;
  Model rider;
};

// The shared motorcycle or bicycle. It lives as long as the process.
// Thread-safe.
const TwoWheeler& TwoWheelerModels(ActorClass actor_class);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_TWO_WHEELER_H_
