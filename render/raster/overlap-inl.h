// Tests many rectangles against one.
#if defined(ROADLENS_RENDER_RASTER_OVERLAP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_OVERLAP_INL_H_
#undef ROADLENS_RENDER_RASTER_OVERLAP_INL_H_
#else
#define ROADLENS_RENDER_RASTER_OVERLAP_INL_H_
#endif

#include <cstdint>

#include "render/image/lanes-inl.h"
#include "render/image/tile.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Lanes as the two coordinates that a PackedRect keeps in each.
using HalfTag = hn::Repartition<int16_t, IntTag>;

HWY_INLINE I MinOfHalves(I a, I b) {
  return hn::BitCast(
      kI, hn::Min(hn::BitCast(HalfTag(), a), hn::BitCast(HalfTag(), b)));
}
HWY_INLINE I MaxOfHalves(I a, I b) {
  return hn::BitCast(
      kI, hn::Max(hn::BitCast(HalfTag(), a), hn::BitCast(HalfTag(), b)));
}

// The PackedRect around those in the lanes.
HWY_INLINE PackedRect Around(I lows, I highs) {
  const auto each = [](I halves, auto reduce) HWY_ATTR {
    return hn::GetLane(reduce(halves & SplatInt(0xffff)) |
                       hn::ShiftLeft<16>(reduce(hn::ShiftRight<16>(halves))));
  };
  return {each(lows, [](I v) HWY_ATTR { return hn::MinOfLanes(kI, v); }),
          each(highs, [](I v) HWY_ATTR { return hn::MaxOfLanes(kI, v); })};
}
// The low corner of a rectangle that adds nothing to such a union.
inline constexpr int32_t kNoLow = 0x7fff7fff;

// Which of a vector of PackedRects share a pixel with `window`.
HWY_INLINE M Overlaps(I lows, I highs, PackedRect window) {
  const HalfTag halves;
  const auto less = [&](I a, I b) HWY_ATTR {
    return hn::BitCast(kI, hn::VecFromMask(halves, hn::BitCast(halves, a) <
                                                       hn::BitCast(halves, b)));
  };
  return Equal(
      less(lows, SplatInt(window.high)) & less(SplatInt(window.low), highs),
      SplatInt(-1));
}
HWY_INLINE M Overlaps(const int32_t* lows, const int32_t* highs,
                      PackedRect window) {
  return Overlaps(Load(lows), Load(highs), window);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_OVERLAP_INL_H_
