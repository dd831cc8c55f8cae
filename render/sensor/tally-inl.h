// Turns the pixels of a tile's blocks into sightings.
#if defined(ROADLENS_RENDER_SENSOR_TALLY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SENSOR_TALLY_INL_H_
#undef ROADLENS_RENDER_SENSOR_TALLY_INL_H_
#else
#define ROADLENS_RENDER_SENSOR_TALLY_INL_H_
#endif

#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "render/image/simd-inl.h"
#include "render/raster/visibility.h"
#include "render/sensor/sightings.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The pixels of each draw in one tile.
class Tally {
 public:
  Tally(const Visibility& visibility, const Tile& tile)
      : visibility_(visibility), corner_(tile.pixels().x0, tile.pixels().y0) {
    draws_.fill(-1);
  }

  // `pixels` has a bit for each pixel of the block at (x, y).
  HWY_INLINE void Add(unsigned draw, uint32_t pixels, int x, int y) {
    const size_t i = draw % kEntries;
    if (HWY_UNLIKELY(draws_[i] != static_cast<int>(draw))) {
      Close(i);
      draws_[i] = static_cast<int>(draw);
      entries_[i] = {};
    }
    entries_[i].pixels += std::popcount(pixels);
    entries_[i].by_column[static_cast<unsigned>(x - corner_.x) / kBlockWidth] |=
        pixels;
    entries_[i].by_row[static_cast<unsigned>(y - corner_.y) / kBlockHeight] |=
        pixels;
  }

  void Report(Sightings& sightings) {
    for (size_t i = 0; i < kEntries; ++i) Close(i);
    if (!found_.empty()) sightings.Add(found_);
  }

 private:
  static constexpr size_t kEntries = 64;

  struct Entry {
    int pixels;
    // The union of the bits of each column of blocks, and of each row.
    std::array<uint32_t, kMaxTileSide / kBlockWidth> by_column;
    std::array<uint32_t, kMaxTileSide / kBlockHeight> by_row;
  };

  // The first and the last of `bits` that is not zero.
  static std::pair<int, int> Ends(std::span<const uint32_t> bits) {
    uint32_t used = 0;
    for (size_t i = 0; i < bits.size(); i += kLanes) {
      used |=
          Bits(hn::Not(Equal(Load(reinterpret_cast<const int32_t*>(&bits[i])),
                             SplatInt(0))))
          << i;
    }
    return {std::countr_zero(used), 31 - std::countl_zero(used)};
  }

  HWY_NOINLINE void Close(size_t i) {
    if (draws_[i] < 0) return;
    const Entry& entry = entries_[i];
    const auto columns = [&](int column) -> uint8_t {
      const uint32_t halves =
          entry.by_column[column] | entry.by_column[column] >> 16;
      return halves | halves >> 8;
    };
    const auto [left, right] = Ends(entry.by_column);
    const auto [top, bottom] = Ends(entry.by_row);
    found_.push_back(
        {visibility_.draws()[draws_[i]].instance->object_id,
         entry.pixels,
         {corner_.x + left * kBlockWidth + std::countr_zero(columns(left)),
          corner_.y + top * kBlockHeight +
              std::countr_zero(entry.by_row[top]) / kBlockWidth,
          corner_.x + (right + 1) * kBlockWidth -
              std::countl_zero(columns(right)),
          corner_.y + (bottom + 1) * kBlockHeight -
              std::countl_zero(entry.by_row[bottom]) / kBlockWidth},
         draws_[i]});
  }

  const Visibility& visibility_;
  glm::ivec2 corner_;
  std::array<int, kEntries> draws_;  // By the low bits of their numbers.
  std::array<Entry, kEntries> entries_;
  std::vector<Sighting> found_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SENSOR_TALLY_INL_H_
