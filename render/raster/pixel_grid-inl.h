// Finds the samples that triangles cover, where those lie in rows and columns.
#if defined(ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
#undef ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
#else
#define ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
#endif

#include <array>
#include <bit>
#include <cstdint>

#include "render/image/lanes-inl.h"
#include "render/raster/fill-inl.h"
#include "render/raster/rasterizer.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Queues the blocks that triangles touch, then fills them all in one loop with
// no branch to guess. Edges are exact integers.
template <int kSamples>
class PixelGrid {
 public:
  PixelGrid(const Pinhole& view, const RasterTarget& target)
      : tile_(target.tile),
        blocks_(target.tile.block(0)),
        floors_(target.tile.floors()),
        columns_(target.tile.columns()),
        origin_{(2 * tile_.pixels().x0 + 1 - view.width) * (kSubpixels / 2),
                (2 * tile_.pixels().y0 + 1 - view.height) * (kSubpixels / 2)} {
    for (int x = 0; x < columns_ * kBlockWidth; x += kLanes) {
      Store(ToFloat(LaneIndex() + SplatInt(x)) +
                static_cast<float>(origin_.x) / kSubpixels,
            &x_px_[x]);
    }
    for (int y = 0; y < tile_.rows() * kBlockHeight; y += kLanes) {
      const F y_px = ToFloat(LaneIndex() + SplatInt(y)) +
                     static_cast<float>(origin_.y) / kSubpixels;
      for (int sample = 0; sample < kSamples; ++sample)
        Store(y_px + kOffsetsPx[1][sample], &y_px_[sample][y]);
    }
    const Rect under = tile_.BlocksUnder(target.window);
    for (int row = under.y0; row < under.y1; ++row) {
      for (int column = under.x0; column < under.x1; ++column)
        floors_by_column_[column * kMaxRows + row] =
            floors_[row * columns_ + column];
    }
  }

  // Whether any sample near `pixels` may hold something farther than
  // `nearness`.
  HWY_INLINE bool MayShow(const Rect& pixels, float nearness) const {
    const Rect under = tile_.BlocksUnder(pixels);
    for (int x = under.x0; x < under.x1; x += kLanes) {
      F farthest = Splat(nearness);
      for (int row = under.y0; row < under.y1; ++row)
        farthest = hn::Min(farthest, Load(floors_ + row * columns_ + x));
      if (Any(hn::And(farthest < nearness,
                      Less(LaneIndex(), SplatInt(under.x1 - x))))) {
        return true;
      }
    }
    return false;
  }

  // Prepares a vector of `triangles` from `first` on, which is below
  // kMaxQueued. The PackedRects bound their samples in the tile.
  HWY_INLINE void Queue(ReadyTriangles triangles, int first, I lows, I highs) {
    const auto set = [&](int field, I values)
                         HWY_ATTR { Store(values, &queue_[field][first]); };
    const I corner = SplatInt(PackedRect{tile_.pixels()}.low);
    const auto [column, row] = BlockOf(lows - corner);
    const auto [last_column, last_row] =
        BlockOf(highs - corner - SplatInt(0x10001));
    // Lanes run along the box's longer side, and a loop across it.
    const M is_tall = Less(last_column - column, last_row - row);
    set(kIsTall, AsInt(hn::VecFromMask(kF, is_tall)));
    set(kLastAlong, hn::Max(last_column - column, last_row - row));
    set(kLastAcross, hn::Min(last_column - column, last_row - row));
    set(kFirstFloor, Select(is_tall, column * SplatInt(kMaxRows) + row,
                            row * SplatInt(columns_) + column));
    set(kFirstEntry,
        hn::ShiftLeft<kColumnShift>(column) | hn::ShiftLeft<kRowShift>(row) |
            hn::ShiftLeft<kOwnerShift>(LaneIndex() + SplatInt(first)));
    const Pair start{
        column * SplatInt(kBlockWidth * kSubpixels) + SplatInt(origin_.x),
        row * SplatInt(kBlockHeight * kSubpixels) + SplatInt(origin_.y)};
    triangles = triangles + first;
    const auto nearest = [&](int axis, I first_sample, int block_px) HWY_ATTR {
      constexpr float kSpreadPx = kSamples > 1 ? 0.5F : 0;
      return AsInt(ToFloat(first_sample) * (1.0F / kSubpixels) +
                   hn::IfNegativeThenElse(
                       Each(triangles, ReadyTriangles::kNearness + axis),
                       Splat(-kSpreadPx),
                       Splat(static_cast<float>(block_px - 1) + kSpreadPx)));
    };
    set(kNearestX, nearest(0, start.first, kBlockWidth));
    set(kNearestY, nearest(1, start.second, kBlockHeight));
    const auto point = [&](int i) HWY_ATTR {
      return Pair{AsInt(Each(triangles, ReadyTriangles::kX + i % 3)),
                  AsInt(Each(triangles, ReadyTriangles::kY + i % 3))};
    };
    HWY_UNROLL(3)
    for (int edge = 0; edge < 3; ++edge) {
      MakeEdge(point(edge), point(edge + 1), start, is_tall,
               [&](int field, I values)
                   HWY_ATTR { set(field + edge, values); });
    }
  }

