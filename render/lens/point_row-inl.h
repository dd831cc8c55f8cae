// Vector access to a PointRow.
#if defined(ROADLENS_RENDER_LENS_POINT_ROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_LENS_POINT_ROW_INL_H_
#undef ROADLENS_RENDER_LENS_POINT_ROW_INL_H_
#else
#define ROADLENS_RENDER_LENS_POINT_ROW_INL_H_
#endif

#include "render/image/simd-inl.h"
#include "render/lens/lens.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

HWY_INLINE F3 Load(const PointRow& row, int i) {
  return {Load(row.x + i), Load(row.y + i), Load(row.z + i)};
}
HWY_INLINE void Store(F3 points, const PointRow& row, int i) {
  Store(points.x, row.x + i);
  Store(points.y, row.y + i);
  Store(points.z, row.z + i);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_LENS_POINT_ROW_INL_H_
