#ifndef ROADLENS_RENDER_SENSOR_BOXES_H_
#define ROADLENS_RENDER_SENSOR_BOXES_H_

#include <span>
#include <vector>

#include "render/sensor/ground_truth.h"
#include "render/sensor/sightings.h"
#include "render/shade/environment.h"

namespace roadlens::render {

// The boxes of the sighted objects, in the same order.
std::vector<ObjectBox> MeasureBoxes(const Visibility& visibility,
                                    const Environment& environment,
                                    std::span<const Sighting> sightings);

// The labels of the sighted objects that are not actors, in the same order.
std::vector<ObjectLabel> ListScenery(const Environment& environment,
                                     std::span<const Sighting> sightings);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_BOXES_H_