  // Fills each block that the `chosen` of the queued triangles may show in.
  template <typename Fill>
  HWY_INLINE void Flush(ReadyTriangles triangles, uint64_t chosen,
                        const Fill& fill) {
    while (chosen != 0)
      FillBlocks(triangles, FindBlocks(triangles, chosen), fill);
  }

 private:
  static constexpr int kMaxRows = kMaxTileSide / kBlockHeight;
  static constexpr size_t kFullPlaces = 256;
  static constexpr size_t kPlaces = kFullPlaces + kMaxTileBlocks;
  // An entry is a block's place, row and column, and its triangle's number.
  static constexpr int kRowShift = 10;
  static constexpr int kColumnShift = 16;
  static constexpr int kOwnerShift = 24;
  static_assert(kPlaces <= 1 << kRowShift);

  // What the queue holds for each triangle.
  enum Field {
    kIsTall,  // -1 if its box has more rows of blocks than columns.
    kLastAlong,
    kLastAcross,
    kFirstFloor,
    kFirstEntry,
    // The bits of the point in the first block where its surface is nearest.
    kNearestX,
    kNearestY,
    // The rest are there for each edge, a function of whole pixels that is
    // negative outside. Its change over a pixel, and over a block:
    kPerX,
    kPerY = kPerX + 3,
    kPerAlong = kPerY + 3,
    kPerAcross = kPerAlong + 3,
    // The most that it is at any sample of the first block, and how much less
    // it is at each sample of that block's first pixel.
    kMost = kPerAcross + 3,
    kLess = kMost + 3,
    kFields = kLess + 3 * kSamples,
  };

  // The column and row of the block at x | y << 16 in the tile.
  static HWY_INLINE Pair BlockOf(I pixel) {
    return {
        hn::ShiftRight<std::countr_zero(unsigned{kBlockWidth})>(
            pixel & SplatInt(0xffff)),
        hn::ShiftRight<16 + std::countr_zero(unsigned{kBlockHeight})>(pixel)};
  }

