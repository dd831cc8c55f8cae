#ifndef ROADLENS_RENDER_SENSOR_ENCODE_PIXELS_H_
#define ROADLENS_RENDER_SENSOR_ENCODE_PIXELS_H_

#include <cstddef>
#include <cstdint>
#include <span>

// The per-pixel conversions behind encode.h.

namespace roadlens::render {

// The bytes of an output pixel. Grey is the red channel, and alpha is 255.
enum class Channels : uint8_t { kGray, kRgb, kRgba, kBgra };

constexpr size_t PixelBytes(Channels channels) {
  return channels == Channels::kGray ? 1 : channels == Channels::kRgb ? 3 : 4;
}

struct Packed {
  Channels channels;
  uint8_t* bytes;  // PixelBytes(channels) for each pixel.
};

void PackRgb(std::span<const uint8_t> rgb, Packed out);
void PackTagsInRed(std::span<const uint8_t> tags, Packed out);
void PackTagColors(std::span<const uint8_t> tags, Packed out);
void PackDepth24(std::span<const float> depth_m, Packed out);
void PackLogDepth(std::span<const float> depth_m, Packed out);
// Returns the highest actor id, which the caller must check.
uint32_t PackInstances16(std::span<const uint32_t> ids,
                         std::span<const uint8_t> tags, Packed out);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_ENCODE_PIXELS_H_
