#include "render/post/rim.h"

#include <algorithm>
#include <utility>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/rim.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/contrib/math/math-inl.h>

#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

void MaskRow(const int32_t* sources, RgbRow row) {
  for (int x = 0; x < row.width; x += kLanes) {
    const M outside = Equal(Load(sources + x), SplatInt(Lens::kNoSource));
    if (Any(outside))
      Store(Select(outside, Splat(Vec3f(0)), Load(row, x)), row, x);
  }
}

void FadeRow(const float* cosines, float start_rad, float end_rad, RgbRow row) {
  for (int x = 0; x < row.width; x += kLanes) {
    const F angle_rad = hn::Acos(kF, Clamp(Load(cosines + x), -1, 1));
    Store(Load(row, x) * (1.0F - SmoothStep(start_rad, end_rad, angle_rad)),
          row, x);
  }
}

// How far pixels are from the middle along one axis: 0 within `clear` of the
// way to the edge, and 1 at the edge.
HWY_INLINE F Outward(I index, int size, double clear) {
  const F offset = hn::Abs(
      (ToFloat(index) + 0.5F) * (2.0F / static_cast<float>(size)) - 1.0F);
  return Saturate((offset - static_cast<float>(clear)) *
                  static_cast<float>(1 / std::max(1 - clear, 1e-6)));
}

void DarkenRow(const PostSettings& settings, int height, int y, RgbRow row) {
  const F v = Outward(SplatInt(y), height, settings.lens_y_size);
  const auto half_falloff =
      static_cast<float>(settings.lens_circle_falloff / 2);
  const auto corner_stops =
      static_cast<float>(settings.lens_circle_multiplier / 2);
  for (int x = 0; x < row.width; x += kLanes) {
    const F u = Outward(Columns(x), row.width, settings.lens_x_size);
    const F share = Exp2(Log2((u * u + v * v) * 0.5F + 1e-30F) * half_falloff);
    Store(Load(row, x) * Exp2(share * -corner_stops), row, x);
  }
}

// Magnifies the part of a channel beyond `clear` of the way to the corners.
void MagnifyRow(const Plane<float>& in, float gain, float clear, int y,
                float* out) {
  const Vec2f middle = Vec2f(in.width(), in.height()) / 2.0F;
  const float clear_px = clear * glm::length(middle);
  const F dy = Splat(static_cast<float>(y) + 0.5F - middle.y);
  for (int x = 0; x < in.stride(); x += kLanes) {
    const F dx = ToFloat(Columns(x)) + (0.5F - middle.x);
    const F scale =
        1.0F -
        gain * Max(1.0F - clear_px * InverseSqrt(dx * dx + dy * dy + 1e-6F), 0);
    Store(Bilinear(in, dx * scale + middle.x, dy * scale + middle.y), out + x);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(MaskRow);
HWY_EXPORT(FadeRow);
HWY_EXPORT(DarkenRow);
HWY_EXPORT(MagnifyRow);

void MaskOutside(const Lens& lens, int y, const RgbRow& row) {
  if (lens.sources().empty()) return;
  HWY_DYNAMIC_DISPATCH(MaskRow)(lens.sources().Row(y), row);
}

void FadeToMask(const Lens& lens, double start_rad, double end_rad, int y,
                const RgbRow& row) {
  const auto start = static_cast<float>(start_rad);
  const auto end = static_cast<float>(end_rad);
  if (start >= end) return;
  Plane<float> rays(row.width, 3);
  lens.UnprojectRow(0, y, row.width, {rays.Row(0), rays.Row(1), rays.Row(2)});
  HWY_DYNAMIC_DISPATCH(FadeRow)(rays.Row(2), start, end, row);
}

void DarkenRim(const PostSettings& settings, int height, int y,
               const RgbRow& row) {
  if (settings.lens_circle_multiplier == 0) return;
  HWY_DYNAMIC_DISPATCH(DarkenRow)(settings, height, y, row);
}

void SplitColors(const PostSettings& settings, RgbPlanes& image) {
  if (settings.chromatic_aberration_intensity == 0) return;
  // An intensity of 1 puts red and blue 1% apart.
  const auto gain =
      static_cast<float>(settings.chromatic_aberration_intensity * 0.005);
  const auto clear = static_cast<float>(settings.chromatic_aberration_offset);
  Plane<float> red(image.r.width(), image.r.height());
  Plane<float> blue(red.width(), red.height());
  ParallelRuns(red.height(), kBandRows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      HWY_DYNAMIC_DISPATCH(MagnifyRow)(image.r, gain, clear, y, red.Row(y));
      HWY_DYNAMIC_DISPATCH(MagnifyRow)(image.b, -gain, clear, y, blue.Row(y));
    }
  });
  image.r = std::move(red);
  image.b = std::move(blue);
}

}  // namespace roadlens::render
#endif
