#include "render/raster/draw_finder.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/draw_finder.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/raster/overlap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

void Pick(const DrawRects& from, const Rect& window, DrawRects& to) {
  if (to.lows.size() < from.count + kMeshPadding) {
    for (std::vector<int32_t>* values : {&to.lows, &to.highs, &to.indices})
      values->resize(from.count + kMeshPadding);
  }
  const PackedRect packed(window);
  int32_t* lows = to.lows.data();
  int32_t* highs = to.highs.data();
  int32_t* indices = to.indices.data();
  for (size_t i = 0; i < from.count; i += kLanes) {
    const M touches = Overlaps(&from.lows[i], &from.highs[i], packed);
    lows = Append(Load(&from.lows[i]), touches, lows);
    highs = Append(Load(&from.highs[i]), touches, highs);
    indices = Append(Load(&from.indices[i]), touches, indices);
  }
  Store(SplatInt(0), highs);  // So that the spare lanes touch nothing.
  to.count = indices - to.indices.data();
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(Pick);

DrawRects::DrawRects(std::span<const Draw> draws)
    : count(draws.size()),
      lows(count + kMeshPadding),
      highs(count + kMeshPadding),
      indices(count + kMeshPadding) {
  for (size_t i = 0; i < count; ++i) {
    const PackedRect rect(draws[i].pixels());
    lows[i] = rect.low;
    highs[i] = rect.high;
    indices[i] = static_cast<int32_t>(i);
  }
}

std::span<const int32_t> DrawFinder::Find(const DrawRects& all,
                                          const Rect& window) {
  if (window.y0 < band_.y0 || window.y1 > band_.y1) {
    constexpr int kStep = 32;
    band_ = {0, window.y0 & -kStep, kMaxImageSide,
             (window.y1 + kStep - 1) & -kStep};
    HWY_DYNAMIC_DISPATCH(Pick)(all, band_, in_band_);
  }
  HWY_DYNAMIC_DISPATCH(Pick)(in_band_, window, in_window_);
  return {in_window_.indices.data(), in_window_.count};
}

}  // namespace roadlens::render
#endif
