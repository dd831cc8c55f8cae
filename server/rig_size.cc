#include "server/rig_size.h"

#include <algorithm>
#include <numeric>

#include "core/status.h"
#include "render/image/pool.h"
#include "render/sensor/lens_attributes.h"
#include "server/errors.h"
#include "server/outputs.h"

namespace roadlens::server {
namespace {

// Bytes for each pixel, from peak resident memory on a wet night, with depth of
// field and chromatic aberration.
constexpr int kVisibility = 12;
constexpr int kLensTables = 40;
constexpr int kFastShading = 20;
constexpr int kStandardShading = 64;
constexpr int kHighShading = 108;
// For each camera: its draws, and for RGB its new shadow pages.
constexpr int64_t kDrawBytes = 1 << 20;
constexpr int64_t kShadowBytes = 16 << 20;

int64_t WorkingBytes(v1::Quality quality, const Outputs& outputs,
                     int64_t pixels) {
  const auto wants = [&](v1::Output output) {
    return std::ranges::count(outputs.images, output, &ImageSpec::output) > 0;
  };
  if (wants(v1::OUTPUT_RGB)) {
    const int shading = quality == v1::QUALITY_FAST   ? kFastShading
                        : quality == v1::QUALITY_HIGH ? kHighShading
                                                      : kStandardShading;
    return (kVisibility + shading) * pixels + kDrawBytes + kShadowBytes;
  }
  // The other outputs are written tile by tile.
  const bool keeps_planes = outputs.boxes || wants(v1::OUTPUT_NORMALS) ||
                            wants(v1::OUTPUT_FLOW) ||
                            wants(v1::OUTPUT_FLOW_VALID);
  return (keeps_planes ? kVisibility * pixels : 0) + kDrawBytes;
}

// For each pixel, in the reply and on the way to it.
int ImageBytes(const Outputs& outputs) {
  constexpr int kConvertedCopies = 2;
  constexpr int kCompressedCopies = 5;
  int bytes = 0;
  for (const ImageSpec& image : outputs.images) {
    const int copies = image.IsAsRendered() ? 1
                       : image.compression == v1::COMPRESSION_NONE
                           ? kConvertedCopies
                           : kCompressedCopies;
    bytes += copies * Outputs{{image}}.MostPixelBytes();
  }
  return bytes;
}

}  // namespace

std::vector<render::CameraAttribute> AttributesOf(const v1::Camera& given) {
  std::vector<render::CameraAttribute> attributes;
  for (const auto& [name, value] : given.attributes()) {
    attributes.push_back({name, value});
  }
  // A map's order varies, and must not decide which error is reported.
  std::ranges::sort(attributes, {}, &render::CameraAttribute::name);
  return attributes;
}

absl::StatusOr<RigSize> MeasureRig(
    const google::protobuf::RepeatedPtrField<v1::RigCamera>& cameras,
    const Limits& limits, int threads) {
  RETURN_IF_ERROR(CheckSize("cameras", cameras.size(), limits.cameras));
  RigSize size;
  int64_t pixels = 0;
  int64_t image_bytes = 0;
  std::vector<int64_t> working_bytes;
  for (const v1::RigCamera& given : cameras) {
    RETURN_IF_ERROR(CheckSize("attributes", given.camera().attributes_size(),
                              kMaxCameraAttributes));
    const auto attributes = AttributesOf(given.camera());
    render::AttributeReader reader(attributes);
    const render::Calibration lens =
        render::ReadLensAttributes(reader, 0).calibration;
    const int64_t area = int64_t{lens.frame.width} * lens.frame.height;
    RETURN_IF_ERROR(CheckSize("pixels (image_size_x times image_size_y)", area,
                              limits.image_pixels));
    const bool is_pinhole = lens == render::Calibration{.frame = lens.frame};
    const Outputs outputs = ReadOutputs(given.outputs()).value_or(Outputs());
    pixels += area;
    image_bytes += area * outputs.MostPixelBytes();
    size.shoot_bytes += area * ImageBytes(outputs);
    if (!is_pinhole) size.lens_bytes += area * kLensTables;
    working_bytes.push_back(
        WorkingBytes(given.camera().quality(), outputs, area));
  }
  RETURN_IF_ERROR(
      CheckSize("pixels (image_size_x times image_size_y, over all cameras)",
                pixels, limits.request_pixels));
  RETURN_IF_ERROR(
      CheckSize("bytes of images", image_bytes, limits.reply_bytes));

  // A camera for each thread works at once; the others' planes lie in the pool.
  std::ranges::sort(working_bytes, std::greater());
  const auto rest = working_bytes.begin() + std::min(threads, cameras.size());
  size.shoot_bytes += std::reduce(working_bytes.begin(), rest) +
                      std::min<int64_t>(std::reduce(rest, working_bytes.end()),
                                        render::kMaxIdleBufferBytes);
  return size;
}

}  // namespace roadlens::server
