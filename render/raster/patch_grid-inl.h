// Finds the samples that triangles cover, where a lens has scattered those.
#if defined(ROADLENS_RENDER_RASTER_PATCH_GRID_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_PATCH_GRID_INL_H_
#undef ROADLENS_RENDER_RASTER_PATCH_GRID_INL_H_
#else
#define ROADLENS_RENDER_RASTER_PATCH_GRID_INL_H_
#endif

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "render/raster/fill-inl.h"
#include "render/raster/overlap-inl.h"
#include "render/raster/rasterizer.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// As PixelGrid, but each sample is tested where its own ray crosses the face.
// That takes floats, so edges are moved out by more than they can be rounded.
template <int kSamples>
class PatchGrid {
 public:
  PatchGrid(const Pinhole& view, const RasterTarget& target)
      : blocks_(target.tile.block(0)),
        floors_(target.tile.floors()),
        patch_(*target.patch),
        slack_px_(0x1p-21F *
                  static_cast<float>(std::max(view.width, view.height))) {
    for (int run = 0; run < kRuns; ++run) {
      const I highs = Load(&patch_.highs[run * kLanes]);
      const PackedRect all =
          Around(Select(Equal(highs, SplatInt(0)), SplatInt(kNoLow),
                        Load(&patch_.lows[run * kLanes])),
                 highs);
      run_lows_[run] = all.low;
      run_highs_[run] = all.high;
    }
  }

  HWY_INLINE bool MayShow(const Rect& pixels, float nearness) const {
    const PackedRect window(pixels);
    for (unsigned runs = RunsUnder(window); runs != 0; runs &= runs - 1) {
      const int i = std::countr_zero(runs) * kLanes;
      if (Any(hn::And(Overlaps(&patch_.lows[i], &patch_.highs[i], window),
                      Load(floors_ + i) < nearness))) {
        return true;
      }
    }
    return false;
  }

  HWY_INLINE void Queue(ReadyTriangles triangles, int first, I lows, I highs) {
    Store(lows, &lows_[first]);
    Store(highs, &highs_[first]);
    for (int run = 0; run < kRuns; ++run) {
      touching_[run] |= uint64_t{Bits(Overlaps(
                            lows, highs, {run_lows_[run], run_highs_[run]}))}
                        << first;
    }
    const auto corner = [&](int column, int i) HWY_ATTR {
      return AsInt(Each(triangles + first, column + i % 3));
    };
    HWY_UNROLL(3)
    for (int i = 0; i < 3; ++i) {
      const I x = corner(ReadyTriangles::kX, i);
      const I y = corner(ReadyTriangles::kY, i);
      const F per_x = ToFloat(y - corner(ReadyTriangles::kY, i + 1));
      const F per_y = ToFloat(corner(ReadyTriangles::kX, i + 1) - x);
      Store(per_x, &edges_[i][0][first]);
      Store(per_y, &edges_[i][1][first]);
      Store(slack_px_ * (hn::Abs(per_x) + hn::Abs(per_y)) -
                SumOfProducts(per_x, x, per_y, y) * (1.0F / kSubpixels),
            &edges_[i][2][first]);
    }
  }

  template <typename Fill>
  HWY_INLINE void Flush(ReadyTriangles triangles, uint64_t chosen,
                        const Fill& fill) {
    FillBlocks(triangles, FindBlocks(triangles, chosen), fill);
  }

 private:
  // A run is one vector's worth of blocks.
  static constexpr int kRuns = kPatchBlocks / kLanes;

  using Edges = std::array<F3, 3>;  // Planes that are negative outside.

  // a x + b y for whole numbers below 2^22, as precise as the sum can be. The
  // products may be far larger, so what rounding loses is found in integers.
  static HWY_INLINE F SumOfProducts(F a, I x, F b, I y) {
    const F rough = a * ToFloat(x) + b * ToFloat(y);
    const F high = hn::Round(rough * 0x1p-24F);
    const I exact = hn::ConvertTo(kI, a) * x + hn::ConvertTo(kI, b) * y;
    return high * 0x1p24F +
           ToFloat(exact - hn::ShiftLeft<24>(RoundToInt(high)));
  }

  HWY_INLINE unsigned RunsUnder(PackedRect window) const {
    unsigned runs = 0;
    for (int i = 0; i < kRuns; i += kLanes)
      runs |= Bits(Overlaps(&run_lows_[i], &run_highs_[i], window)) << i;
    return runs;
  }

