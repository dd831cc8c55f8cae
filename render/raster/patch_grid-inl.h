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
#include <cmath>
#include <cstdint>

#include "render/raster/fill-inl.h"
#include "render/raster/overlap-inl.h"
#include "render/raster/rasterizer.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// A bit for each of the patch's blocks that touch the face's `pixels`.
HWY_INLINE uint64_t BlocksUnder(const LensPatch& patch, const Rect& pixels) {
  static_assert(kPatchBlocks == 64);
  const PackedRect window(pixels);
  uint64_t blocks = 0;
  HWY_UNROLL(8)
  for (int i = 0; i < kPatchBlocks; i += kLanes)
    blocks |= uint64_t{Bits(Overlaps(&patch.lows[i], &patch.highs[i], window))}
              << i;
  return blocks;
}

// As PixelGrid, but each sample is tested where its own ray crosses the face.
// That takes floats, so edges are moved out by more than they can be rounded.
template <int kSamples>
class PatchGrid {
 public:
  PatchGrid(const Pinhole& view, const RasterTarget& target)
      : blocks_(target.tile.block(0)),
        floors_(target.tile.floors()),
        patch_(*target.patch),
        slack_px_(0x1p-21 * std::max(view.width, view.height)) {}

  HWY_INLINE bool MayShow(const Rect& pixels, float nearness) const {
    const PackedRect window(pixels);
    for (int i = 0; i < kPatchBlocks; i += kLanes) {
      if (Any(hn::And(Overlaps(&patch_.lows[i], &patch_.highs[i], window),
                      Load(floors_ + i) < nearness))) {
        return true;
      }
    }
    return false;
  }

  HWY_INLINE void Add(const ReadyTriangle& triangle, const Rect& pixels) {
    uint64_t left = BlocksUnder(patch_, pixels);
    const std::array<Vec3f, 3> edges = {
        MakeEdge(triangle, 0), MakeEdge(triangle, 1), MakeEdge(triangle, 2)};
    const I owner = LaneIndex() + SplatInt(queued_count_ * kPatchBlocks);
    queued_[queued_count_++] = {edges, &triangle.surface};
    int32_t* end = entries_.data() + entry_count_;
    constexpr uint64_t kVector = (1 << kLanes) - 1;
    while (left != 0) {
      const int first = std::countr_zero(left) & -kLanes;
      const F x_px = Load(&patch_.middle_x_px[first]);
      const F y_px = Load(&patch_.middle_y_px[first]);
      const auto most = [&](const Vec3f& edge) HWY_ATTR {
        return AsInt(Evaluate(edge, x_px, y_px) +
                     Load(&patch_.reach_x_px[first]) * std::abs(edge.x) +
                     Load(&patch_.reach_y_px[first]) * std::abs(edge.y));
      };
      const Surface& surface = triangle.surface;
      const M may_show =
          Nearness(surface,
                   x_px + hn::CopySignToAbs(Load(&patch_.reach_x_px[first]),
                                            Splat(surface.nearness.x)),
                   y_px + hn::CopySignToAbs(Load(&patch_.reach_y_px[first]),
                                            Splat(surface.nearness.y))) >
          Load(floors_ + first);
      const I under = SplatInt(static_cast<int32_t>(left >> first))
                      << (SplatInt(31) - LaneIndex());
      const I inside =
          hn::AndNot(most(edges[0]) | most(edges[1]) | most(edges[2]), under);
      end = Append(owner + SplatInt(first),
                   hn::And(Less(inside, SplatInt(0)), may_show), end);
      left &= ~(kVector << first);
    }
    entry_count_ = static_cast<int>(end - entries_.data());
  }

  template <typename Fill>
  HWY_NOINLINE void Flush(Fill fill) {
    for (const uint32_t entry : std::span(entries_.data(), entry_count_)) {
      const std::array<Vec3f, 3> edges = queued_[entry / kPatchBlocks].edges;
      const Surface surface = *queued_[entry / kPatchBlocks].surface;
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
          floor = hn::Min(floor,
                          fill(surface, queued_[entry / kPatchBlocks].surface,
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
    queued_count_ = entry_count_ = 0;
  }

 private:
  struct Queued {
    std::array<Vec3f, 3> edges;  // Planes that are negative outside.
    const Surface* surface;
  };

  HWY_INLINE Vec3f MakeEdge(const ReadyTriangle& triangle, int from) const {
    const double per_x = triangle.y[from] - triangle.y[from + 1];
    const double per_y = triangle.x[from + 1] - triangle.x[from];
    return {
        per_x, per_y,
        slack_px_ * (std::abs(per_x) + std::abs(per_y)) -
            (per_x * triangle.x[from] + per_y * triangle.y[from]) / kSubpixels};
  }

  Block* blocks_;
  float* floors_;
  const LensPatch& patch_;
  double slack_px_;
  int queued_count_ = 0;
  int entry_count_ = 0;
  std::array<Queued, kMaxQueued> queued_;
  // A triangle's place in `queued_` x kPatchBlocks + a block that it touches.
  std::array<int32_t, kMaxQueued * kPatchBlocks + kLanes> entries_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_PATCH_GRID_INL_H_
