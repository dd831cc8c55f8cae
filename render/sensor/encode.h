#ifndef ROADLENS_RENDER_SENSOR_ENCODE_H_
#define ROADLENS_RENDER_SENSOR_ENCODE_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"

// Turns rendered images into the bytes of a reply. Inputs and raw outputs are
// unpadded rows from the top, and an input holds width x height pixels. The
// first layout of each kind, uncompressed, is the input itself, so a caller can
// render straight into its reply instead.

namespace roadlens::render {

enum class RgbLayout : uint8_t {
  kRgb,        // 3 bytes.
  kCarlaBgra,  // 4 bytes; alpha is 255 in every BGRA layout.
};
enum class TagLayout : uint8_t {
  kIds,         // 1 byte.
  kCarlaBgra,   // The id in red.
  kCityScapes,  // 3 bytes: the palette's red, green and blue.
};
enum class DepthLayout : uint8_t {
  kMetres,     // float32.
  kCarlaBgra,  // (R + 256 G + 65536 B) / (2^24 - 1) kilometres.
  kLogGray,    // 1 byte: CARLA's LogarithmicDepth.
};
enum class InstanceLayout : uint8_t {
  kIds,  // uint32.
  // The tag in red, and the actor id's low byte in green and high byte in blue.
  // Scenery has id 0.
  kCarlaBgra,
};

// A file made from a BGRA layout decodes to the same red, green and blue.
enum class Compression : uint8_t {
  kNone,
  kPng,   // For byte layouts.
  kJpeg,  // For RGB only.
};

struct Encoding {
  int width = 0;
  int height = 0;
  Compression compression = Compression::kNone;
  int jpeg_quality = 90;  // From 1 to 100.
};

// Each returns InvalidArgument for a compression that does not suit the layout.
absl::StatusOr<std::string> EncodeRgb(std::span<const uint8_t> rgb,
                                      RgbLayout layout,
                                      const Encoding& encoding);
absl::StatusOr<std::string> EncodeTags(std::span<const uint8_t> tags,
                                       TagLayout layout,
                                       const Encoding& encoding);
absl::StatusOr<std::string> EncodeDepth(std::span<const float> depth_m,
                                        DepthLayout layout,
                                        const Encoding& encoding);
// Only kCarlaBgra reads `tags`. It returns InvalidArgument, naming the id, if
// an actor in the image has one above 65535.
absl::StatusOr<std::string> EncodeInstances(std::span<const uint32_t> ids,
                                            std::span<const uint8_t> tags,
                                            InstanceLayout layout,
                                            const Encoding& encoding);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_ENCODE_H_
