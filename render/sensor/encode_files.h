#ifndef ROADLENS_RENDER_SENSOR_ENCODE_FILES_H_
#define ROADLENS_RENDER_SENSOR_ENCODE_FILES_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace roadlens::render {

// `pixels` holds unpadded rows of grey, RGB or RGBA bytes; its size tells
// which.
absl::StatusOr<std::string> WritePng(std::span<const uint8_t> pixels, int width,
                                     int height);

// A baseline JPEG with 4:2:0 chroma, or full chroma above quality 90.
absl::StatusOr<std::string> WriteJpeg(std::span<const uint8_t> rgb, int width,
                                      int height, int quality);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_ENCODE_FILES_H_
