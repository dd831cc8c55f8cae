#ifndef ROADLENS_RENDER_RASTER_SLOT_TABLE_H_
#define ROADLENS_RENDER_RASTER_SLOT_TABLE_H_

#include <atomic>
#include <bit>
#include <cstdint>

#include "core/tag.h"
#include "render/image/plane.h"

namespace roadlens::render {

// A pixel's id is slot << kTriangleBits | triangle, where a slot stands for one
// meshlet of one draw.
inline constexpr int kTriangleBits = 6;
inline constexpr int32_t kSkyId = 0;
inline constexpr int32_t kOutsideLensId = 1 << kTriangleBits;
inline constexpr int32_t kFirstDrawSlot = 2;

constexpr bool IsSurface(int32_t id) {
  return id >= kFirstDrawSlot << kTriangleBits;
}

// What each slot is, in arrays that kernels can gather from. Only the slots
// that were rasterized are filled in, which is far fewer than are in view.
class SlotTable {
 public:
  enum Column {
    kDraw,      // Index of its draw; -1 for the sky and outside the lens.
    kTag,       // Its semantic label.
    kObjectId,  // Its instance label.
    // Equal for the meshlets of one surface, between which no edge shows.
    kSurface,
    kColumns,
  };

  SlotTable() = default;
  explicit SlotTable(int32_t slot_count)
      // Few distinct sizes let the buffer pool reuse them.
      : columns_(static_cast<int>(std::bit_ceil(slot_count + 4096U)),
                 kColumns) {
    Set(kSkyId >> kTriangleBits, -1, Tag::kSky, 0, 0);
    Set(kOutsideLensId >> kTriangleBits, -1, Tag::kUnlabeled, 0, 0);
  }

  // Thread-safe, as every tile that draws a slot gives it the same values.
  void Set(int32_t slot, int draw, Tag tag, uint32_t object_id,
           int32_t surface) {
    Cell(kDraw, slot).store(draw, std::memory_order_relaxed);
    Cell(kTag, slot)
        .store(static_cast<int32_t>(tag), std::memory_order_relaxed);
    Cell(kObjectId, slot)
        .store(static_cast<int32_t>(object_id), std::memory_order_relaxed);
    Cell(kSurface, slot).store(surface, std::memory_order_relaxed);
  }
  int32_t Get(Column column, int32_t slot) const {
    return Cell(column, slot).load(std::memory_order_relaxed);
  }
  const int32_t* column(Column column) const { return columns_.Row(column); }

 private:
  std::atomic_ref<int32_t> Cell(Column column, int32_t slot) const {
    return std::atomic_ref(columns_.At(slot, column));
  }

  mutable Plane<int32_t> columns_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_SLOT_TABLE_H_
