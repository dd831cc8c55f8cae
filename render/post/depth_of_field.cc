#include "render/post/depth_of_field.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/depth_of_field.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/lanes-inl.h"
#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Writes each pixel's blur radius, and returns the greatest. `lens_px` is a
// thin lens's radius at infinity; the far blur reaches half of `far_px` at
// `far_m`.
float BlurRadiusRow(const Plane<float>& range_m, int y, float lens_px,
                    float focus_m, float far_px, float far_m, float limit_px,
                    float* radius_px) {
  F widest = Splat(0);
  for (int x = 0; x < range_m.width(); x += kLanes) {
    const F given = LoadClamped(range_m, x, y);
    const F range =
        Select(given > 0.01F, Min(given, kSkyRangeM), Splat(kSkyRangeM));
    const F radius = Min(hn::Max(lens_px * hn::Abs(1.0F - focus_m / range),
                                 far_px * (1.0F - Exp2(range * (-1 / far_m)))),
                         limit_px);
    Store(radius, radius_px + x);
    widest = hn::Max(widest, radius);
  }
  return Most(widest);
}

// Each tap is x, y, the blur radius that just reaches it, and the area that it
// stands for.
void DefocusRow(const RgbPlanes& nits, const Plane<float>& range_m,
                const Plane<float>& radius_px, std::span<const Vec4f> taps,
                int y, RgbRow out) {
  for (int x = 0; x < PaddedWidth(out.width); x += kLanes) {
    const F own_radius = LoadClamped(radius_px, x, y);
    const F own_range = LoadClamped(range_m, x, y);
    F3 sum = Splat(Vec3f(0));
    F total = Splat(0);
    for (const Vec4f& tap : taps) {
      const int tap_x = x + static_cast<int>(tap.x);
      const int tap_y = y + static_cast<int>(tap.y);
      // A blurred background must not spill over a sharp thing before it.
      F radius = LoadClamped(radius_px, tap_x, tap_y);
      radius = Select(LoadClamped(range_m, tap_x, tap_y) > own_range,
                      hn::Min(radius, own_radius), radius);
      const F weight = Saturate(radius + (0.5F - tap.z)) * tap.w /
                       Max(radius * radius, 0.25F);
      sum = sum + LoadClamped(nits, tap_x, tap_y) * weight;
      total += weight;
    }
    Store(sum * (1.0F / total), out, x);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(BlurRadiusRow);
HWY_EXPORT(DefocusRow);

constexpr int kMaxRadiusPx = 24;

// The aperture's radius in a direction, over its greatest. The blades are
// curved, so that it is round when wide open.
double ApertureRadius(const PostSettings& settings, double angle_rad) {
  const double sector_rad = 2 * kPi / settings.blade_count;
  const double polygon =
      std::cos(sector_rad / 2) /
      std::cos(std::remainder(angle_rad - kPi / 2, sector_rad));
  return std::lerp(polygon, 1,
                   std::min(settings.min_fstop / settings.fstop, 1.0));
}

// DefocusRow's taps, nearest first, on grids that thin out with distance.
std::vector<Vec4f> ApertureTaps(const PostSettings& settings) {
  std::vector<Vec4f> taps;
  for (int y = -kMaxRadiusPx; y <= kMaxRadiusPx; ++y) {
    for (int x = -kMaxRadiusPx; x <= kMaxRadiusPx; ++x) {
      const double distance = std::hypot(x, y);
      const int step = distance < 5 ? 1 : distance < 11 ? 2 : 3;
      if (x % step != 0 || y % step != 0) continue;
      taps.emplace_back(
          x, y,
          x == 0 && y == 0
              ? -0.5
              : distance / ApertureRadius(settings, std::atan2(y, x)),
          step * step);
    }
  }
  std::ranges::stable_sort(taps, {}, [](const Vec4f& tap) { return tap.z; });
  return taps;
}

// A thin lens's blur radius at infinity, on Unreal's default sensor.
double LensBlurPx(const Lens& lens, const PostSettings& settings) {
  constexpr double kSensorWidthM = 0.024576;
  if (settings.focal_distance == 0 ||
      settings.focal_distance == PostSettings().focal_distance)
    return 0;
  const double aperture_m = lens.focal_px() / lens.width() * kSensorWidthM /
                            std::max(settings.fstop, settings.min_fstop);
  return lens.focal_px() * aperture_m / 2 /
         std::max(settings.focal_distance / 100, 0.01);
}

}  // namespace

void Defocus(const PostInputs& in, const PostSettings& settings,
             RgbPlanes& nits) {
  const int width = in.lens.width();
  const int height = in.lens.height();
  const auto lens_px = static_cast<float>(LensBlurPx(in.lens, settings));
  const auto far_px = static_cast<float>(settings.blur_radius * width / 1920);
  if (lens_px == 0 && far_px == 0) return;

  Plane<float> radius_px(width, height);
  std::vector<float> widest_px(height);
  ParallelRuns(height, kBandRows, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      widest_px[y] = HWY_DYNAMIC_DISPATCH(BlurRadiusRow)(
          in.range_m, y, lens_px,
          static_cast<float>(settings.focal_distance / 100), far_px,
          static_cast<float>(std::max(settings.blur_amount * 1000, 1e-3)),
          kMaxRadiusPx, radius_px.Row(y));
    }
  });

  const std::vector<Vec4f> taps = ApertureTaps(settings);
  RgbPlanes blurred(width, height);
  ParallelRuns(height, kBandRows, [&](int begin, int end) {
    const float reach_px =
        0.5F + *std::max_element(
                   widest_px.begin() + std::max(begin - kMaxRadiusPx, 0),
                   widest_px.begin() + std::min(end + kMaxRadiusPx, height));
    const std::span<const Vec4f> reached(
        taps.begin(), std::ranges::partition_point(taps, [&](const Vec4f& tap) {
          return tap.z < reach_px;
        }));
    for (int y = begin; y < end; ++y) {
      HWY_DYNAMIC_DISPATCH(DefocusRow)
      (nits, in.range_m, radius_px, reached, y, RgbRow(blurred, y));
    }
  });
  nits = std::move(blurred);
}

}  // namespace roadlens::render
#endif
