#include "render/raster/coverage.h"

#include <cstring>

#include "absl/functional/function_ref.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/coverage.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

constexpr int32_t One(Lender lender) { return 1 << lender * kLenderBits; }
constexpr Lender Beside(int sample) {
  return kSampleOffsets[sample][0] > 0 ? kRight : kLeft;
}
constexpr Lender Vertical(int sample) {
  return kSampleOffsets[sample][1] > 0 ? kBelow : kAbove;
}

HWY_INLINE I Where(M mask, int32_t value) {
  return AsInt(hn::VecFromMask(kF, mask)) & SplatInt(value);
}

class Sorter {
 public:
  Sorter(const Tile& tile, const Rect& cell)
      : cell_(cell),
        first_(tile.block(tile.BlocksUnder(cell).y0 * tile.columns() +
                          tile.BlocksUnder(cell).x0)),
        row_blocks_(tile.columns() * kMaxSamples) {}

  template <bool kLends>
  void Sort() {
    if (kLends) CopyCenters();
    for (int y = 0; y < cell_.height(); ++y) {
      for (int x = 0; x < cell_.width(); x += kBlockWidth) {
        const Block* block = BlockAt(x, y);
        const int at = y % kBlockHeight * kBlockWidth;
        I differences = SplatInt(0);
        for (int i = at; i < at + kBlockWidth; i += kLanes) {
          const I center = Load(&block->ids[i]);
          if (!kLends) differences = differences | center;
          HWY_UNROLL(4)
          for (int sample = 1; sample < kMaxSamples; ++sample)
            differences = differences | (Load(&block[sample].ids[i]) ^ center);
        }
        strips_[strip_count_].first_pixel = y * kCellWidth + x;
        strip_count_ += !All(Equal(differences, SplatInt(0)));
      }
    }
    for (int strip = 0; strip < strip_count_; ++strip) {
      for (int i = 0; i < kBlockWidth; i += kLanes) Lend<kLends>(strip, i);
    }
  }

