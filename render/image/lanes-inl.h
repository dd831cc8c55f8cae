// Operations across the lanes of a vector.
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

HWY_INLINE float Sum(F lanes) { return hn::GetLane(hn::SumOfLanes(kF, lanes)); }

struct Pair {
  I first, second;
};

// base[index] and base[index + 1], for indices below 2^29. Fetching both as one
// 64-bit value halves the loads.
HWY_INLINE Pair GatherPairs(const void* base, I index) {
  const hn::Repartition<int64_t, IntTag> wide;
  const hn::RebindToUnsigned<decltype(wide)> bits;
  const auto offsets = hn::BitCast(bits, hn::ShiftLeft<2>(index));
  const auto fetch = [&](auto offset) HWY_ATTR {
    return hn::BitCast(bits,
                       hn::GatherOffset(wide, static_cast<const int64_t*>(base),
                                        hn::BitCast(wide, offset)));
  };
  const auto even = fetch(offsets & hn::Set(bits, 0xffffffff));
  const auto odd = fetch(hn::ShiftRight<32>(offsets));
  return {hn::OddEven(hn::BitCast(kI, hn::ShiftLeft<32>(odd)),
                      hn::BitCast(kI, even)),
          hn::OddEven(hn::BitCast(kI, odd),
                      hn::BitCast(kI, hn::ShiftRight<32>(even)))};
}

HWY_INLINE M AllLanes() { return Equal(SplatInt(0), SplatInt(0)); }

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_IMAGE_LANES_INL_H_
