// Textures and window glass.
#if defined(ROADLENS_RENDER_SHADE_MATERIAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
#undef ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
#else
#define ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
#endif

#include <span>

#include "render/image/lanes-inl.h"
#include "render/image/quality.h"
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

// Applies the materials of a batch: asks for all their texels, then uses them.
class MaterialReader {
 public:
  explicit MaterialReader(Quality quality)
      : is_fast_(quality == Quality::kFast) {}

  HWY_INLINE void Ask(std::span<MaterialUse> uses) {
    for (MaterialUse& use : uses) {
      if (IsTextured(*use.material)) AskForTexels(use);
    }
    texels_.Send();
  }

  HWY_INLINE void Apply(std::span<const MaterialUse> uses) {
    texels_.Run();
    for (const MaterialUse& use : uses) {
      // The first material fills every lane, so that none is left undefined.
      if (use.is_first) {
        Apply(
            use, [](auto& to, auto value) HWY_ATTR { to = value; },
            All(use.lanes));
      } else {
        Apply(
            use,
            [&](auto& to, auto value)
                HWY_ATTR { to = Select(use.lanes, value, to); },
            false);
      }
    }
  }

 private:
  HWY_INLINE void AskForTexels(MaterialUse& use) {
    const Material& material = *use.material;
    const F2 uv = use.samples->uv;
    const Footprint footprint(use.samples->uv_per_x, use.samples->uv_per_y);
    const F detail = hn::Max(footprint.width, footprint.length - 1.5F);
    if (const Texture* variation = material.variation.get()) {
      const F scale = Splat(material.variation_scale);
      texels_.Add(*variation, {uv.u * scale, uv.v * scale},
                  detail + CoarseLog2(scale));
    }
    if (material.relief != nullptr && !is_fast_)
      texels_.Add(*material.relief, uv, detail);
    if (material.albedo == nullptr) return;
    // One tap does where a pixel is no longer than a texel.
    const float texel = -static_cast<float>(material.albedo->size_log2());
    if (!is_fast_ && Any(hn::And(use.lanes, footprint.length > texel))) {
      use.taps_log2 =
          Any(hn::And(
              use.lanes,
              footprint.length - Max(footprint.width, texel - 1) > 2.5F))
              ? 2
              : 1;
    }
    AddTaps(*material.albedo, uv, footprint, use.taps_log2, texels_);
  }

  // `define` sets what only materials give, and `change` what triangles gave.
  template <typename Define>
  HWY_INLINE void Apply(const MaterialUse& use, Define define, bool is_alone) {
    const Material& material = *use.material;
    Samples& samples = *use.samples;
    const auto change = [&](F3& to, F3 value) HWY_ATTR {
      to = is_alone ? value : Select(use.lanes, value, to);
    };
    F3 color = samples.color;
    F roughness = Splat(material.roughness);
    F metallic = Splat(material.metallic);
    F glass = Splat(0);
    if (material.variation != nullptr)
      color = color * ToFloats(texels_.Next()).rgb * 2.0F;
    if (const Texture* relief = material.relief.get();
        relief != nullptr && is_fast_) {
      const int32_t mean =
          relief->texels()[relief->level_offsets()[relief->size_log2()]];
      roughness =
          roughness * (static_cast<float>(mean >> 16 & 255) * (1.0F / 255));
      metallic = metallic * (static_cast<float>(mean >> 24 & 255) / 255);
    } else if (relief != nullptr) {
      const F4 read = ToFloats(texels_.Next());
      const F3 texel = read.rgb;
      metallic = metallic * read.a;
      roughness = roughness * texel.z;
      change(samples.normal, samples.normal +
                                 samples.along_u * (2.0F * texel.x - 1.0F) +
                                 samples.along_v * (2.0F * texel.y - 1.0F));
    }
    if (material.albedo != nullptr) {
      const F4 texel = MeanOfTaps(use.taps_log2, texels_);
      const F3 albedo = texel.rgb * texel.rgb;
      if (material.albedo->kind() != Texture::Kind::kCutout)
        glass = Max(0.99F - texel.a, 0);
      color = Lerp(color, Splat(Vec3f(1)), glass) * albedo;
      roughness = Lerp(roughness, Splat(0.06F), Min(glass * 1.5F, 1));
      if (Any(Dot(samples.emission_nits, Vec3f(1)) > 0)) {
        change(samples.emission_nits,
               samples.emission_nits *
                   (material.glow == Glow::kWindows
                        ? WindowLight(samples.uv, material.window_cells) *
                              (texel.rgb * 2.0F + Splat(Vec3f(0.4F))) * glass
                        : albedo));
      }
    }
    change(samples.color,
           {Saturate(color.x), Saturate(color.y), Saturate(color.z)});
    define(samples.roughness, roughness);
    define(samples.metallic, metallic * (1.0F - glass));
    // A window's inner pane reflects too, as a coat does.
    define(samples.clear_coat, Max(glass, material.clear_coat));
    define(samples.wetting, Splat(static_cast<float>(material.wetting)));
  }

  bool is_fast_;
  TexelQueue<6 * kBatchSamples> texels_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_MATERIAL_INL_H_
