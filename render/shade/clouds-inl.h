// The cloud layer: how it looks, and the shadows it casts.
#if defined(ROADLENS_RENDER_SHADE_CLOUDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_CLOUDS_INL_H_
#undef ROADLENS_RENDER_SHADE_CLOUDS_INL_H_
#else
#define ROADLENS_RENDER_SHADE_CLOUDS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>

#include "render/shade/environment.h"
#include "render/shade/sample-inl.h"
#include "render/shade/sky-inl.h"
#include "render/shade/texture-inl.h"
#include "render/shade/weather_noise.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

class CloudLayer {
 public:
  CloudLayer(const Environment& environment, const Vec3& eye_m, double focal_px)
      : environment_(environment),
        sky_(environment.sky),
        noise_(WeatherNoise()),
        eye_uv_(glm::fract((Vec2(eye_m) - sky_.cloud_drift_m) /
                           double{kCloudPeriodM})),
        pixel_rad_(static_cast<float>(1 / focal_px)) {
    const Vec3& sun = environment.sun.direction;
    uv_per_rise_m_ =
        Vec2f(sun) / static_cast<float>((sun.z + kCurvature) * kCloudPeriodM);
    shadow_uv_ =
        eye_uv_ +
        uv_per_rise_m_ * static_cast<float>(kCloudHeightM +
                                            environment.fog.base_z_m - eye_m.z);
  }

  // The sunlight at points given from the eye, over its mean.
  HWY_INLINE F SunShare(F3 point_m, M active) {
    if (sky_.cover == 0 || sky_.cover == 1) return Splat(1);
    const F2 uv{point_m.x * (1 / kCloudPeriodM) - point_m.z * uv_per_rise_m_.x +
                    shadow_uv_.x,
                point_m.y * (1 / kCloudPeriodM) - point_m.z * uv_per_rise_m_.y +
                    shadow_uv_.y};
    const F local_cover = Opacity(NearlyConstantNoise(uv, active));
    // Clouds are never quite opaque, nor the gaps quite clear.
    return 1.0F + (sky_.cover - local_cover) * (0.75F / (1 - sky_.cover));
  }

  // The same, if it hardly changes over a box from the eye along the light's
  // axes.
  HWY_INLINE std::optional<float> UniformSunShare(const Boundsf& box_m) {
    // Far less than a texel, so that its corners tell.
    constexpr float kWidestM = 8;
    const Vec3f extent_m = box_m.extent();
    if (std::max({extent_m.x, extent_m.y, extent_m.z}) > kWidestM / 2)
      return std::nullopt;
    const auto side = [](int bit) HWY_ATTR {
      return ToFloat(LaneIndex() & SplatInt(bit)) * (2.0F / bit) - 1.0F;
    };
    const F3 corner_m = Splat(box_m.center()) +
                        Splat(extent_m) * F3{side(1), side(2), Splat(0)};
    const F shares = SunShare(
        Mat3f(glm::transpose(environment_.shadows.to_light())) * corner_m,
        AllLanes());
    if (Most(shares) - Least(shares) > 2e-3F) return std::nullopt;
    return Sum(shares) / kLanes;
  }

  // Gives the samples that see the sky its light, with its clouds and the sun's
  // disc. Below the horizon, the horizon's.
  HWY_INLINE void AddSky(std::span<Samples> batch) const {
    std::array<Samples*, kBatchVectors> list;
    size_t count = 0;
    for (Samples& samples : batch) {
      list[count] = &samples;
      count += !All(samples.is_surface);
    }
    const auto set = [&](size_t i, F3 nits) HWY_ATTR {
      list[i]->nits = Select(list[i]->is_surface, list[i]->nits, nits);
    };
    if (sky_.image != nullptr) {
      for (size_t i = 0; i < count; ++i)
        set(i, ImageNits(sky_, sky_.image->sharp, list[i]->ray));
      return;
    }
    // In short loops, whose turns the processor can overlap.
    std::array<Fetch, kBatchVectors> fetches;
    std::array<WideTexel, kBatchVectors> texels;
    for (size_t i = 0; i < count; ++i) {
      const auto [uv, detail] = CrossLayer(list[i]->ray);
      fetches[i].Aim(noise_, uv, LevelFor(noise_, detail));
    }
    for (size_t i = 0; i < count; ++i) {
      texels[i] = fetches[i].Read();
      set(i, ClearNits(list[i]->ray));
    }
    for (size_t i = 0; sky_.cover > 0 && i < count; ++i) {
      const F4 coarse = ToFloats(texels[i]);
      const M is_cloud = coarse.rgb.x > 0.85F - sky_.cover - softness_;
      if (Any(hn::Or(is_cloud, list[i]->ray.z < kNearRise)))
        set(i, Clouded(list[i]->ray, list[i]->nits, coarse, Any(is_cloud)));
    }
  }

 private:
  // Bends the layer down toward the horizon, as the Earth does.
  static constexpr float kCurvature = 0.08F;
  static constexpr float kDiscRad = 0.006F;
  // Below this, far clouds merge into their mean, which is also the colour of
  // haze.
  static constexpr float kNearRise = 0.2F;

  // Where a ray crosses the layer, and the log2 of a pixel's size there.
  struct Crossing {
    F2 uv;
    F detail;
  };
  HWY_INLINE Crossing CrossLayer(F3 ray) const {
    const F reach =
        (kCloudHeightM / kCloudPeriodM) / (Max(ray.z, 0) + kCurvature);
    return {{ray.x * reach + eye_uv_.x, ray.y * reach + eye_uv_.y},
            CoarseLog2(reach * pixel_rad_ *
                       InverseSqrt(Max(ray.z, 0) + kCurvature))};
  }

