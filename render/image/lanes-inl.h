// Work that is done once for all the lanes that share a key.
#if defined(ROADLENS_RENDER_IMAGE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_IMAGE_LANES_INL_H_
#undef ROADLENS_RENDER_IMAGE_LANES_INL_H_
#else
#define ROADLENS_RENDER_IMAGE_LANES_INL_H_
#endif

#include <array>
#include <bit>

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Calls visit(key, lanes) for each distinct key among the `active` lanes.
// Neighbouring pixels mostly agree, which makes this cheaper than gathers.
template <typename Visit>
HWY_INLINE void ForEachKey(I keys, M active, Visit visit) {
  alignas(32) std::array<int32_t, kLanes> values;
  Store(keys, values.data());
  for (unsigned left = Bits(active); left != 0;) {
    const int32_t key = values[std::countr_zero(left)];
    const M lanes = hn::And(Equal(keys, SplatInt(key)), active);
    left &= ~Bits(lanes);
    visit(key, lanes);
  }
}

HWY_INLINE M AllLanes() { return Equal(SplatInt(0), SplatInt(0)); }

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_IMAGE_LANES_INL_H_
