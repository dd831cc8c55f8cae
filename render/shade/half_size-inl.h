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

#include "render/image/lanes-inl.h"
#include "render/shade/half_size.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

HWY_INLINE F3 LoadPoint(const HalfGeometry& geometry, int x, int y) {
  return {Load(geometry.x_m(y) + x), Load(geometry.y_m(y) + x),
          Load(geometry.z_m(y) + x)};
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
  // An even row is its own neighbour below.
  const int rows[] = {y / 2, std::min((y + 1) / 2, geometry.height() - 1)};
  const auto weight = [&](int parity, int row, int column) HWY_ATTR {
    return DepthLikeness(nearness[parity],
                         Load(geometry.nearness(rows[row]) + x + column));
  };
  const F even[] = {weight(0, 0, 0), weight(0, 1, 0)};
  const F odd[] = {weight(1, 0, 0), weight(1, 1, 0), weight(1, 0, 1),
                   weight(1, 1, 1)};
  const F per_even = 1.0F / (even[0] + even[1]);
  const F per_odd = 1.0F / ((odd[0] + odd[1]) + (odd[2] + odd[3]));
  std::array<std::array<F, 2>, kPlanes> means;
  HWY_UNROLL(3)
  for (size_t i = 0; i < kPlanes; ++i) {
    const float* upper = &planes[i]->At(x, rows[0]);
    const float* lower = &planes[i]->At(x, rows[1]);
    means[i] = {(even[0] * Load(upper) + even[1] * Load(lower)) * per_even,
                ((odd[0] * Load(upper) + odd[1] * Load(lower)) +
                 (odd[2] * Load(upper + 1) + odd[3] * Load(lower + 1))) *
                    per_odd};
  }
  return means;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_HALF_SIZE_INL_H_
