// The metal-roughness surface model: Lambert, GGX and a clear coat.
#if defined(ROADLENS_RENDER_SHADE_BRDF_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_BRDF_INL_H_
#undef ROADLENS_RENDER_SHADE_BRDF_INL_H_
#else
#define ROADLENS_RENDER_SHADE_BRDF_INL_H_
#endif

#include "render/image/simd-inl.h"
#include "render/shade/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// How a vector of surfaces reflects toward the eye.
class Brdf {
 public:
  explicit HWY_INLINE Brdf(const Samples& samples)
      : normal_(samples.normal),
        ray_(samples.ray),
        translucency_(samples.translucency),
        facing_(Max(-Dot(normal_, ray_), 0.02F)) {
    const F roughness = Max(samples.roughness, kSmoothest);
    alpha_ = roughness * roughness;
    // Gloss fades out over the last fifth, so that roughness 1 is Lambertian.
    const F gloss =
        hn::Max(Saturate(5.0F - 5.0F * roughness), samples.metallic);
    const F edge = Schlick(facing_);
    coat_ = samples.clear_coat * (kDielectric + (1 - kDielectric) * edge);
    has_coat_ = Any(hn::And(samples.is_surface, coat_ > 0));
    has_gloss_ = Any(hn::And(samples.is_surface, gloss > 0));
    const F under_coat = 1.0F - coat_;
    head_on_ =
        Lerp(Splat(Vec3f(kDielectric)), samples.color, samples.metallic) *
        (gloss * under_coat);
    grazing_ = gloss * under_coat;

    // The lobe's total reflectance: Fresnel's rise at grazing angles, which
    // roughness holds back, less what facets hide from each other.
    const F smoothness = 1.0F - roughness;
    const F polish = 0.12F + 0.88F * smoothness * smoothness;
    const F rise = edge * polish;
    glancing_loss_ = hn::Max(polish * gloss, samples.clear_coat);
    const F kept = 1.0F - 0.6F * alpha_;
    sheen_ = Lerp(head_on_ * kept, F3{grazing_, grazing_, grazing_}, rise);
    const F taken = Lerp(kDielectric * kept, Splat(1), rise) * gloss;
    diffuse_ = samples.color *
               ((1.0F - samples.metallic) * (1.0F - taken) * under_coat);
  }

  // Shares of uniform light that are reflected diffusely, by the glossy lobe
  // and by the coat. They sum to at most 1.
  F3 diffuse() const { return diffuse_; }
  F3 sheen() const { return sheen_; }
  F coat() const { return coat_; }
  bool has_coat() const { return has_coat_; }

  // Nits per lux from a small source toward `light`, times `share`.
  HWY_INLINE F3 Reflect(F3 light, F share) const {
    const F cosine = Dot(normal_, light);
    const F lit = Max(cosine, 0);
    F scattered =
        Lerp(lit, 0.5F - 0.3F * cosine, translucency_) * (share * (1 / kPiF));
    if (!has_gloss_ && !has_coat_) return diffuse_ * scattered;

    // What the gloss turns away at a glancing angle never reaches the pigment.
    scattered = scattered * (1.0F - glancing_loss_ * Schlick(hn::Abs(cosine)));

    // The half vector's cosines, without forming it.
    const F opposed = 1.0F - Dot(ray_, light);
    const F inverse_length = InverseSqrt(2.0F * opposed + 1e-6F);
    const F to_half = Min((cosine + facing_) * inverse_length, 1);
    const F off_peak = 1.0F - to_half * to_half;
    // GGX (Walter et al., 2007) with Hammon's fit (2017) of Smith's masking.
    const auto lobe = [&](F alpha) HWY_ATTR {
      const F spread = off_peak + alpha * alpha * to_half * to_half;
      return lit * share * (alpha * alpha * (0.5F / kPiF)) /
             (spread * spread *
              Lerp(lit * (2.0F * facing_), lit + facing_, alpha));
    };
    const F glossy = lobe(alpha_);
    const F at_edge = glossy * Schlick(opposed * inverse_length);
    F white = grazing_ * at_edge;
    if (has_coat_) white = white + coat_ * lobe(Splat(kSmoothest * kSmoothest));
    return diffuse_ * scattered +
           (head_on_ * (glossy - at_edge) + F3{white, white, white});
  }

 private:
  static constexpr float kDielectric = 0.04F;
  // A narrower highlight would fall between pixels and flicker.
  static constexpr float kSmoothest = 0.12F;

  static HWY_INLINE F Schlick(F cosine) {
    const F x = Saturate(1.0F - cosine);
    return x * x * (x * x) * x;
  }

  F3 normal_, ray_;
  F translucency_, facing_, alpha_, coat_, grazing_, glancing_loss_;
  F3 head_on_, sheen_, diffuse_;
  bool has_coat_, has_gloss_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_BRDF_INL_H_
