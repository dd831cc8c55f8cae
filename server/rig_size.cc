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

// Bytes for each pixel, from peak resident memory on a wet night.
constexpr int kVisibility = 16;
constexpr int kLensTables = 48;
constexpr int kLensFacesPerSample = 16;
constexpr int kFastShading = 24;
constexpr int kShading = 96;
// An image is rendered, encoded, and copied to the wire.
constexpr int kImageCopies = 3;
// For each camera: its draws, and for RGB its new shadow pages.
constexpr int64_t kDrawBytes = 1 << 20;
constexpr int64_t kShadowBytes = 16 << 20;

int64_t WorkingBytes(const v1::Camera& camera, const Outputs& outputs,
                     bool is_pinhole, int64_t pixels) {
  const bool rgb =
      std::ranges::count(outputs.images, v1::OUTPUT_RGB, &ImageSpec::output);
  const bool fast = camera.quality() == v1::QUALITY_FAST;
  int each = kVisibility;
  if (rgb) each += fast ? kFastShading : kShading;
  if (!is_pinhole) each += kLensFacesPerSample * (rgb && !fast ? 5 : 2);
  return each * pixels + kDrawBytes + (rgb ? kShadowBytes : 0);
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
    if (!is_pinhole) size.lens_bytes += area * kLensTables;
    working_bytes.push_back(
        WorkingBytes(given.camera(), outputs, is_pinhole, area));
  }
  RETURN_IF_ERROR(
      CheckSize("pixels (image_size_x times image_size_y, over all cameras)",
                pixels, limits.request_pixels));
  RETURN_IF_ERROR(
      CheckSize("bytes of images", image_bytes, limits.reply_bytes));

  // A camera for each thread works at once; the others' planes lie in the pool.
  std::ranges::sort(working_bytes, std::greater());
  const auto rest = working_bytes.begin() + std::min(threads, cameras.size());
  size.shoot_bytes = kImageCopies * image_bytes +
                     std::reduce(working_bytes.begin(), rest) +
                     std::min<int64_t>(std::reduce(rest, working_bytes.end()),
                                       render::kMaxIdleBufferBytes);
  return size;
}

}  // namespace roadlens::server