  // Lists the blocks of `chosen` triangles, and takes those out, until there
  // are enough.
  HWY_NOINLINE std::span<const int32_t> FindBlocks(ReadyTriangles triangles,
                                                   uint64_t& chosen) {
    int32_t* entry = entries_.data();
    size_t place = 0;
    uint64_t left = chosen;
    for (; left != 0 && place < kFullPlaces; left &= left - 1) {
      const size_t owner = std::countr_zero(left);
      const auto field = [&](int index) HWY_ATTR {
        return SplatInt(queue_[index][owner]);
      };
      const Direction& direction = directions_[-queue_[kIsTall][owner]];
      const int last_along = queue_[kLastAlong][owner];
      const int last_across = queue_[kLastAcross][owner];
      for (int start = 0; start <= last_along; start += kLanes) {
        const I lane = LaneIndex() + SplatInt(start);
        const auto edge = [&](int i) HWY_ATTR {
          return field(kMost + i) + field(kPerAlong + i) * lane;
        };
        // Lanes past the box are outside, whatever the edges say.
        const I beyond = field(kLastAlong) - lane;
        I e0 = edge(0), e1 = edge(1), e2 = edge(2);
        F x_px =
            AsFloat(field(kNearestX)) + ToFloat(lane) * direction.along_px.x;
        F y_px =
            AsFloat(field(kNearestY)) + ToFloat(lane) * direction.along_px.y;
        I entries = field(kFirstEntry) +
                    lane * SplatInt(direction.entry_along) +
                    (LaneIndex() + SplatInt(static_cast<int32_t>(place)));
        const float* floors =
            direction.floors + queue_[kFirstFloor][owner] + start;
        const Surface surface(triangles + owner);
        for (int line = 0; line <= last_across; ++line) {
          Store(e0, &values_[0][place]);
          Store(e1, &values_[1][place]);
          Store(e2, &values_[2][place]);
          entry =
              Append(entries,
                     hn::AndNot(Less(e0 | e1 | e2 | beyond, SplatInt(0)),
                                surface.Nearness(x_px, y_px) > Load(floors)),
                     entry);
          e0 += field(kPerAcross);
          e1 += field(kPerAcross + 1);
          e2 += field(kPerAcross + 2);
          x_px = x_px + direction.across_px.x;
          y_px = y_px + direction.across_px.y;
          entries += SplatInt(direction.entry_across);
          floors += direction.floors_across;
          place += kLanes;
        }
      }
    }
    chosen = left;
    return {entries_.data(), entry};
  }

  template <typename Fill>
  HWY_NOINLINE void FillBlocks(ReadyTriangles triangles,
                               std::span<const int32_t> entries, Fill fill) {
    Block* const blocks = blocks_;
    float* const floors = floors_;
    const size_t columns = columns_;
    for (const uint32_t entry : entries) {
      const size_t place = entry & ((1 << kRowShift) - 1);
      const size_t row = entry >> kRowShift & (kMaxRows - 1);
      const size_t column = entry >> kColumnShift & 255;
      const size_t owner = entry >> kOwnerShift;
      const auto field = [&](int index) HWY_ATTR {
        return SplatInt(queue_[index][owner]);
      };
      const Surface surface(triangles + owner);
      Block* block = blocks + (row * columns + column) * kSamples;
      const I per_y0 = field(kPerY);
      const I per_y1 = field(kPerY + 1);
      const I per_y2 = field(kPerY + 2);
      F floor = Splat(kClosed);
      for (int x = 0; x < kBlockWidth; x += kLanes) {
        const auto start = [&](int i) HWY_ATTR {
          return SplatInt(values_[i][place]) +
                 field(kPerX + i) * (LaneIndex() + SplatInt(x));
        };
        const I start0 = start(0), start1 = start(1), start2 = start(2);
        for (int sample = 0; sample < kSamples; ++sample) {
          I e0 = start0 - field(kLess + 3 * sample);
          I e1 = start1 - field(kLess + 3 * sample + 1);
          I e2 = start2 - field(kLess + 3 * sample + 2);
          F x_px = Load(&x_px_[column * kBlockWidth + x]);
          if (kSamples > 1) x_px = x_px + kOffsetsPx[0][sample];
          HWY_UNROLL(4)
          for (int y = 0; y < kBlockHeight; ++y) {
            const F y_px = Splat(y_px_[sample][row * kBlockHeight + y]);
            const F held = fill(surface, e0 | e1 | e2, x_px, y_px,
                                &block[sample].nearness[y * kBlockWidth + x]);
            floor = hn::Min(floor, held);
            e0 += per_y0;
            e1 += per_y1;
            e2 += per_y2;
          }
        }
      }
      floors[row * columns + column] =
          floors_by_column_[column * kMaxRows + row] = Least(floor);
      fill.EndBlock();
    }
    fill.Finish();
  }

