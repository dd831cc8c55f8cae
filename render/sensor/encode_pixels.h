#ifndef ROADLENS_RENDER_SENSOR_ENCODE_PIXELS_H_
#define ROADLENS_RENDER_SENSOR_ENCODE_PIXELS_H_

#include <cstdint>
#include <span>
#include <string>

// The per-pixel conversions behind encode.h.

namespace roadlens::render {

// The bytes of an output pixel. Grey is the red channel, and alpha is 255.
enum class Channels : uint8_t { kGray, kRgb, kRgba, kBgra };

std::string PackRgb(std::span<const uint8_t> rgb, Channels channels);
std::string PackTagsInRed(std::span<const uint8_t> tags, Channels channels);
std::string PackTagColors(std::span<const uint8_t> tags, Channels channels);
std::string PackDepth24(std::span<const float> depth_m, Channels channels);
std::string PackLogDepth(std::span<const float> depth_m, Channels channels);
// Also finds the highest actor id, which the caller must check.
std::string PackInstances16(std::span<const uint32_t> ids,
                            std::span<const uint8_t> tags, Channels channels,
                            uint32_t& highest_actor_id);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_ENCODE_PIXELS_H_
