#ifndef ROADLENS_RENDER_SENSOR_BOXES_H_
#define ROADLENS_RENDER_SENSOR_BOXES_H_

#include <span>
#include <vector>

#include "render/raster/visibility.h"
#include "render/sensor/ground_truth.h"
#include "render/sensor/sightings.h"
#include "render/shade/environment.h"

namespace roadlens::render {

// The boxes of the sightings that are SceneObjects, in the same order.
// `visibility` kept its planes.
std::vector<ObjectBox> MeasureBoxes(const Visibility& visibility,
                                    const Environment& environment,
                                    std::span<const Sighting> sightings);

// The labels of the sightings that are not actors, in the same order.
std::vector<ObjectLabel> ListScenery(const Visibility& visibility,
                                     const Environment& environment,
                                     std::span<const Sighting> sightings);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_BOXES_H_