  // Calls set(field, values) for the first edge's fields. `start` is the first
  // block's first sample, and all three points are in subpixels.
  template <typename Set>
  static HWY_INLINE void MakeEdge(Pair from, Pair to, Pair start, M is_tall,
                                  Set set) {
    const I per_x = from.second - to.second;
    const I per_y = to.first - from.first;
    set(kPerX, per_x);
    set(kPerY, per_y);
    static_assert(kBlockWidth == 1 << 3 && kBlockHeight == 1 << 2);
    const I per_column = hn::ShiftLeft<3>(per_x);
    const I per_row = hn::ShiftLeft<2>(per_y);
    set(kPerAlong, Select(is_tall, per_row, per_column));
    set(kPerAcross, Select(is_tall, per_column, per_row));

    // The way to `start` is whole pixels and a rest, of at most half a pixel.
    const I to_x = start.first - from.first;
    const I to_y = start.second - from.second;
    const I whole_x =
        hn::ShiftRight<kSubpixelBits>(to_x + SplatInt(kSubpixels / 2));
    const I whole_y =
        hn::ShiftRight<kSubpixelBits>(to_y + SplatInt(kSubpixels / 2));
    // A sample exactly on an edge belongs to the triangle to its right or
    // below. Samples are whole pixels apart, so dropping the subpixel bits
    // after that keeps every sign, and the steps fit 32 bits.
    const I bias = hn::BroadcastSignBit(per_x + hn::BroadcastSignBit(per_y));
    const I rest = per_x * (to_x - hn::ShiftLeft<kSubpixelBits>(whole_x)) +
                   per_y * (to_y - hn::ShiftLeft<kSubpixelBits>(whole_y)) +
                   bias;
    // Where this would wrap, the edge is too far away to cross the tile.
    const I exact =
        per_x * whole_x + per_y * whole_y + hn::ShiftRight<kSubpixelBits>(rest);
    const F rough =
        ToFloat(per_x) * ToFloat(whole_x) + ToFloat(per_y) * ToFloat(whole_y);
    const I far = (AsInt(rough) & SplatInt(INT32_MIN)) | SplatInt(1 << 30);
    const I at = Select(hn::Abs(rough) < 0x1.ff8p29F, exact, far);

    I growth = hn::Max(per_column - per_x, SplatInt(0)) +
               hn::Max(per_row - per_y, SplatInt(0));
    if constexpr (kSamples > 1) {
      growth +=
          hn::ShiftRight<1>(hn::Abs(per_x) + hn::Abs(per_y)) + SplatInt(1);
    }
    set(kMost, at + growth);
    set(kLess, growth);
    HWY_UNROLL(4)
    for (int i = 1; i < kSamples; ++i) {
      set(kLess + 3 * i, growth - hn::ShiftRight<kSubpixelBits>(
                                      (rest & SplatInt(kSubpixels - 1)) +
                                      per_x * SplatInt(kSampleOffsets[i][0]) +
                                      per_y * SplatInt(kSampleOffsets[i][1])));
    }
  }

  // The steps from block to block in a wide box or a tall one.
  struct Direction {
    Vec2f along_px, across_px;
    int32_t entry_along, entry_across;
    const float* floors;
    ptrdiff_t floors_across;
  };

  const Tile& tile_;
  Block* blocks_;
  float* floors_;
  int columns_;
  glm::ivec2 origin_;  // The tile's first sample, in subpixels.
  alignas(64) std::array<float, kMaxTileSide> x_px_;
  std::array<std::array<float, kMaxTileSide>, kSamples> y_px_;
  std::array<float, kMaxTileBlocks + kLanes> floors_by_column_{};

  std::array<Direction, 2> directions_ = {{{{kBlockWidth, 0},
                                            {0, kBlockHeight},
                                            1 << kColumnShift,
                                            kLanes + (1 << kRowShift),
                                            floors_,
                                            columns_},
                                           {{0, kBlockHeight},
                                            {kBlockWidth, 0},
                                            1 << kRowShift,
                                            kLanes + (1 << kColumnShift),
                                            floors_by_column_.data(),
                                            kMaxRows}}};

  // Each block that was tested has a place, with the most that its edges are
  // there. Those that passed have entries.
  alignas(64) std::array<std::array<int32_t, kPlaces>, 3> values_;
  std::array<int32_t, kPlaces> entries_;
  // A spare vector in each row spreads them over the cache's sets.
  std::array<std::array<int32_t, kMaxQueued + kLanes>, kFields> queue_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
