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

// Which of a vector of PackedRects share a pixel with `window`.
HWY_INLINE M Overlaps(const int32_t* lows, const int32_t* highs,
                      PackedRect window) {
  const hn::Repartition<int16_t, IntTag> halves;
  const auto less = [&](I a, I b) HWY_ATTR {
    return hn::BitCast(kI, hn::VecFromMask(halves, hn::BitCast(halves, a) <
                                                       hn::BitCast(halves, b)));
  };
  return Equal(less(Load(lows), SplatInt(window.high)) &
                   less(SplatInt(window.low), Load(highs)),
               SplatInt(-1));
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_OVERLAP_INL_H_
