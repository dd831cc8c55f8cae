#include "server/rig_size.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <set>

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
constexpr int64_t kDrawBytes = 1 << 20;  // For each camera.

// The shadow pages of an RGB camera, which last until the whole rig is shot.
// Later cameras share many, and finer pixels read more.
int64_t ShadowBytes(bool is_first, int64_t pixels) {
  constexpr int64_t kLeastBytes = 4 << 20;
  constexpr int64_t kMostBytes = 16 << 20;
  return is_first ? kMostBytes : std::min(kMostBytes, kLeastBytes + 8 * pixels);
}

bool Wants(const Outputs& outputs, v1::Output output) {
  return std::ranges::count(outputs.images, output, &ImageSpec::output) > 0;
}

// For each pixel, in planes that go back to the pool after the camera's turn.
int PlaneBytes(v1::Quality quality, const Outputs& outputs) {
  if (Wants(outputs, v1::OUTPUT_RGB)) {
    return kVisibility + (quality == v1::QUALITY_FAST   ? kFastShading
                          : quality == v1::QUALITY_HIGH ? kHighShading
                                                        : kStandardShading);
  }
  // The other outputs are written tile by tile.
  const bool keeps_planes =
      outputs.boxes || Wants(outputs, v1::OUTPUT_NORMALS) ||
      Wants(outputs, v1::OUTPUT_FLOW) || Wants(outputs, v1::OUTPUT_FLOW_VALID);
  return keeps_planes ? kVisibility : 0;
}

// The planes of a rig. A camera for each thread works at once. The others take
// over the planes of a camera like them, or leave their own in the pool.
class RigPlanes {
 public:
  explicit RigPlanes(int threads) : threads_(threads) {}

  void Add(int width, int height, int pixel_bytes) {
    if (++alike_[{width, height, pixel_bytes}] > threads_) return;
    sets_bytes_.insert(int64_t{width} * height * pixel_bytes);
  }

  int64_t Bytes() const {
    const auto idle = std::next(sets_bytes_.begin(),
                                std::min<int>(threads_, sets_bytes_.size()));
    return std::reduce(sets_bytes_.begin(), idle) +
           std::min<int64_t>(std::reduce(idle, sets_bytes_.end()),
                             render::kMaxIdleBufferBytes);
  }

 private:
  const int threads_;
  std::map<std::array<int, 3>, int> alike_;
  std::multiset<int64_t, std::greater<>> sets_bytes_;
};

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
  int photographs = 0;
  RigPlanes planes(threads);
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
    size.shoot_bytes += area * ImageBytes(outputs) + kDrawBytes;
    if (Wants(outputs, v1::OUTPUT_RGB)) {
      size.shoot_bytes += ShadowBytes(photographs++ == 0, area);
    }
    if (!is_pinhole) size.lens_bytes += area * kLensTables;
    planes.Add(lens.frame.width, lens.frame.height,
               PlaneBytes(given.camera().quality(), outputs));
  }
  RETURN_IF_ERROR(
      CheckSize("pixels (image_size_x times image_size_y, over all cameras)",
                pixels, limits.request_pixels));
  RETURN_IF_ERROR(
      CheckSize("bytes of images", image_bytes, limits.reply_bytes));
  size.shoot_bytes += planes.Bytes();
  return size;
}

}  // namespace roadlens::server
