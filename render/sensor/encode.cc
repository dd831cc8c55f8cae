#include "render/sensor/encode.h"

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "render/image/plane.h"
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

absl::StatusOr<std::string> Lossless(std::span<const uint8_t> pixels,
                                     const char* image,
                                     const Encoding& encoding) {
  if (encoding.compression == Compression::kNone) return CopyBytes(pixels);
  if (encoding.compression == Compression::kJpeg) {
    return Unsuitable(encoding.compression, image, "none or PNG");
  }
  return WritePng(pixels, encoding.width, encoding.height);
}

// Lossless, of the `count` pixels that `pack` writes.
absl::StatusOr<std::string> Converted(size_t count, Channels channels,
                                      const char* image,
                                      const Encoding& encoding,
                                      absl::FunctionRef<void(Packed)> pack) {
  const size_t size = count * PixelBytes(channels);
  if (encoding.compression == Compression::kNone) {
    std::string pixels(size, 0);
    pack({channels, reinterpret_cast<uint8_t*>(pixels.data())});
    return pixels;
  }
  const Buffer buffer = AcquireBuffer(size);
  auto* pixels = reinterpret_cast<uint8_t*>(buffer.get());
  pack({channels, pixels});
  return Lossless({pixels, size}, image, encoding);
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
  if (layout == RgbLayout::kRgb) return Lossless(rgb, "RGB", encoding);
  return Converted(rgb.size() / 3, CarlaChannels(encoding), "RGB", encoding,
                   [&](Packed out) { PackRgb(rgb, out); });
}

absl::StatusOr<std::string> EncodeTags(std::span<const uint8_t> tags,
                                       TagLayout layout,
                                       const Encoding& encoding) {
  constexpr char kImage[] = "semantic tags";
  if (layout == TagLayout::kIds) return Lossless(tags, kImage, encoding);
  if (layout == TagLayout::kCityScapes) {
    return Converted(tags.size(), Channels::kRgb, kImage, encoding,
                     [&](Packed out) { PackTagColors(tags, out); });
  }
  return Converted(tags.size(), CarlaChannels(encoding), kImage, encoding,
                   [&](Packed out) { PackTagsInRed(tags, out); });
}

absl::StatusOr<std::string> EncodeDepth(std::span<const float> depth_m,
                                        DepthLayout layout,
                                        const Encoding& encoding) {
  if (layout == DepthLayout::kMetres) {
    return Uncompressed(depth_m, "float32 depth", encoding);
  }
  if (layout == DepthLayout::kLogGray) {
    return Converted(depth_m.size(), Channels::kGray, "depth", encoding,
                     [&](Packed out) { PackLogDepth(depth_m, out); });
  }
  return Converted(depth_m.size(), CarlaChannels(encoding), "depth", encoding,
                   [&](Packed out) { PackDepth24(depth_m, out); });
}

absl::StatusOr<std::string> EncodeInstances(std::span<const uint32_t> ids,
                                            std::span<const uint8_t> tags,
                                            InstanceLayout layout,
                                            const Encoding& encoding) {
  if (layout == InstanceLayout::kIds) {
    return Uncompressed(ids, "32-bit instance ids", encoding);
  }
  uint32_t highest_id = 0;
  absl::StatusOr<std::string> image = Converted(
      ids.size(), CarlaChannels(encoding), "instance ids", encoding,
      [&](Packed out) { highest_id = PackInstances16(ids, tags, out); });
  if (highest_id > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "actor id %d does not fit CARLA's instance format; expected ids up to "
        "%d, or the 32-bit format",
        highest_id, UINT16_MAX));
  }
  return image;
}

}  // namespace roadlens::render
