#ifndef ROADLENS_RENDER_SENSOR_SILHOUETTES_H_
#define ROADLENS_RENDER_SENSOR_SILHOUETTES_H_

#include <span>
#include <vector>

#include "render/sensor/sightings.h"

namespace roadlens::render {

// For each sighting, exactly how many output pixels its object would cover if
// nothing else were drawn. `sightings` is sorted by id.
std::vector<int> CountUnoccludedPixels(const Visibility& visibility,
                                       std::span<const Sighting> sightings);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_SILHOUETTES_H_