  // Few samples get this far, so their surfaces are looked up together.
  void LendBySurface(const SlotTable& slots) {
    const int32_t* surfaces = slots.column(SlotTable::kSurface);
    const size_t count = lone_count_;
    Store(SplatInt(kSkyId), &ids_[count]);
    Store(SplatInt(0), &places_[count]);
    lone_count_ = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      const I id = Load(&ids_[i]);
      const I place = Load(&places_[i]);
      const I pixel = place & SplatInt(kCellPixels - 1);
      const I at =
          pixel + hn::ShiftRight<6>(pixel) * SplatInt(kStride - kCellWidth);
      const I sample = hn::ShiftRight<kSampleShift>(place) & SplatInt(7);
      const M right = Less(sample, SplatInt(3));
      const M below = Equal((sample - SplatInt(2)) & SplatInt(2), SplatInt(2));
      static_assert(Beside(2) == kRight && Beside(3) == kLeft &&
                    Vertical(1) == kBelow && Vertical(2) == kAbove &&
                    Vertical(3) == kAbove && Vertical(4) == kBelow);
      const I surface = Gather(surfaces, hn::ShiftRight<kTriangleBits>(id));
      const auto shares = [&](I step) HWY_ATTR {
        const I other =
            hn::Max(Gather(Center(0, 0), at + step), SplatInt(kSkyId));
        return Equal(surface,
                     Gather(surfaces, hn::ShiftRight<kTriangleBits>(other)));
      };
      I lent = Select(right, SplatInt(One(kRight)), SplatInt(One(kLeft))) &
               Where(shares(Select(right, SplatInt(1), SplatInt(-1))), -1);
      lent = Select(
          shares(Select(below, SplatInt(kStride), SplatInt(-kStride))),
          Select(below, SplatInt(One(kBelow)), SplatInt(One(kAbove))), lent);
      lent = Select(shares(SplatInt(0)), SplatInt(One(kOwn)), lent) &
             Where(Less(SplatInt(kOutsideLensId), id), -1);
      std::array<int32_t, kLanes> ones;
      Store(lent, ones.data());
      for (int lane = 0; lane < kLanes; ++lane) {
        const uint32_t to = places_[i + lane];
        strips_[to >> kStripShift].counts[to % kBlockWidth] += ones[lane];
      }
      AddLone(id, place,
              hn::And(Equal(lent, SplatInt(0)),
                      Less(LaneIndex(),
                           SplatInt(static_cast<int32_t>(count - i)))));
    }
  }

  CellCoverage result() const {
    return {{strips_.data(), static_cast<size_t>(strip_count_)},
            {ids_.data(), lone_count_},
            {places_.data(), lone_count_}};
  }

 private:
  static_assert(kCellWidth == 1 << 6 && kCellPixels == 1 << kSampleShift);
  static constexpr int kStride = kCellWidth + kBlockWidth;
  static constexpr int32_t kNoCenter = -1;

  const Block* BlockAt(int x, int y) const {
    return first_ + y / kBlockHeight * row_blocks_ +
           x / kBlockWidth * kMaxSamples;
  }
  int32_t* Center(int x, int y) {
    return &centers_[(y + 1) * kStride + kBlockWidth + x];
  }

  void CopyCenters() {
    for (size_t i = 0; i < centers_.size(); i += kLanes)
      Store(SplatInt(kNoCenter), &centers_[i]);
    for (int y = 0; y < cell_.height(); ++y) {
      for (int x = 0; x < cell_.width(); x += kLanes) {
        Store(
            Load(&BlockAt(x, y)
                      ->ids[y % kBlockHeight * kBlockWidth + x % kBlockWidth]),
            Center(x, y));
      }
    }
  }

  HWY_INLINE void AddLone(I id, I place, M lanes) {
    Append(id, lanes, &ids_[lone_count_]);
    lone_count_ = Append(place, lanes, &places_[lone_count_]) - places_.data();
  }

  // A centre on the sample's own triangle comes first, so that creases are
  // smooth too; then one on its meshlet.
  template <bool kLends>
  HWY_INLINE void Lend(int strip, int lane) {
    const unsigned pixel = strips_[strip].first_pixel + lane;
    const int x = static_cast<int>(pixel % kCellWidth);
    const int y = static_cast<int>(pixel / kCellWidth);
    const Block* block = BlockAt(x, y);
    const int at = y % kBlockHeight * kBlockWidth + lane;
    const I center = Load(&block->ids[at]);
    const M in_image = Less(LaneIndex(), SplatInt(cell_.width() - x));
    const I place = LaneIndex() + SplatInt(static_cast<int32_t>(pixel) |
                                           strip << kStripShift);
    I counts = SplatInt(One(kOwn));
    HWY_UNROLL(4)
    for (int sample = 1; sample < kMaxSamples; ++sample) {
      const I id = Load(&block[sample].ids[at]);
      I lent =
          Where(Less(id | center, SplatInt(kOutsideLensId + 1)), One(kOwn));
      if constexpr (kLends) {
        const I own = id ^ center;
        const I beside =
            id ^ Load(Center(x + (Beside(sample) == kRight ? 1 : -1), y));
        const I vertical =
            id ^ Load(Center(x, y + (Vertical(sample) == kBelow ? 1 : -1)));
        const auto same = [](I difference) HWY_ATTR {
          return Equal(difference, SplatInt(0));
        };
        const auto near = [&](I difference) HWY_ATTR {
          return same(hn::ShiftRight<kTriangleBits>(difference));
        };
        lent = Where(near(beside), One(Beside(sample)));
        lent = Select(near(vertical), SplatInt(One(Vertical(sample))), lent);
        lent = Select(near(own), SplatInt(One(kOwn)), lent);
        lent = Select(same(beside), SplatInt(One(Beside(sample))), lent);
        lent = Select(same(vertical), SplatInt(One(Vertical(sample))), lent);
        lent = Select(same(own), SplatInt(One(kOwn)), lent);
      }
      counts += lent;
      AddLone(id, place + SplatInt(sample << kSampleShift),
              hn::And(in_image, Equal(lent, SplatInt(0))));
    }
    Store(counts, &strips_[strip].counts[lane]);
  }

  Rect cell_;
  const Block* first_;
  int row_blocks_;
  int strip_count_ = 0;
  size_t lone_count_ = 0;
  // With kNoCenter all around them.
  alignas(64)
      std::array<int32_t, (kCellHeight + 2) * kStride + kBlockWidth> centers_;
  std::array<Strip, kCellPixels / kBlockWidth + 1> strips_;
  std::array<int32_t, (kMaxSamples - 1) * kCellPixels + kLanes> ids_, places_;
};

}  // namespace

void SortSamples(const Tile& tile, const Rect& cell, const SlotTable& slots,
                 Sampling sampling,
                 absl::FunctionRef<void(const CellCoverage&)> keep) {
  Sorter sorter(tile, cell);
  if (sampling == Sampling::kAll) {
    sorter.Sort<false>();
  } else {
    sorter.Sort<true>();
    sorter.LendBySurface(slots);
  }
  keep(sorter.result());
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(SortSamples);

template <typename T>
std::span<const T> CoverageStore::Keep(std::span<const T> values) {
  constexpr size_t kChunkBytes = 256 << 10;
  constexpr size_t kSpareBytes = sizeof(int32_t) * kBlockWidth;
  if (values.empty()) return {};
  if (chunks_.empty() ||
      used_bytes_ + values.size_bytes() + kSpareBytes > kChunkBytes) {
    chunks_.push_back(AcquireBuffer(kChunkBytes));
    used_bytes_ = 0;
  }
  std::byte* to = &chunks_.back()[used_bytes_];
  std::memcpy(to, values.data(), values.size_bytes());
  std::memset(to + values.size_bytes(), 0, kSpareBytes);
  used_bytes_ += values.size_bytes() + kSpareBytes;
  return {reinterpret_cast<const T*>(to), values.size()};
}

CellCoverage CoverageStore::Add(const Tile& tile, const Rect& cell,
                                const SlotTable& slots, Sampling sampling) {
  CellCoverage kept;
  HWY_DYNAMIC_DISPATCH(SortSamples)
  (tile, cell, slots, sampling, [&](const CellCoverage& found) {
    kept = {Keep(found.strips), Keep(found.lone_ids), Keep(found.lone_places)};
  });
  return kept;
}

}  // namespace roadlens::render
#endif
