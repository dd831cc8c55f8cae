// What the stages of shading pass to each other.
#if defined(ROADLENS_RENDER_SHADE_SAMPLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SAMPLE_INL_H_
#undef ROADLENS_RENDER_SHADE_SAMPLE_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SAMPLE_INL_H_
#endif

#include "render/image/simd-inl.h"
#include "render/scene/material.h"
#include "render/shade/texture-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Stages run over this many vectors at a time. Their work is independent, which
// lets the processor overlap it, and still fits the first-level cache.
inline constexpr int kBatchVectors = 8;

HWY_INLINE bool IsTextured(const Material& material) {
  return material.albedo != nullptr || material.relief != nullptr ||
         material.variation != nullptr;
}

// One vector of samples. Directions are unit vectors along the world's axes.
struct Samples {
  // Given.
  I id;
  F3 ray;
  F sky_share;    // Of the sky's light, after ambient occlusion.
  F shaft_share;  // Of the sunlight in the fog along the ray.

  // From the triangle.
  M is_surface;
  F range_m;       // kFarM for the sky.
  F3 face_normal;  // On the eye's side.
  F3 normal;       // Only nearly unit, until material and water are applied.
  F3 color;
  F3 emission_nits;
  F2 uv, uv_per_x, uv_per_y;
  F3 along_u, along_v;
  F translucency;
  F casts_shadow;  // 0 or 1.

  // From the material, which also changes the normal, colour and emission.
  F roughness, metallic, clear_coat;
  F wetting;  // Wetting's value.
  F water;    // How much of a mirror wet paving is, 0 to 1.

  // Results. Above fast quality, `nits` leaves out the reflection in water,
  // which counts `mirror` times.
  F3 nits;
  F mirror;
};

// One material on some lanes of one vector.
struct MaterialUse {
  M lanes;
  Samples* samples;
  const Material* material;
  bool is_first;  // Of its vector's.
  int taps_log2;
};
inline constexpr int kBatchSamples = kBatchVectors * kLanes;

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SAMPLE_INL_H_
