// Fills one snapped triangle into one tile.
#if defined(ROADLENS_RENDER_RASTER_FILL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_FILL_INL_H_
#undef ROADLENS_RENDER_RASTER_FILL_INL_H_
#else
#define ROADLENS_RENDER_RASTER_FILL_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>

#include "render/image/simd-inl.h"
#include "render/raster/rasterizer.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

inline constexpr int kSubpixels = 1 << kSubpixelBits;

// In 1/256 of a pixel from the centre of the tile's first pixel.
struct Snapped {
  int32_t x, y;
};

// One tile of one sample position.
struct TileTarget {
  float* nearness;
  int32_t* ids;
  Snapped offset;
  // Where its first sample is, in pixels from the middle of the image.
  Vec2f origin_px;
};

// One level of a CoverageMask.
struct Mask {
  const int32_t* words = nullptr;
  int size_log2 = 0;
  Sampler sampler;
};

// What is written where a triangle covers a sample. Each plane is a function
// of (x, y, 1), in pixels from the middle of the image.
struct Surface {
  int32_t id;
  Vec3f nearness;
  // The corners' range. Snapping can move a sliver over a sample where its
  // plane is far from it.
  float least, most;
  Vec3f u, v;  // For cut-outs: texels, times the nearness if perspective.
};

template <bool kOrthographic, bool kCutout>
class TriangleFiller {
 public:
  TriangleFiller(const Rect& tile, int stride, const Mask& mask)
      : width_(tile.width()),
        height_(tile.height()),
        stride_(stride),
        mask_(mask) {}

  // The corners have a positive area and differ by less than 2^22.
  HWY_INLINE void Fill(const std::array<Snapped, 3>& corners,
                       const Surface& surface,
                       std::span<const TileTarget> targets) const {
    const auto& [a, b, c] = corners;
    const Snapped low{std::min(a.x, std::min(b.x, c.x)) + kSubpixels - 1,
                      std::min(a.y, std::min(b.y, c.y)) + kSubpixels - 1};
    const Snapped high{std::max(a.x, std::max(b.x, c.x)) + kSubpixels,
                       std::max(a.y, std::max(b.y, c.y)) + kSubpixels};
    for (const TileTarget& target : targets) {
      Rect box{std::max((low.x - target.offset.x) >> kSubpixelBits, 0),
               std::max((low.y - target.offset.y) >> kSubpixelBits, 0),
               std::min((high.x - target.offset.x) >> kSubpixelBits, width_),
               std::min((high.y - target.offset.y) >> kSubpixelBits, height_)};
      if (box.empty()) continue;
      box.x0 &= -kLanes;
      const Snapped start{box.x0 * kSubpixels + target.offset.x,
                          box.y0 * kSubpixels + target.offset.y};
      const Edges edges = {MakeEdge(a, b, start), MakeEdge(b, c, start),
                           MakeEdge(c, a, start)};
      if (box.width() <= kNarrowPx) {
        FillColumns(box, edges, surface, target);
      } else {
        FillSpans(box, edges, surface, target);
      }
    }
  }

 private:
  // Up to this width, testing the whole box is cheaper than finding spans.
  static constexpr int kNarrowPx = 24;

  // at + per_x * x + per_y * y is negative outside, for whole pixels from the
  // start of the box.
  struct Edge {
    int32_t at, per_x, per_y;
  };
  using Edges = std::array<Edge, 3>;

  static HWY_INLINE Edge MakeEdge(Snapped from, Snapped to, Snapped start) {
    const int64_t per_x = from.y - to.y;
    const int64_t per_y = to.x - from.x;
    // A sample exactly on an edge belongs to the triangle to its right or
    // below. Samples are whole pixels apart, so dropping the subpixel bits
    // after that keeps every sign, and the steps fit 32 bits.
    const int64_t bias = (per_x * (1 << 24) + per_y) >> 63;
    const int64_t at =
        (per_x * (start.x - from.x) + per_y * (start.y - from.y) + bias) >>
        kSubpixelBits;
    return {static_cast<int32_t>(std::clamp<int64_t>(at, -(1 << 30), 1 << 30)),
            static_cast<int32_t>(per_x), static_cast<int32_t>(per_y)};
  }

  static HWY_INLINE F Evaluate(const Vec3f& plane, F x_px, F y_px) {
    return hn::MulAdd(Splat(plane.x), x_px,
                      hn::MulAdd(Splat(plane.y), y_px, Splat(plane.z)));
  }

  // The mask's row or column that holds `at`, as WrapIndex has it.
  HWY_INLINE I Texel(F at, Wrap wrap) const {
    const I last = SplatInt((1 << mask_.size_log2) - 1);
    const I index = RoundToInt(hn::Floor(at));
    if (HWY_LIKELY(wrap == Wrap::kRepeat)) return index & last;
    if (wrap == Wrap::kClamp) return hn::Min(hn::Max(index, SplatInt(0)), last);
    const I odd_repeat =
        hn::ShiftRight<31>(hn::ShiftLeftSame(index, 31 - mask_.size_log2));
    return (index ^ odd_repeat) & last;
  }