  HWY_INLINE F3 ClearNits(F3 ray) const {
    F3 nits = ClearSkyNits(sky_, Max(ray.z, 0), Dot(ray, sky_.toward_sun));
    const F off_sun_rad = hn::Sqrt(
        Max(2.0F - 2.0F * Dot(ray, Vec3f(environment_.sun.direction)), 0));
    if (Any(off_sun_rad < kDiscRad + pixel_rad_)) {
      const Vec3f lux = environment_.sun.lux;
      const float gain =
          std::min(1 / (kPiF * kDiscRad * kDiscRad),
                   600 * environment_.typical_nits / (Luminance(lux) + 1e-6F));
      nits = nits +
             Splat(lux * gain) *
                 Saturate((kDiscRad - off_sun_rad) * (1 / pixel_rad_) + 0.5F);
    }
    return nits;
  }

  HWY_INLINE F3 Clouded(F3 ray, F3 nits, const F4& coarse,
                        bool has_detail) const {
    const F height = Max(ray.z, 0);
    const F cosine = Dot(ray, sky_.toward_sun);
    F noise = coarse.rgb.x;
    F slope = (coarse.rgb.y - 0.5F) * sky_.toward_sun.x +
              (coarse.rgb.z - 0.5F) * sky_.toward_sun.y;
    if (has_detail) {
      const auto [uv, detail] = CrossLayer(ray);
      const F4 fine = Bilinear(noise_, {uv.u * 6.0F, uv.v * 6.0F},
                               LevelFor(noise_, detail + 2.6F));
      noise = noise + (fine.rgb.x - 0.5F) * (1.5F * softness_);
      slope = slope + 0.25F * ((fine.rgb.y - 0.5F) * sky_.toward_sun.x +
                               (fine.rgb.z - 0.5F) * sky_.toward_sun.y);
    }
    // Thick parts are dark from below, and flanks toward the sun are bright.
    const F thickness =
        Saturate((noise - (1 - sky_.cover)) * (1 / std::max(sky_.cover, 0.3F)));
    const float mean_thickness = 0.5F * std::min(sky_.cover / 0.3F, 1.0F);
    const F shade = 1.0F +
                    (mean_thickness - thickness) * (0.75F - 0.4F * sky_.cover) -
                    slope * (0.7F - 0.5F * sky_.cover);
    const F near = SmoothStep(0.01F, kNearRise, height);
    return Lerp(nits,
                CloudNits(sky_, height, cosine) * Lerp(Splat(1), shade, near),
                Lerp(Splat(sky_.cover), Opacity(noise), near));
  }

  // A texel is tens of metres wide on the ground, so whole vectors share one.
  HWY_INLINE F NearlyConstantNoise(F2 uv, M active) {
    const int size = noise_.size();
    const F u = uv.u * static_cast<float>(size) - 0.5F;
    const F v = uv.v * static_cast<float>(size) - 0.5F;
    const auto within = [&]() HWY_ATTR {
      const F across = u - cell_.corner.x;
      return Lerp(cell_.upper.x + cell_.upper.y * across,
                  cell_.lower.x + cell_.lower.y * across, v - cell_.corner.y);
    };
    const F off_middle = hn::Max(hn::Abs(u - (cell_.corner.x + 0.5F)),
                                 hn::Abs(v - (cell_.corner.y + 0.5F)));
    if (HWY_LIKELY(!Any(hn::AndNot(off_middle < 0.5F, active))))
      return within();
    const F left = hn::Floor(u);
    const F top = hn::Floor(v);
    const I wrap = SplatInt(size - 1);
    F noise = Splat(0);
    ForEachKey((RoundToInt(top) & wrap) * SplatInt(size + 1) +
                   (RoundToInt(left) & wrap),
               active, [&](int32_t at, M lanes) HWY_ATTR {
                 const auto row = [&](int offset) {
                   const int32_t* texels = noise_.texels() + at + offset;
                   return Vec2f(texels[0] & 255,
                                (texels[1] & 255) - (texels[0] & 255)) /
                          255.0F;
                 };
                 const size_t lane = std::countr_zero(Bits(lanes));
                 cell_ = {
                     {hn::ExtractLane(left, lane), hn::ExtractLane(top, lane)},
                     row(0),
                     row(size + 1)};
                 noise = Select(lanes, within(), noise);
               });
    return noise;
  }

  HWY_INLINE F Opacity(F noise) const {
    return sky_.cover == 1
               ? Splat(1)
               : SmoothStep(-softness_, softness_, noise - (1 - sky_.cover));
  }

  const Environment& environment_;
  const Sky& sky_;
  const Texture& noise_;
  Vec2f eye_uv_;
  float pixel_rad_;
  // Of a cloud's edge. It narrows at both ends, so that the mean opacity stays
  // the cover.
  float softness_ = std::min({0.12F, sky_.cover, 1.001F - sky_.cover});
  // Where the ray from the eye to the sun crosses the layer, and how that moves
  // as its start rises.
  Vec2f shadow_uv_, uv_per_rise_m_;
  // The square between four texels that was last read, with the value at the
  // start of its upper and lower sides and the change along them.
  struct {
    Vec2f corner{1e9F}, upper, lower;
  } cell_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_CLOUDS_INL_H_
