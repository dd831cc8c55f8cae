// Writes a triangle's surface to the samples that it covers.
#if defined(ROADLENS_RENDER_RASTER_FILL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_FILL_INL_H_
#undef ROADLENS_RENDER_RASTER_FILL_INL_H_
#else
#define ROADLENS_RENDER_RASTER_FILL_INL_H_
#endif

#include <array>
#include <cstdint>
#include <span>

#include "render/image/lanes-inl.h"
#include "render/raster/rasterizer.h"
#include "render/raster/triangles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The most triangles that a grid holds between flushes.
inline constexpr int kMaxQueued = 64;

// The sign of each lane where the surface covers the sample and is nearer.
HWY_INLINE I Wins(I outside, F mine, F held) {
  return hn::AndNot(outside, AsInt(hn::VecFromMask(kF, mine > held)));
}

// Returns the nearness that the lanes have then.
template <bool kOrthographic>
HWY_INLINE F Write(I wins, F mine, F held, I id, float* nearness) {
  const F nearest = hn::IfNegativeThenElse(AsFloat(wins), mine, held);
  Store(nearest, nearness);
  if constexpr (!kOrthographic) {
    auto* ids = reinterpret_cast<int32_t*>(nearness + kBlockPixels);
    Store(hn::IfNegativeThenElse(wins, id, Load(ids)), ids);
  }
  return nearest;
}

// A filler is called with the vectors of one block after another. `outside` is
// negative where the surface does not cover a lane, and `nearness` points into
// a Block. It returns a nearness that the lanes will not end up below.
template <bool kOrthographic>
struct SolidFiller {
  HWY_INLINE F operator()(const Surface& surface, I outside, F x_px, F y_px,
                          float* nearness) const {
    const F mine = surface.Nearness(x_px, y_px);
    const F held = Load(nearness);
    return Write<kOrthographic>(Wins(outside, mine, held), mine, held,
                                surface.id, nearness);
  }
  void EndBlock() const {}
  void Finish() const {}
};

// Reading a mask costs several times the rest, so the vectors that need it are
// listed first.
template <bool kOrthographic>
class CutoutFiller {
 public:
  struct Candidate {
    F mine;  // kNothingNear where it has lost already.
    F x_px, y_px;
    ReadyTriangles triangle;
    float* nearness;
  };
  static constexpr int kFull = 48;
  using Room =
      std::array<Candidate, kFull + kMaxSamples * kBlockPixels / kLanes>;

  CutoutFiller(const Mask& mask, Room& room)
      : mask_(mask), first_(room.data()), end_(first_) {}

  HWY_INLINE F operator()(const Surface& surface, I outside, F x_px, F y_px,
                          float* nearness) {
    const F held = Load(nearness);
    const F mine = surface.Nearness(x_px, y_px);
    const I wins = Wins(outside, mine, held);
    // One by one, as a whole struct would be copied through the stack.
    end_->mine =
        hn::IfNegativeThenElse(AsFloat(wins), mine, Splat(kNothingNear));
    end_->x_px = x_px;
    end_->y_px = y_px;
    end_->triangle = surface.triangle;
    end_->nearness = nearness;
    end_ += Bits(Less(wins, SplatInt(0))) != 0;
    return held;
  }
  HWY_INLINE void EndBlock() {
    if (end_ - first_ >= kFull) Finish();
  }
  HWY_INLINE void Finish() {
    const Sampler& sampler = mask_.sampler;
    const bool repeats =
        sampler.wrap_u == Wrap::kRepeat && sampler.wrap_v == Wrap::kRepeat;
    const bool is_small = 1 << 2 * mask_.size_log2 <= 32 * kLanes;
    (!repeats   ? Cut<false, false>
     : is_small ? Cut<true, true>
                : Cut<true, false>)(mask_, {first_, end_});
    end_ = first_;
  }

 private:
  // A small mask fits a vector, where a shuffle reads it.
  template <bool kRepeats, bool kIsSmall>
  static HWY_NOINLINE void Cut(const Mask mask,
                               std::span<const Candidate> candidates) {
    const I last = SplatInt((1 << mask.size_log2) - 1);
    // The mask's row or column that holds `at`, as WrapIndex has it.
    const auto texel = [&](F at, Wrap wrap) HWY_ATTR {
      const I index = RoundToInt(hn::Floor(at));
      if (kRepeats || wrap == Wrap::kRepeat) return index & last;
      if (wrap == Wrap::kClamp)
        return hn::Min(hn::Max(index, SplatInt(0)), last);
      const I odd_repeat =
          hn::ShiftRight<31>(hn::ShiftLeftSame(index, 31 - mask.size_log2));
      return (index ^ odd_repeat) & last;
    };
    const I small_mask = Load(mask.words);
    for (const Candidate& candidate : candidates) {
      const F mine = candidate.mine;
      const F scale = kOrthographic ? Splat(1) : 1.0F / mine;
      const auto at = [&](int column) HWY_ATTR {
        return Evaluate(FirstPlane(candidate.triangle, column), candidate.x_px,
                        candidate.y_px) *
               scale;
      };
      const I u = texel(at(ReadyTriangles::kU), mask.sampler.wrap_u);
      const I v = texel(at(ReadyTriangles::kV), mask.sampler.wrap_v);
      const I bit = hn::ShiftLeftSame(v, mask.size_log2) + u;
      const I index = hn::ShiftRight<5>(bit);
      const I word = kIsSmall ? hn::TableLookupLanes(
                                    small_mask, hn::IndicesFromVec(kI, index))
                              : Gather(mask.words, index);
      const F held = Load(candidate.nearness);
      Write<kOrthographic>(
          AsInt(hn::VecFromMask(kF, mine > held)) &
              (word << (bit & SplatInt(31))),
          mine, held, AsInt(First(candidate.triangle, ReadyTriangles::kId)),
          candidate.nearness);
    }
  }

  const Mask& mask_;
  Candidate* first_;
  Candidate* end_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_FILL_INL_H_
