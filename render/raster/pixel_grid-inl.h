// Finds the samples that triangles cover, where those lie in rows and columns.
#if defined(ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
#undef ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
#else
#define ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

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

  // `pixels` bound the triangle's samples in the tile. At most kMaxQueued wait
  // for Flush.
  HWY_INLINE void Add(const ReadyTriangle& triangle, const Rect& pixels) {
    Queued& queued = queued_[queued_count_++];
    queued.surface = triangle.surface;
    queued.under = tile_.BlocksUnder(pixels);
    MakeEdges(triangle,
              origin_ + glm::ivec2(queued.under.x0 * kBlockWidth,
                                   queued.under.y0 * kBlockHeight) *
                            kSubpixels,
              queued);
  }

  // Fills each block that the queued triangles may show in, and empties the
  // queue.
  template <typename Fill>
  HWY_INLINE void Flush(const Fill& fill) {
    const Queued* const end = queued_.data() + queued_count_;
    for (const Queued* next = queued_.data(); next != end;)
      FillBlocks(FindBlocks(next, end), fill);
    queued_count_ = 0;
  }

 private:
  static constexpr int kMaxRows = kMaxTileSide / kBlockHeight;
  static constexpr size_t kFullPlaces = 256;
  static constexpr size_t kPlaces = kFullPlaces + kMaxTileBlocks;

  // An edge is a function of whole pixels that is negative outside.
  using PerEdge = std::array<int32_t, 4>;
  struct alignas(16) Queued {
    // The most that it is at any sample of the first block, and how much less
    // it is at each sample of that block's first pixel.
    PerEdge most;
    std::array<PerEdge, kSamples> less;
    std::array<PerEdge, 2> per_px;  // Along x, and along y.
    Rect under;                     // Blocks.
    Surface surface;
  };

  // Lists the blocks of triangles from `next` on, until there are enough.
  HWY_NOINLINE std::span<const int32_t> FindBlocks(const Queued*& next,
                                                   const Queued* end) {
    int32_t* entry = entries_.data();
    size_t place = 0;
    const Queued* queued = next;
    for (; queued != end && place < kFullPlaces; ++queued) {
      // Lanes run along the box's longer side, and the loop across it.
      const std::array<int, 2> first = {queued->under.x0, queued->under.y0};
      const std::array<int, 2> size = {queued->under.width(),
                                       queued->under.height()};
      const size_t along = size[1] > size[0];
      const size_t across = 1 - along;
      const Surface& surface = queued->surface;
      static constexpr int kBlockPx[] = {kBlockWidth, kBlockHeight};
      const int32_t* per_along = queued->per_px[along].data();
      const int32_t* per_across = queued->per_px[across].data();
      // Where in the first block the surface is nearest.
      const auto nearest = [&](int axis, const float* first_px) HWY_ATTR {
        constexpr float kSpreadPx = kSamples > 1 ? 0.5F : 0;
        return hn::IfNegativeThenElse(
                   Splat(surface.nearness[axis]), Splat(-kSpreadPx),
                   Splat(static_cast<float>(kBlockPx[axis] - 1) + kSpreadPx)) +
               first_px[first[axis] * kBlockPx[axis]];
      };
      const I is_tall = SplatInt(-static_cast<int32_t>(along));
      const F x_step_px = AsFloat(is_tall & AsInt(Splat(kBlockWidth)));
      const F y_step_px =
          AsFloat(hn::AndNot(is_tall, AsInt(Splat(kBlockHeight))));
      const I entry_step = SplatInt(kLanes + (1 << (16 + 8 * across)));
      const auto step = [&](int i) HWY_ATTR {
        return SplatInt(per_across[i] * kBlockPx[across]);
      };
      const I step0 = step(0), step1 = step(1), step2 = step(2);
      const ptrdiff_t floor_step = along == 0 ? columns_ : kMaxRows;
      for (int start = 0; start < size[along]; start += kLanes) {
        const I lane = LaneIndex() + SplatInt(start);
        const I lane_px = lane * SplatInt(kBlockPx[along]);
        const auto edge = [&](int i) HWY_ATTR {
          return SplatInt(queued->most[i]) + SplatInt(per_along[i]) * lane_px;
        };
        I e0 = edge(0), e1 = edge(1), e2 = edge(2);
        F x_px =
            nearest(0, x_px_.data()) + ToFloat(hn::AndNot(is_tall, lane_px));
        F y_px = nearest(1, y_px_[0].data()) + ToFloat(is_tall & lane_px);
        const F most = Select(Less(lane, SplatInt(size[along])),
                              Splat(surface.most), Splat(-kClosed));
        I entries = LaneIndex() +
                    hn::ShiftLeftSame(lane, 16 + 8 * static_cast<int>(along)) +
                    SplatInt(static_cast<int32_t>(place) | first[0] << 16 |
                             first[1] << 24);
        const float* floors =
            (along == 0 ? floors_ : floors_by_column_.data()) +
            first[across] * floor_step + first[along] + start;
        for (int line = 0; line < size[across]; ++line) {
          Store(e0, &values_[0][place]);
          Store(e1, &values_[1][place]);
          Store(e2, &values_[2][place]);
          owners_[place / kLanes] = queued;
          const M may_show = hn::Min(Max(Evaluate(surface.nearness, x_px, y_px),
                                         surface.least),
                                     most) > Load(floors);
          entry = Append(entries,
                         hn::AndNot(Less(e0 | e1 | e2, SplatInt(0)), may_show),
                         entry);
          e0 += step0;
          e1 += step1;
          e2 += step2;
          x_px += x_step_px;
          y_px += y_step_px;
          entries += entry_step;
          floors += floor_step;
          place += kLanes;
        }
      }
    }
    next = queued;
    return {entries_.data(), entry};
  }

  template <typename Fill>
  HWY_NOINLINE void FillBlocks(std::span<const int32_t> entries, Fill fill) {
    Block* const blocks = blocks_;
    float* const floors = floors_;
    const size_t columns = columns_;
    for (const uint32_t entry : entries) {
      const size_t place = entry & 0xffff;
      const size_t column = entry >> 16 & 255;
      const size_t row = entry >> 24;
      const Queued& queued = *owners_[place / kLanes];
      const Surface surface = queued.surface;
      Block* block = blocks + (row * columns + column) * kSamples;
      const I per_y0 = SplatInt(queued.per_px[1][0]);
      const I per_y1 = SplatInt(queued.per_px[1][1]);
      const I per_y2 = SplatInt(queued.per_px[1][2]);
      F floor = Splat(kClosed);
      for (int x = 0; x < kBlockWidth; x += kLanes) {
        const auto start = [&](int i) HWY_ATTR {
          return SplatInt(values_[i][place]) +
                 SplatInt(queued.per_px[0][i]) * (LaneIndex() + SplatInt(x));
        };
        const I start0 = start(0), start1 = start(1), start2 = start(2);
        for (int sample = 0; sample < kSamples; ++sample) {
          I e0 = start0 - SplatInt(queued.less[sample][0]);
          I e1 = start1 - SplatInt(queued.less[sample][1]);
          I e2 = start2 - SplatInt(queued.less[sample][2]);
          F x_px = Load(&x_px_[column * kBlockWidth + x]);
          if (kSamples > 1) x_px = x_px + kOffsetsPx[0][sample];
          HWY_UNROLL(4)
          for (int y = 0; y < kBlockHeight; ++y) {
            const F y_px = Splat(y_px_[sample][row * kBlockHeight + y]);
            const F held =
                fill(surface, &queued.surface, e0 | e1 | e2, x_px, y_px,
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

  // `start` is the first block's first sample, in subpixels.
  static HWY_INLINE void MakeEdges(const ReadyTriangle& triangle,
                                   glm::ivec2 start, Queued& queued) {
    const hn::FixedTag<int32_t, 4> edges;
    const hn::RebindToFloat<decltype(edges)> floats;
    const auto set = [&](int32_t value)
                         HWY_ATTR { return hn::Set(edges, value); };
    const auto from_x = hn::LoadU(edges, triangle.x.data());
    const auto from_y = hn::LoadU(edges, triangle.y.data());
    const auto per_x = from_y - hn::ShiftRightLanes<1>(edges, from_y);
    const auto per_y = hn::ShiftRightLanes<1>(edges, from_x) - from_x;
    hn::StoreU(per_x, edges, queued.per_px[0].data());
    hn::StoreU(per_y, edges, queued.per_px[1].data());

    // The way to `start` is whole pixels and a rest, of at most half a pixel.
    const auto to_x = set(start.x) - from_x;
    const auto to_y = set(start.y) - from_y;
    const auto whole_x =
        hn::ShiftRight<kSubpixelBits>(to_x + set(kSubpixels / 2));
    const auto whole_y =
        hn::ShiftRight<kSubpixelBits>(to_y + set(kSubpixels / 2));
    // A sample exactly on an edge belongs to the triangle to its right or
    // below. Samples are whole pixels apart, so dropping the subpixel bits
    // after that keeps every sign, and the steps fit 32 bits.
    const auto bias = hn::BroadcastSignBit(per_x + hn::BroadcastSignBit(per_y));
    const auto rest = per_x * (to_x - hn::ShiftLeft<kSubpixelBits>(whole_x)) +
                      per_y * (to_y - hn::ShiftLeft<kSubpixelBits>(whole_y)) +
                      bias;
    // Where this would wrap, the edge is too far away to cross the tile.
    const auto exact =
        per_x * whole_x + per_y * whole_y + hn::ShiftRight<kSubpixelBits>(rest);
    const auto rough =
        hn::ConvertTo(floats, per_x) * hn::ConvertTo(floats, whole_x) +
        hn::ConvertTo(floats, per_y) * hn::ConvertTo(floats, whole_y);
    const auto far =
        (hn::BitCast(edges, rough) & set(INT32_MIN)) | set(1 << 30);
    const auto at = hn::IfThenElse(
        hn::RebindMask(edges, hn::Abs(rough) < hn::Set(floats, 0x1.ff8p29F)),
        exact, far);

    auto growth = hn::Max(per_x, set(0)) * set(kBlockWidth - 1) +
                  hn::Max(per_y, set(0)) * set(kBlockHeight - 1);
    if constexpr (kSamples > 1)
      growth += hn::ShiftRight<1>(hn::Abs(per_x) + hn::Abs(per_y)) + set(1);
    hn::StoreU(at + growth, edges, queued.most.data());
    hn::StoreU(growth, edges, queued.less[0].data());
    HWY_UNROLL(4)
    for (int i = 1; i < kSamples; ++i) {
      hn::StoreU(growth - hn::ShiftRight<kSubpixelBits>(
                              (rest & set(kSubpixels - 1)) +
                              per_x * set(kSampleOffsets[i][0]) +
                              per_y * set(kSampleOffsets[i][1])),
                 edges, queued.less[i].data());
    }
  }

  const Tile& tile_;
  Block* blocks_;
  float* floors_;
  int columns_;
  glm::ivec2 origin_;  // The tile's first sample, in subpixels.
  alignas(64) std::array<float, kMaxTileSide> x_px_;
  std::array<std::array<float, kMaxTileSide>, kSamples> y_px_;
  std::array<float, kMaxTileBlocks + kLanes> floors_by_column_{};

  int queued_count_ = 0;
  // Each block that was tested has a place, with the most that its edges are
  // there. An entry is the place | column << 16 | row << 24 of one that passed.
  alignas(64) std::array<std::array<int32_t, kPlaces>, 3> values_;
  std::array<const Queued*, kPlaces / kLanes> owners_;
  std::array<int32_t, kPlaces> entries_;
  std::array<Queued, kMaxQueued> queued_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_PIXEL_GRID_INL_H_
