// Reads and writes of planes shared by the camera's kernels.
#if defined(ROADLENS_RENDER_POST_SAMPLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_POST_SAMPLE_INL_H_
#undef ROADLENS_RENDER_POST_SAMPLE_INL_H_
#else
#define ROADLENS_RENDER_POST_SAMPLE_INL_H_
#endif

#include <algorithm>

#include "render/image/simd-inl.h"
#include "render/post/rgb_row.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

HWY_INLINE F3 Load(const RgbRow& row, int x) {
  return {Load(row.r + x), Load(row.g + x), Load(row.b + x)};
}
HWY_INLINE void Store(F3 color, const RgbRow& row, int x) {
  Store(color.x, row.r + x);
  Store(color.y, row.g + x);
  Store(color.z, row.b + x);
}

// The columns x, x + 1, ...
HWY_INLINE I Columns(int x) { return LaneIndex() + SplatInt(x); }
HWY_INLINE I ClampIndex(I index, int count) {
  return hn::Min(hn::Max(index, SplatInt(0)), SplatInt(count - 1));
}

// The values from (x, y) on. Beyond its edges a plane repeats them.
HWY_INLINE F LoadClamped(const Plane<float>& plane, int x, int y) {
  const float* row = plane.Row(std::clamp(y, 0, plane.height() - 1));
  if (x >= 0 && x + kLanes <= plane.width()) return Load(row + x);
  return Gather(row, ClampIndex(Columns(x), plane.width()));
}
HWY_INLINE F3 LoadClamped(const RgbPlanes& planes, int x, int y) {
  return {LoadClamped(planes.r, x, y), LoadClamped(planes.g, x, y),
          LoadClamped(planes.b, x, y)};
}

// Interpolates at pixel coordinates, repeating the edges.
HWY_INLINE F Bilinear(const Plane<float>& plane, F x_px, F y_px) {
  const F left = hn::Floor(x_px - 0.5F);
  const F top = hn::Floor(y_px - 0.5F);
  const I one = SplatInt(1);
  const I x0 = ClampIndex(RoundToInt(left), plane.width());
  const I x1 = ClampIndex(RoundToInt(left) + one, plane.width());
  const I y0 =
      ClampIndex(RoundToInt(top), plane.height()) * SplatInt(plane.stride());
  const I y1 = ClampIndex(RoundToInt(top) + one, plane.height()) *
               SplatInt(plane.stride());
  const float* values = plane.Row(0);
  const F across = x_px - 0.5F - left;
  return Lerp(Lerp(Gather(values, y0 + x0), Gather(values, y0 + x1), across),
              Lerp(Gather(values, y1 + x0), Gather(values, y1 + x1), across),
              y_px - 0.5F - top);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_POST_SAMPLE_INL_H_
