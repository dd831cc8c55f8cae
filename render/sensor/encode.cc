#include "render/sensor/encode.h"

#include "absl/strings/str_format.h"
#include "render/sensor/encode_files.h"
#include "render/sensor/encode_pixels.h"

namespace roadlens::render {
namespace {

// A file stores red first, whatever the raw layout does.
Channels CarlaChannels(const Encoding& encoding) {
  return encoding.compression == Compression::kNone ? Channels::kBgra
                                                    : Channels::kRgba;
}

template <typename T>
std::string CopyBytes(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

absl::Status Unsuitable(Compression compression, const char* image,
                        const char* expected) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "compression is %s, which cannot hold %s exactly; expected %s",
      compression == Compression::kPng ? "PNG" : "JPEG", image, expected));
}

absl::StatusOr<std::string> Lossless(std::string pixels, const char* image,
                                     const Encoding& encoding) {
  if (encoding.compression == Compression::kNone) return pixels;
  if (encoding.compression == Compression::kJpeg) {
    return Unsuitable(encoding.compression, image, "none or PNG");
  }
  return WritePng(
      {reinterpret_cast<const uint8_t*>(pixels.data()), pixels.size()},
      encoding.width, encoding.height);
}

template <typename T>
absl::StatusOr<std::string> Uncompressed(std::span<const T> values,
                                         const char* image,
                                         const Encoding& encoding) {
  if (encoding.compression == Compression::kNone) return CopyBytes(values);
  return Unsuitable(encoding.compression, image,
                    "none, or PNG with a byte format");
}

}  // namespace

absl::StatusOr<std::string> EncodeRgb(std::span<const uint8_t> rgb,
                                      RgbLayout layout,
                                      const Encoding& encoding) {
  if (encoding.compression == Compression::kJpeg) {
    return WriteJpeg(rgb, encoding.width, encoding.height,
                     encoding.jpeg_quality);
  }
  if (layout == RgbLayout::kCarlaBgra) {
    return Lossless(PackRgb(rgb, CarlaChannels(encoding)), "RGB", encoding);
  }
  if (encoding.compression == Compression::kNone) return CopyBytes(rgb);
  return WritePng(rgb, encoding.width, encoding.height);
}

absl::StatusOr<std::string> EncodeTags(std::span<const uint8_t> tags,
                                       TagLayout layout,
                                       const Encoding& encoding) {
  return Lossless(layout == TagLayout::kIds ? CopyBytes(tags)
                  : layout == TagLayout::kCityScapes
                      ? PackTagColors(tags, Channels::kRgb)
                      : PackTagsInRed(tags, CarlaChannels(encoding)),
                  "semantic tags", encoding);
}

absl::StatusOr<std::string> EncodeDepth(std::span<const float> depth_m,
                                        DepthLayout layout,
                                        const Encoding& encoding) {
  if (layout == DepthLayout::kMetres) {
    return Uncompressed(depth_m, "float32 depth", encoding);
  }
  return Lossless(layout == DepthLayout::kLogGray
                      ? PackLogDepth(depth_m, Channels::kGray)
                      : PackDepth24(depth_m, CarlaChannels(encoding)),
                  "depth", encoding);
}

absl::StatusOr<std::string> EncodeInstances(std::span<const uint32_t> ids,
                                            std::span<const uint8_t> tags,
                                            InstanceLayout layout,
                                            const Encoding& encoding) {
  if (layout == InstanceLayout::kIds) {
    return Uncompressed(ids, "32-bit instance ids", encoding);
  }
  uint32_t highest_id = 0;
  std::string pixels =
      PackInstances16(ids, tags, CarlaChannels(encoding), highest_id);
  if (highest_id > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "actor id %d does not fit CARLA's instance format; expected ids up to "
        "%d, or the 32-bit format",
        highest_id, UINT16_MAX));
  }
  return Lossless(std::move(pixels), "instance ids", encoding);
}

}  // namespace roadlens::render
