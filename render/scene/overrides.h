#ifndef ROADLENS_RENDER_SCENE_OVERRIDES_H_
#define ROADLENS_RENDER_SCENE_OVERRIDES_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "render/scene/material.h"

namespace roadlens::render {

// The materials that one world draws in place of the shared ones, which stay as
// they are. Immutable once a snapshot holds it.
struct Overrides {
  // By source. One serves every tag that its source is drawn with, as the
  // rasterizer writes the tag beside it.
  absl::flat_hash_map<const Material*, MaterialPtr> materials;
  // Names what the town's shadows depend on. It is 0 if they are as without
  // edits, and otherwise equal only between versions of one world's table that
  // cast the same shadows.
  uint64_t shadow_stamp = 0;
  // Of the edits, the same in every process; 0 for none.
  uint64_t digest = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_OVERRIDES_H_
