// The closed form of exponential height fog.
#if defined(ROADLENS_RENDER_SHADE_FOG_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_FOG_INL_H_
#undef ROADLENS_RENDER_SHADE_FOG_INL_H_
#else
#define ROADLENS_RENDER_SHADE_FOG_INL_H_
#endif

#include "render/image/simd-inl.h"
#include "render/shade/fog.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The optical depth along unit rays that climb by `rise` per metre.
HWY_INLINE F FogDepth(const Fog& fog, double eye_z_m, F rise, F range_m) {
  const F length_m = Max(range_m - fog.start_m, 0);
  const F first =
      (rise * fog.start_m + static_cast<float>(eye_z_m - fog.base_z_m)) *
      fog.falloff_per_m;
  const F climb = rise * length_m * fog.falloff_per_m;
  const F last = first + climb;
  if (All(hn::Max(hn::Abs(first), hn::Abs(last)) < 0.3F)) {
    // Most paths stay low, where the series of the mean of exp(-x) is enough.
    const F sum = first + last;
    const F squares = first * first + last * last;
    const F mean = (1.0F - 0.5F * sum) + (squares + first * last) * (1.0F / 6) -
                   sum * squares * (1.0F / 24);
    return mean * (length_m * fog.extinction_per_m);
  }
  // The mean of exp(-x) over the path, from its denser end so as not to
  // overflow. Near level, the quotient cancels and its series takes over.
  const F span = hn::Abs(climb);
  const F mean = Select(span < 0.05F, 1.0F - span * (0.5F - span * (1.0F / 6)),
                        (1.0F - Exp(-span)) / span);
  return Exp(Min(-first - Min(climb, 0), 20)) * mean * length_m *
         fog.extinction_per_m;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_FOG_INL_H_
