// Textures, window glass and water.
#if defined(ROADLENS_RENDER_SHADE_MATERIAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
#undef ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
#else
#define ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
#endif

#include "render/image/lanes-inl.h"
#include "render/image/quality.h"
#include "render/shade/environment.h"
#include "render/shade/sample-inl.h"
#include "render/shade/texture-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Lights some of the window cells, in warm and cool whites.
HWY_INLINE F3 WindowLight(F2 uv, Vec2f cells) {
  I bits = RoundToInt(hn::Floor(uv.u * cells.x)) * SplatInt(0x2c1b3c6d) +
           RoundToInt(hn::Floor(uv.v * cells.y)) * SplatInt(0x297a2d39);
  bits = (bits ^ hn::ShiftRight<15>(bits)) * SplatInt(0x5bd1e995);
  const auto chance = [](I byte) HWY_ATTR {
    return ToFloat(byte & SplatInt(255)) * (1.0F / 255);
  };
  const F level = Saturate((chance(hn::ShiftRight<24>(bits)) - 0.6F) * 2.5F);
  const F warmth = chance(hn::ShiftRight<16>(bits));
  return Lerp(Splat(Vec3f(0.8F, 1, 1.35F)), Splat(Vec3f(1.1F, 0.97F, 0.8F)),
              hn::Sqrt(warmth)) *
         level;
}

HWY_INLINE F4 ReadAlbedo(const Texture& texture, F2 uv,
                         const Footprint& footprint, M lanes, Quality quality) {
  if (quality == Quality::kFast) return Anisotropic<0>(texture, uv, footprint);
  const M stretched = hn::And(lanes, footprint.length - footprint.width > 2.5F);
  return Any(stretched) ? Anisotropic<2>(texture, uv, footprint)
                        : Anisotropic<1>(texture, uv, footprint);
}

// Applies `material` to `lanes`. Other lanes may hold anything.
HWY_INLINE void ApplyMaterial(const Material& material, M lanes,
                              Quality quality, Samples& samples) {
  const auto set = [lanes](auto& to, auto value)
                       HWY_ATTR { to = Select(lanes, value, to); };
  F roughness = Splat(material.roughness);
  F metallic = Splat(material.metallic);
  if (material.albedo != nullptr || material.variation != nullptr) {
    const F2 uv = samples.uv;
    const Footprint footprint(samples.uv_per_x, samples.uv_per_y);
    const F detail = hn::Max(footprint.width, footprint.length - 1.5F);
    F3 color = samples.color;
    if (const Texture* variation = material.variation.get()) {
      const F scale = Splat(material.variation_scale);
      const I level = LevelFor(*variation, detail + CoarseLog2(scale));
      color =
          color *
          ToFloats(Bilinear(*variation, {uv.u * scale, uv.v * scale}, level))
              .rgb *
          2.0F;
    }
    if (const Texture* relief = material.relief.get()) {
      if (quality == Quality::kFast) {
        const int32_t mean =
            relief->texels()[relief->level_offsets()[relief->size_log2()]];
        roughness = roughness * (static_cast<float>(mean >> 16 & 255) / 255);
      } else {
        const F3 texel =
            ToFloats(Bilinear(*relief, uv, LevelFor(*relief, detail))).rgb;
        roughness = roughness * texel.z;
        set(samples.normal, Normalize(samples.normal) +
                                samples.along_u * (2.0F * texel.x - 1.0F) +
                                samples.along_v * (2.0F * texel.y - 1.0F));
      }
    }
    if (material.albedo != nullptr) {
      const F4 texel =
          ReadAlbedo(*material.albedo, uv, footprint, lanes, quality);
      const F3 albedo = texel.rgb * texel.rgb;
      const F glass = material.cutout ? Splat(0) : 1.0F - texel.a;
      color = Lerp(color, Splat(Vec3f(1)), glass) * albedo;
      roughness = Lerp(roughness, Splat(0.06F), Saturate(glass * 1.5F));
      metallic = Lerp(metallic, Splat(0), glass);
      set(samples.clear_coat, hn::Max(glass, Splat(material.clear_coat)));
      if (material.emission_nits != Vec3f(0)) {
        const F3 pattern = material.glow == Glow::kWindows
                               ? WindowLight(uv, material.window_cells) *
                                     (texel.rgb * 2.0F + Splat(Vec3f(0.4F))) *
                                     glass
                               : albedo;
        set(samples.emission_nits, samples.emission_nits * pattern);
      }
    }
    set(samples.color, color);
  }
  if (material.albedo == nullptr)
    set(samples.clear_coat, Splat(material.clear_coat));
  set(samples.roughness, roughness);
  set(samples.metallic, metallic);
  set(samples.translucency, Splat(material.translucency));
  set(samples.wetting, Splat(static_cast<float>(material.wetting)));
  set(samples.casts_shadow, Splat(material.casts_shadow ? 1 : 0));
}

HWY_INLINE void ApplyMaterials(Quality quality, Samples& samples) {
  samples.roughness = Splat(1);
  samples.metallic = samples.clear_coat = samples.translucency = Splat(0);
  samples.wetting = samples.casts_shadow = samples.water = Splat(0);
  ForEachKey(samples.material, samples.is_surface,
             [&](int key, M lanes) HWY_ATTR {
               ApplyMaterial(*samples.materials[key], lanes, quality, samples);
             });
  samples.normal = Normalize(samples.normal);
  samples.color = {Saturate(samples.color.x), Saturate(samples.color.y),
                   Saturate(samples.color.z)};
}

// Darkens what soaks up water, and films and floods paving.
class Water {
 public:
  Water(const Wetness& wetness, const Vec3& eye_m, double focal_px)
      : wetness_(wetness),
        noise_(WeatherNoise()),
        eye_uv_(glm::fract(Vec2(eye_m) / double{kPeriodM})),
        pixel_uv_(static_cast<float>(1 / (focal_px * kPeriodM))) {}

  HWY_INLINE void Apply(Samples& samples) const {
    if (wetness_.film == 0 || !Any(samples.wetting > 0)) return;
    const F3 point_m = samples.ray * samples.range_m;
    const F2 uv{point_m.x * (1 / kPeriodM) + eye_uv_.x,
                point_m.y * (1 / kPeriodM) + eye_uv_.y};
    const F stretch = InverseSqrt(hn::Abs(samples.ray.z) + 0.01F);
    const F4 noise = ToFloats(Bilinear(
        noise_, uv,
        LevelFor(noise_, CoarseLog2(samples.range_m * stretch * pixel_uv_))));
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
    samples.normal = Normalize(Lerp(samples.normal, samples.face_normal,
                                    hn::Max(puddle, 0.5F * film * paved)));
    samples.water = hn::Max(puddle, film * paved * level);
  }

 private:
  static constexpr float kPeriodM = 40;

  Wetness wetness_;
  const Texture& noise_;
  Vec2f eye_uv_;
  float pixel_uv_;  // Per metre of range.
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
