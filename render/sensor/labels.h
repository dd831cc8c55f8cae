#ifndef ROADLENS_RENDER_SENSOR_LABELS_H_
#define ROADLENS_RENDER_SENSOR_LABELS_H_

#include <cstdint>
#include <span>

#include "render/image/rect.h"
#include "render/raster/visibility.h"

namespace roadlens::render {

// Whole images with unpadded rows; empty ones are skipped.
struct LabelImages {
  std::span<uint8_t> tags;
  std::span<uint32_t> instances;
  std::span<float> depth_m;  // kFarM where there is no surface, or beyond it.
  bool depth_along_ray = false;
  std::span<uint8_t> valid;  // 1 inside the lens, else 0.
};

// Writes `tile` of each image from the pixel centres of `visibility`.
void WriteLabels(const Visibility& visibility, const Rect& tile,
                 const LabelImages& images);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_LABELS_H_
