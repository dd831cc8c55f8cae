// The sky's light, with its clouds averaged.
#if defined(ROADLENS_RENDER_SHADE_SKY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SKY_INL_H_
#undef ROADLENS_RENDER_SHADE_SKY_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SKY_INL_H_
#endif

#include "render/image/lanes-inl.h"
#include "render/image/simd-inl.h"
#include "render/shade/sky.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Henyey and Greenstein's phase function, times 4 pi.
HWY_INLINE F ForwardScattering(float g, F cosine) {
  const F base = 1 + g * g - 2 * g * cosine;
  return (1 - g * g) / (base * hn::Sqrt(base));
}

// `height` is the z of a unit ray, not negative, and `cosine` that of its angle
// to the sun.
HWY_INLINE F3 ClearSkyNits(const Sky& sky, F height, F cosine) {
  const F3 depth = Splat(sky.depth);
  const F path = height + 0.085F;
  // One division serves the three channels.
  const F3 sum{depth.x + path, depth.y + path, depth.z + path};
  const F3 air = depth * F3{sum.y * sum.z, sum.x * sum.z, sum.x * sum.y} *
                 (1.0F / (sum.x * sum.y * sum.z));
  const F sunward = 0.5F + 0.5F * cosine;
  const F low = (1.0F - height) * (1.0F - height);
  const F warmth = low * low * low * (0.3F + 0.7F * sunward * sunward);
  const F3 scattered = Lerp(Splat(sky.high_nits), Splat(sky.low_nits), warmth) *
                       (0.8F + 0.4F * cosine * cosine);
  return air * scattered +
         Splat(sky.aureole_nits) * (air.x * ForwardScattering(0.7F, cosine));
}

HWY_INLINE F3 CloudNits(const Sky& sky, F height, F cosine) {
  const F sunward = Max(cosine, 0) * (1.15F - sky.cover);
  return Splat(sky.cloud_nits) *
         ((sky.cloud_horizon + (1 - sky.cloud_horizon) * height) *
          (1.0F + sunward * sunward));
}

HWY_INLINE F3 MeanSkyNits(const Sky& sky, F height, F cosine) {
  return Lerp(ClearSkyNits(sky, height, cosine), CloudNits(sky, height, cosine),
              Splat(sky.cover));
}

// Bilinear. Below the horizon, the horizon.
HWY_INLINE F3 ImageNits(const Sky& sky, const SkyImage::Map& map, F3 ray) {
  const float middle = 0.5F * static_cast<float>(map.size - 1);
  const F reach = Select(ray.z > 0, 1.0F + ray.z,
                         hn::Sqrt(ray.x * ray.x + ray.y * ray.y + 1e-12F));
  const Vec2f axis = sky.image_x * middle;
  const F u = (ray.x * axis.x + ray.y * axis.y) / reach + middle;
  const F v = (ray.y * axis.x - ray.x * axis.y) / reach + middle;
  const auto cell = [&](F at) HWY_ATTR {
    return hn::Min(hn::Max(RoundToInt(hn::Floor(at)), SplatInt(0)),
                   SplatInt(map.size - 2));
  };
  const I left = cell(u);
  const I top = cell(v);
  const auto read = [&](const std::vector<float>& plane) HWY_ATTR {
    const auto row = [&](I y) HWY_ATTR {
      const Pair pair =
          GatherPairs(plane.data(), y * SplatInt(map.size) + left);
      return Lerp(AsFloat(pair.first), AsFloat(pair.second), u - ToFloat(left));
    };
    return Lerp(row(top), row(top + SplatInt(1)), v - ToFloat(top));
  };
  return F3{read(map.planes[0]), read(map.planes[1]), read(map.planes[2])} *
         sky.image_lux;
}

// Either kind of sky, without its fine detail.
HWY_INLINE F3 BlurredSkyNits(const Sky& sky, F3 ray) {
  if (sky.image != nullptr) return ImageNits(sky, sky.image->blurred, ray);
  return MeanSkyNits(sky, Max(ray.z, 0), Dot(ray, sky.toward_sun));
}

// The sky just above the horizon, in the direction of `ray`. Toward the zenith
// and nadir, where a ray has no direction, it turns to the mean of all of them.
HWY_INLINE F3 HorizonNits(const Sky& sky, F3 ray) {
  const F cosine = ray.x * sky.toward_sun.x + ray.y * sky.toward_sun.y;
  const auto& terms = sky.horizon_nits;
  return Splat(terms[0]) +
         (Splat(terms[1]) +
          (Splat(terms[2]) +
           (Splat(terms[3]) + Splat(terms[4]) * cosine) * cosine) *
              cosine) *
             cosine;
}

// What a mirror sees along `ray`, with the town as a low, soft skyline.
HWY_INLINE F3 SurroundingsNits(const Sky& sky, F3 ray) {
  return Lerp(Splat(sky.ground_nits), BlurredSkyNits(sky, ray),
              Saturate(ray.z * 5.0F + 0.05F));
}

HWY_INLINE F3 AmbientNits(const Sky& sky, F3 normal) {
  const Sky::Ambient& fit = sky.ambient_nits;
  return Splat(fit.mean) + Splat(fit.x) * normal.x + Splat(fit.y) * normal.y +
         (Splat(fit.z) + Splat(fit.zz) * normal.z) * normal.z;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SKY_INL_H_