  HWY_INLINE Edges EdgesOf(size_t owner) const {
    const auto edge = [&](int i) HWY_ATTR {
      return F3{Splat(edges_[i][0][owner]), Splat(edges_[i][1][owner]),
                Splat(edges_[i][2][owner])};
    };
    return {edge(0), edge(1), edge(2)};
  }

  HWY_NOINLINE std::span<const int32_t> FindBlocks(ReadyTriangles triangles,
                                                   uint64_t chosen) {
    int32_t* end = entries_.data();
    for (int run = 0; run < kRuns; ++run) {
      const int first = run * kLanes;
      const F x_px = Load(&patch_.middle_x_px[first]);
      const F y_px = Load(&patch_.middle_y_px[first]);
      const F reach_x_px = Load(&patch_.reach_x_px[first]);
      const F reach_y_px = Load(&patch_.reach_y_px[first]);
      for (uint64_t left = chosen & std::exchange(touching_[run], 0); left != 0;
           left &= left - 1) {
        const int owner = std::countr_zero(left);
        const Edges edges = EdgesOf(owner);
        const Surface surface(triangles + owner);
        const auto most = [&](const F3& edge) HWY_ATTR {
          return AsInt(Evaluate(edge, x_px, y_px) +
                       reach_x_px * hn::Abs(edge.x) +
                       reach_y_px * hn::Abs(edge.y));
        };
        const M may_show =
            surface.Nearness(
                x_px + hn::CopySignToAbs(reach_x_px, surface.plane.x),
                y_px + hn::CopySignToAbs(reach_y_px, surface.plane.y)) >
            Load(floors_ + first);
        const M under = Overlaps(&patch_.lows[first], &patch_.highs[first],
                                 {lows_[owner], highs_[owner]});
        const M outside =
            Less(most(edges[0]) | most(edges[1]) | most(edges[2]), SplatInt(0));
        end = Append(LaneIndex() + SplatInt(owner * kPatchBlocks + first),
                     hn::AndNot(outside, hn::And(under, may_show)), end);
      }
    }
    return {entries_.data(), end};
  }

  template <typename Fill>
  HWY_NOINLINE void FillBlocks(ReadyTriangles triangles,
                               std::span<const int32_t> entries, Fill fill) {
    for (const uint32_t entry : entries) {
      const Edges edges = EdgesOf(entry / kPatchBlocks);
      const Surface surface(triangles + entry / kPatchBlocks);
      const LensPatch::Rays& rays = patch_.rays[entry % kPatchBlocks];
      Block* block = blocks_ + entry % kPatchBlocks * kSamples;
      F floor = Splat(kClosed);
      for (int sample = 0; sample < kSamples; ++sample, ++block) {
        const Vec2f offset_px =
            kSamples == 1 ? Vec2f(0) : patch_.sample_offsets_px[sample];
        HWY_UNROLL(4)
        for (int at = 0; at < kBlockPixels; at += kLanes) {
          F x_px = Load(&rays.x_px[at]);
          F y_px = Load(&rays.y_px[at]);
          if (kSamples > 1) {
            x_px = x_px + offset_px.x;
            y_px = y_px + offset_px.y;
          }
          floor =
              hn::Min(floor, fill(surface,
                                  AsInt(Evaluate(edges[0], x_px, y_px)) |
                                      AsInt(Evaluate(edges[1], x_px, y_px)) |
                                      AsInt(Evaluate(edges[2], x_px, y_px)),
                                  x_px, y_px, &block->nearness[at]));
        }
      }
      floors_[entry % kPatchBlocks] = Least(floor);
      fill.EndBlock();
    }
    fill.Finish();
  }

  Block* blocks_;
  float* floors_;
  const LensPatch& patch_;
  float slack_px_;
  std::array<int32_t, kRuns> run_lows_, run_highs_;
  std::array<uint64_t, kRuns> touching_{};  // A bit for each queued triangle.
  std::array<int32_t, kMaxQueued> lows_, highs_;
  std::array<std::array<std::array<float, kMaxQueued>, 3>, 3> edges_;
  // A triangle's number x kPatchBlocks + a block that it touches.
  std::array<int32_t, kMaxQueued * kPatchBlocks + kLanes> entries_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_PATCH_GRID_INL_H_