  // Writes the lanes where `outside` is not negative and the surface is nearer.
  HWY_INLINE void Write(const Surface& surface, I outside, F x_px, F y_px,
                        float* nearness, int32_t* ids) const {
    const F mine = Clamp(Evaluate(surface.nearness, x_px, y_px), surface.least,
                         surface.most);
    const F held = Load(nearness);
    I wins = hn::AndNot(outside, AsInt(hn::VecFromMask(kF, mine > held)));
    if constexpr (kCutout) {
      if (!Any(Less(wins, SplatInt(0)))) return;
      const F scale = kOrthographic ? Splat(1) : 1.0F / mine;
      const I u =
          Texel(Evaluate(surface.u, x_px, y_px) * scale, mask_.sampler.wrap_u);
      const I v =
          Texel(Evaluate(surface.v, x_px, y_px) * scale, mask_.sampler.wrap_v);
      const I bit = hn::ShiftLeftSame(v, mask_.size_log2) + u;
      wins = wins & (Gather(mask_.words, hn::ShiftRight<5>(bit))
                     << (bit & SplatInt(31)));
    }
    const M won = Less(wins, SplatInt(0));
    Store(Select(won, mine, held), nearness);
    if constexpr (!kOrthographic)
      Store(Select(won, SplatInt(surface.id), Load(ids)), ids);
  }

  static HWY_INLINE I Across(const Edge& edge, I x) {
    return SplatInt(edge.at) + SplatInt(edge.per_x) * x;
  }

  HWY_INLINE void FillColumns(const Rect& box, const Edges& edges,
                              const Surface surface,
                              const TileTarget target) const {
    for (int x = box.x0; x < box.x1; x += kLanes) {
      const I across = LaneIndex() + SplatInt(x - box.x0);
      I e0 = Across(edges[0], across);
      I e1 = Across(edges[1], across);
      I e2 = Across(edges[2], across);
      const F x_px = ToFloat(LaneIndex() + SplatInt(x)) + target.origin_px.x;
      F y_px = Splat(static_cast<float>(box.y0) + target.origin_px.y);
      const ptrdiff_t stride = stride_;
      for (ptrdiff_t at = box.y0 * stride + x, end = box.y1 * stride; at < end;
           at += stride) {
        Write(surface, e0 | e1 | e2, x_px, y_px, target.nearness + at,
              target.ids + at);
        e0 = e0 + SplatInt(edges[0].per_y);
        e1 = e1 + SplatInt(edges[1].per_y);
        e2 = e2 + SplatInt(edges[2].per_y);
        y_px = y_px + 1.0F;
      }
    }
  }

  // Bounds each row's covered pixels, a vector of rows at a time. Floats are
  // enough, as the integer edges still decide.
  static HWY_INLINE void FindSpans(const Rect& box, const Edges& edges,
                                   int32_t* firsts, int32_t* lasts) {
    for (int y = 0; y < box.height(); y += kLanes) {
      F first = Splat(0);
      F last = Splat(static_cast<float>(box.width() - 1));
      for (const Edge& edge : edges) {
        const F value =
            ToFloat(SplatInt(edge.at) +
                    SplatInt(edge.per_y) * (LaneIndex() + SplatInt(y)));
        const F crossing = value * (-1 / static_cast<float>(edge.per_x));
        const F slope = Splat(static_cast<float>(edge.per_x));
        first = Select(slope > 0, hn::Max(first, crossing), first);
        last = Select(slope < 0, hn::Min(last, crossing), last);
      }
      Store(RoundToInt(Min(first, 2 * kMaxTileWidth)), firsts + y);
      Store(RoundToInt(Max(last, -2 * kLanes)), lasts + y);
    }
  }

  HWY_NOINLINE void FillSpans(const Rect box, const Edges edges,
                              const Surface surface,
                              const TileTarget target) const {
    std::array<int32_t, kMaxTileHeight> firsts, lasts;
    FindSpans(box, edges, firsts.data(), lasts.data());
    I row0 = Across(edges[0], LaneIndex());
    I row1 = Across(edges[1], LaneIndex());
    I row2 = Across(edges[2], LaneIndex());
    const F row_x_px =
        ToFloat(LaneIndex() + SplatInt(box.x0)) + target.origin_px.x;
    for (int y = 0; y < box.height(); ++y) {
      const int first = firsts[y] & -kLanes;
      const int last = lasts[y];
      if (firsts[y] <= last) {
        I e0 = row0 + SplatInt(edges[0].per_x * first);
        I e1 = row1 + SplatInt(edges[1].per_x * first);
        I e2 = row2 + SplatInt(edges[2].per_x * first);
        F x_px = row_x_px + static_cast<float>(first);
        const F y_px =
            Splat(static_cast<float>(box.y0 + y) + target.origin_px.y);
        const ptrdiff_t row =
            static_cast<ptrdiff_t>(box.y0 + y) * stride_ + box.x0;
        for (ptrdiff_t at = row + first; at <= row + last; at += kLanes) {
          Write(surface, e0 | e1 | e2, x_px, y_px, target.nearness + at,
                target.ids + at);
          e0 = e0 + SplatInt(edges[0].per_x * kLanes);
          e1 = e1 + SplatInt(edges[1].per_x * kLanes);
          e2 = e2 + SplatInt(edges[2].per_x * kLanes);
          x_px = x_px + static_cast<float>(kLanes);
        }
      }
      row0 = row0 + SplatInt(edges[0].per_y);
      row1 = row1 + SplatInt(edges[1].per_y);
      row2 = row2 + SplatInt(edges[2].per_y);
    }
  }

  int width_, height_, stride_;
  Mask mask_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_FILL_INL_H_
