// Reads half-size geometry, and enlarges half-size results.
#if defined(ROADLENS_RENDER_SHADE_HALF_SIZE_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_HALF_SIZE_INL_H_
#undef ROADLENS_RENDER_SHADE_HALF_SIZE_INL_H_
#else
#define ROADLENS_RENDER_SHADE_HALF_SIZE_INL_H_
#endif

#include <algorithm>
#include <array>

#include "render/image/simd-inl.h"
#include "render/shade/half_size.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

HWY_INLINE F3 LoadPoint(const HalfGeometry& geometry, int x, int y) {
  return {Load(geometry.x_m(y) + x), Load(geometry.y_m(y) + x),
          Load(geometry.z_m(y) + x)};
}

// Values 0, 2, 4, ... and 1, 3, 5, ... of two vectors' worth.
HWY_INLINE std::array<F, 2> LoadEvenOdd(const float* from) {
  std::array<F, 2> halves;
  hn::LoadInterleaved2(kF, from, halves[0], halves[1]);
  return halves;
}

// How much a value at `other` nearness says about one at `nearness`.
HWY_INLINE F DepthLikeness(F nearness, F other) {
  return hn::Max(nearness - 6.0F * hn::Abs(other - nearness), nearness * 1e-4F);
}

// The full-size pixels from (2x, y) on, even columns and odd, of half-size
// planes whose padding is finite and whose rows have one value to spare.
template <size_t kPlanes>
HWY_INLINE std::array<std::array<F, 2>, kPlanes> Enlarge(
    const HalfGeometry& geometry,
    const std::array<const Plane<float>*, kPlanes>& planes, int x, int y) {
  const std::array<F, 2> nearness =
      LoadEvenOdd(&geometry.visibility().nearness().At(2 * x, y));
  std::array<std::array<F, 2>, kPlanes> sums;
  sums.fill({Splat(0), Splat(0)});
  std::array<F, 2> weights = {Splat(0), Splat(0)};
  for (int row = y / 2; row <= std::min((y + 1) / 2, geometry.height() - 1);
       ++row) {
    for (const auto& [parity, column] : {std::pair{0, x}, {1, x}, {1, x + 1}}) {
      const F weight = DepthLikeness(nearness[parity],
                                     Load(geometry.nearness(row) + column));
      weights[parity] = weights[parity] + weight;
      for (size_t i = 0; i < kPlanes; ++i)
        sums[i][parity] =
            sums[i][parity] + weight * Load(&planes[i]->At(column, row));
    }
  }
  for (int parity = 0; parity < 2; ++parity) {
    const F inverse = 1.0F / weights[parity];
    for (size_t i = 0; i < kPlanes; ++i)
      sums[i][parity] = sums[i][parity] * inverse;
  }
  return sums;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_HALF_SIZE_INL_H_
