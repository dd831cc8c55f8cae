#ifndef ROADLENS_RENDER_RASTER_SLOT_TABLE_H_
#define ROADLENS_RENDER_RASTER_SLOT_TABLE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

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
    // The ids around its own that are known to have the same labels, half-open.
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
      Set(slot, {-1, static_cast<int32_t>(tag), 0, 0, id, id + 1});
    }
  }

  void Set(int32_t slot, const Row& row) {
    for (int column = 0; column < kColumns; ++column)
      columns_.At(slot, column) = row[column];
    filled_.push_back(slot);
  }
  // Takes in what another thread has filled in for the same image.
  void Merge(const SlotTable& other) {
    for (int column = 0; column < kColumns; ++column) {
      for (const int32_t slot : other.filled_)
        columns_.At(slot, column) = other.columns_.At(slot, column);
    }
  }

  int32_t Get(Column column, int32_t slot) const {
    return columns_.At(slot, column);
  }
  const int32_t* column(Column column) const { return columns_.Row(column); }

 private:
  Plane<int32_t> columns_;
  std::vector<int32_t> filled_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_SLOT_TABLE_H_
