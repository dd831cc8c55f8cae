#ifndef ROADLENS_RENDER_RASTER_SLOT_TABLE_H_
#define ROADLENS_RENDER_RASTER_SLOT_TABLE_H_

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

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
    // The slots around it that are known to have the same labels, half-open.
    kFirstAlike,
    kEndAlike,
    kColumns,
  };
  using Row = std::array<int32_t, kColumns>;

  SlotTable() = default;
  explicit SlotTable(int32_t slot_count)
      // Few distinct sizes let the buffer pool reuse them.
      : columns_(
            static_cast<int>(std::bit_ceil(slot_count + 4096U)) + kRowAlignment,
            kColumns) {
    for (const auto& [id, tag] :
         {std::pair(kSkyId, Tag::kSky), {kOutsideLensId, Tag::kUnlabeled}}) {
      const int32_t slot = id >> kTriangleBits;
      Set(slot, {-1, static_cast<int32_t>(tag), 0, 0, slot, slot + 1});
    }
  }

  // Thread-safe, as every thread that draws a slot gives it the same values.
  void Set(int32_t slot, const Row& row) {
    for (int column = 0; column < kColumns; ++column)
      Cell(static_cast<Column>(column), slot)
          .store(row[column], std::memory_order_relaxed);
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
