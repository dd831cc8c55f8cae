#ifndef ROADLENS_RENDER_SENSOR_LABELS_H_
#define ROADLENS_RENDER_SENSOR_LABELS_H_

#include <cstdint>
#include <span>

#include "render/raster/visibility.h"
#include "render/sensor/sightings.h"

namespace roadlens::render {

// Whole images with unpadded rows; empty ones are skipped.
struct LabelImages {
  std::span<uint8_t> tags;
  std::span<uint32_t> instances;
  std::span<float> depth_m;  // kFarM where there is no surface, or beyond it.
  bool depth_along_ray = false;
  std::span<uint8_t> valid;        // 1 inside the lens, else 0.
  Sightings* sightings = nullptr;  // If set, gets every instance id but 0.
};

// Writes the tile's part of each image, from its pixel centres.
void WriteLabels(const Visibility& visibility, const Tile& tile,
                 const SlotTable& slots, const LabelImages& images);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_LABELS_H_
