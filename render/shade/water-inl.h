// Wet surfaces and puddles.
#if defined(ROADLENS_RENDER_SHADE_WATER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_WATER_INL_H_
#undef ROADLENS_RENDER_SHADE_WATER_INL_H_
#else
#define ROADLENS_RENDER_SHADE_WATER_INL_H_
#endif

#include <array>
#include <span>

#include "render/shade/environment.h"
#include "render/shade/sample-inl.h"
#include "render/shade/texture-inl.h"
#include "render/shade/weather_noise.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Darkens what soaks up water, and films and floods paving.
class Water {
 public:
  Water(const Wetness& wetness, const Vec3& eye_m, double focal_px)
      : wetness_(wetness),
        noise_(WeatherNoise()),
        eye_uv_(glm::fract(Vec2(eye_m) / double{kPeriodM})),
        pixel_uv_(static_cast<float>(1 / (focal_px * kPeriodM))) {}

  // In short loops, whose turns the processor can overlap.
  HWY_INLINE void Apply(std::span<Samples> batch) const {
    std::array<Samples*, kBatchVectors> list;
    size_t count = 0;
    for (Samples& samples : batch) {
      samples.water = Splat(0);
      if (wetness_.film == 0) continue;
      list[count] = &samples;
      count += Any(hn::And(samples.is_surface, samples.wetting > 0));
    }
    std::array<Fetch, kBatchVectors> fetches;
    std::array<WideTexel, kBatchVectors> texels;
    for (size_t i = 0; i < count; ++i) Aim(*list[i], fetches[i]);
    for (size_t i = 0; i < count; ++i) texels[i] = fetches[i].Read();
    for (size_t i = 0; i < count; ++i) Wet(ToFloats(texels[i]), *list[i]);
  }

 private:
  static constexpr float kPeriodM = 40;

  HWY_INLINE void Aim(const Samples& samples, Fetch& fetch) const {
    const F3 point_m = samples.ray * samples.range_m;
    const F2 uv{point_m.x * (1 / kPeriodM) + eye_uv_.x,
                point_m.y * (1 / kPeriodM) + eye_uv_.y};
    const F stretch = InverseSqrt(hn::Abs(samples.ray.z) + 0.01F);
    fetch.Aim(
        noise_, uv,
        LevelFor(noise_, CoarseLog2(samples.range_m * stretch * pixel_uv_)));
  }

  HWY_INLINE void Wet(const F4& noise, Samples& samples) const {
    const F paved = Saturate(samples.wetting - 1.0F);
    const F depth = wetness_.puddles - noise.rgb.x;
    const F level = Saturate((samples.face_normal.z - 0.99F) * 150.0F);
    const F puddle = SmoothStep(0, 0.12F, depth) * paved * level;
    // The film is thicker around puddles, and patchy as it dries.
    const F film =
        Saturate(wetness_.film * (1.0F + (1.2F - wetness_.film) *
                                             (0.5F - noise.rgb.x) * 1.5F)) *
        Min(samples.wetting, 1);
    samples.color =
        samples.color * (1.0F - film * (0.25F + 0.25F * paved) - 0.1F * puddle);
    const F filmed =
        Lerp(samples.roughness,
             hn::Min(samples.roughness, 0.22F + 0.16F * noise.a), film * paved);
    samples.roughness = Lerp(filmed, Splat(0.05F), puddle);
    samples.normal = Lerp(samples.normal, samples.face_normal,
                          hn::Max(puddle, 0.5F * film * paved));
    samples.water = hn::Max(puddle, film * paved * level);
  }

  Wetness wetness_;
  const Texture& noise_;
  Vec2f eye_uv_;
  float pixel_uv_;  // Per metre of range.
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_WATER_INL_H_
