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

#include "render/image/simd-inl.h"
#include "render/raster/setup.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The most triangles that a grid holds between flushes.
inline constexpr int kMaxQueued = 64;

HWY_INLINE F Evaluate(const Vec3f& plane, F x_px, F y_px) {
  return hn::MulAdd(Splat(plane.y), y_px,
                    hn::MulAdd(Splat(plane.x), x_px, Splat(plane.z)));
}

// It never falls as the plane rises, so it also bounds a block from a corner.
HWY_INLINE F Nearness(const Surface& surface, F x_px, F y_px) {
  return Clamp(Evaluate(surface.nearness, x_px, y_px), surface.least,
               surface.most);
}

// The sign of each lane where the surface covers the sample and is nearer.
HWY_INLINE I Wins(I outside, F mine, F held) {
  return hn::AndNot(outside, AsInt(hn::VecFromMask(kF, mine > held)));
}

// Returns the nearness that the lanes have then.
template <bool kOrthographic>
HWY_INLINE F Write(I wins, F mine, F held, int32_t id, float* nearness) {
  const F nearest = hn::IfNegativeThenElse(AsFloat(wins), mine, held);
  Store(nearest, nearness);
  if constexpr (!kOrthographic) {
    auto* ids = reinterpret_cast<int32_t*>(nearness + kBlockPixels);
    Store(hn::IfNegativeThenElse(wins, SplatInt(id), Load(ids)), ids);
  }
  return nearest;
}

// A filler is called with the vectors of one block after another. `outside` is
// negative where the surface does not cover a lane, and `nearness` points into
// a Block. It returns a nearness that the lanes will not end up below.
template <bool kOrthographic>
struct SolidFiller {
  HWY_INLINE F operator()(const Surface& surface, const Surface*, I outside,
                          F x_px, F y_px, float* nearness) const {
    const F mine = Nearness(surface, x_px, y_px);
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
    I outside;
    F x_px, y_px;
    const Surface* surface;
    float* nearness;
  };
  static constexpr int kFull = 48;
  using Room =
      std::array<Candidate, kFull + kMaxSamples * kBlockPixels / kLanes>;

  CutoutFiller(const Mask& mask, Room& room)
      : mask_(mask), first_(room.data()), end_(first_) {}

  HWY_INLINE F operator()(const Surface& surface, const Surface* lasting,
                          I outside, F x_px, F y_px, float* nearness) {
    const F held = Load(nearness);
    const I wins = Wins(outside, Nearness(surface, x_px, y_px), held);
    *end_ = {outside, x_px, y_px, lasting, nearness};
    end_ += Bits(Less(wins, SplatInt(0))) != 0;
    return held;
  }
  HWY_INLINE void EndBlock() {
    if (end_ - first_ >= kFull) Finish();
  }
  HWY_INLINE void Finish() {
    const Sampler& sampler = mask_.sampler;
    if (HWY_LIKELY(sampler.wrap_u == Wrap::kRepeat &&
                   sampler.wrap_v == Wrap::kRepeat)) {
      Cut<true>(mask_, {first_, end_});
    } else {
      Cut<false>(mask_, {first_, end_});
    }
    end_ = first_;
  }

 private:
  template <bool kRepeats>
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
    for (const auto& [outside, x_px, y_px, surface, nearness] : candidates) {
      const F mine = Nearness(*surface, x_px, y_px);
      const F scale = kOrthographic ? Splat(1) : 1.0F / mine;
      const I u =
          texel(Evaluate(surface->u, x_px, y_px) * scale, mask.sampler.wrap_u);
      const I v =
          texel(Evaluate(surface->v, x_px, y_px) * scale, mask.sampler.wrap_v);
      const I bit = hn::ShiftLeftSame(v, mask.size_log2) + u;
      const I covered = Gather(mask.words, hn::ShiftRight<5>(bit))
                        << (bit & SplatInt(31));
      const F held = Load(nearness);
      Write<kOrthographic>(Wins(outside, mine, held) & covered, mine, held,
                           surface->id, nearness);
    }
  }

  const Mask& mask_;
  Candidate* first_;
  Candidate* end_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_FILL_INL_H_
