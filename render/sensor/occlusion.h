#ifndef ROADLENS_RENDER_SENSOR_OCCLUSION_H_
#define ROADLENS_RENDER_SENSOR_OCCLUSION_H_

#include <span>
#include <vector>

#include "render/raster/visibility.h"

namespace roadlens::render {

// For each object, how many output pixels that it would cover alone show
// something else. `objects` is sorted by id, and `visibility` kept its planes.
std::vector<int> CountHiddenPixels(const Visibility& visibility,
                                   std::span<const SceneObject* const> objects);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_OCCLUSION_H_
