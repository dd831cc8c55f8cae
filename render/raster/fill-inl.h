// Writes a triangle's surface to the samples that it covers.
#if defined(ROADLENS_RENDER_RASTER_FILL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_FILL_INL_H_
#undef ROADLENS_RENDER_RASTER_FILL_INL_H_
#else
#define ROADLENS_RENDER_RASTER_FILL_INL_H_
#endif

#include <cstdint>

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

template <bool kOrthographic, bool kCutout>
class Filler {
 public:
  explicit Filler(const Mask& mask) : mask_(mask) {}

  // Writes the lanes where `outside` is not negative and the surface is nearer.
  // Returns the nearness that they all have then.
  HWY_INLINE F operator()(const Surface& surface, I outside, F x_px, F y_px,
                          Block& block, int at) const {
    const F mine = Nearness(surface, x_px, y_px);
    const F held = Load(&block.nearness[at]);
    I wins = hn::AndNot(outside, AsInt(hn::VecFromMask(kF, mine > held)));
    if constexpr (kCutout) {
      const F scale = kOrthographic ? Splat(1) : 1.0F / mine;
      const I u =
          Texel(Evaluate(surface.u, x_px, y_px) * scale, mask_.sampler.wrap_u);
      const I v =
          Texel(Evaluate(surface.v, x_px, y_px) * scale, mask_.sampler.wrap_v);
      const I bit = hn::ShiftLeftSame(v, mask_.size_log2) + u;
      wins = wins & (Gather(mask_.words, hn::ShiftRight<5>(bit))
                     << (bit & SplatInt(31)));
    }
    const F nearest = hn::IfNegativeThenElse(AsFloat(wins), mine, held);
    Store(nearest, &block.nearness[at]);
    if constexpr (!kOrthographic) {
      Store(hn::IfNegativeThenElse(wins, SplatInt(surface.id),
                                   Load(&block.ids[at])),
            &block.ids[at]);
    }
    return nearest;
  }

 private:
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

  Mask mask_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_FILL_INL_H_
