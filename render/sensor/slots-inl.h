// Reads what the slot table says of pixels.
#if defined(ROADLENS_RENDER_SENSOR_SLOTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SENSOR_SLOTS_INL_H_
#undef ROADLENS_RENDER_SENSOR_SLOTS_INL_H_
#else
#define ROADLENS_RENDER_SENSOR_SLOTS_INL_H_
#endif

#include "render/image/simd-inl.h"
#include "render/raster/slot_table.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// A SlotTable column's values for a vector of pixel ids.
HWY_INLINE I LookUp(const int32_t* column, const int32_t* ids) {
  const I slots = hn::ShiftRight<kTriangleBits>(Load(ids));
  const int32_t first = ids[0] >> kTriangleBits;
  return All(Equal(slots, SplatInt(first))) ? SplatInt(column[first])
                                            : Gather(column, slots);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SENSOR_SLOTS_INL_H_
