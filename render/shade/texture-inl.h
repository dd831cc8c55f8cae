// Filtered texture fetches.
#if defined(ROADLENS_RENDER_SHADE_TEXTURE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
#undef ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
#else
#define ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
#endif

#include <algorithm>

#include "render/image/lanes-inl.h"
#include "render/image/simd-inl.h"
#include "render/scene/texture.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

struct F2 {
  F u, v;
};

// Channels in [0, 1].
struct F4 {
  F3 rgb;
  F a;
};

// A texel as two pairs of 16-bit channels, 128 for each step of a byte, which
// filters in half the instructions that floats need.
struct WideTexel {
  using Tag = hn::Repartition<int16_t, IntTag>;
  hn::Vec<Tag> red_blue, green_alpha;
};

HWY_INLINE WideTexel Widen(I texel) {
  const I channels = SplatInt(0x7f807f80);
  const auto shifted_down = hn::ShiftRight<1>(texel);
  return {hn::BitCast(WideTexel::Tag(), hn::ShiftLeft<7>(texel) & channels),
          hn::BitCast(WideTexel::Tag(), shifted_down & channels)};
}

// `weight` holds a fraction of 32768 in both halves of each lane.
HWY_INLINE WideTexel Lerp(WideTexel a, WideTexel b, I weight) {
  const auto t = hn::BitCast(WideTexel::Tag(), weight);
  return {
      a.red_blue + hn::MulFixedPoint15(b.red_blue - a.red_blue, t),
      a.green_alpha + hn::MulFixedPoint15(b.green_alpha - a.green_alpha, t)};
}

HWY_INLINE F4 ToFloats(WideTexel texel) {
  constexpr float kScale = 1.0F / (255 * 128);
  const I red_blue = hn::BitCast(kI, texel.red_blue);
  const I green_alpha = hn::BitCast(kI, texel.green_alpha);
  const I low = SplatInt(0xffff);
  return {
      {ToFloat(red_blue & low) * kScale, ToFloat(green_alpha & low) * kScale,
       ToFloat(hn::ShiftRight<16>(red_blue)) * kScale},
      ToFloat(hn::ShiftRight<16>(green_alpha)) * kScale};
}

// Any `uv`, even one that is not finite, reads inside the texture.
HWY_INLINE WideTexel Bilinear(const Texture& texture, F2 uv, I level) {
  const F size =
      AsFloat(hn::ShiftLeft<23>(SplatInt(127 + texture.size_log2()) - level));
  const I side = RoundToInt(size);
  const I wrap = side - SplatInt(1);
  // Texels in fixed point, with eight bits of fraction.
  const auto fixed = [&](F value) HWY_ATTR {
    return RoundToInt((value - hn::Floor(value)) * size * 256.0F - 128.0F);
  };
  const I u = fixed(uv.u);
  const I v = fixed(uv.v);
  const int finest = hn::GetLane(level);
  const I offset = All(Equal(level, SplatInt(finest)))
                       ? SplatInt(texture.level_offsets()[finest])
                       : Gather(texture.level_offsets(), level);
  const I stride = side + SplatInt(1);
  const I at = offset + (hn::ShiftRight<8>(v) & wrap) * stride +
               (hn::ShiftRight<8>(u) & wrap);
  const auto weight = [](I value) HWY_ATTR {
    const I fraction = value & SplatInt(255);
    return hn::ShiftLeft<7>(fraction) | hn::ShiftLeft<23>(fraction);
  };
  const Pair top = GatherPairs(texture.texels(), at);
  const Pair bottom = GatherPairs(texture.texels(), at + stride);
  return Lerp(Lerp(Widen(top.first), Widen(top.second), weight(u)),
              Lerp(Widen(bottom.first), Widen(bottom.second), weight(u)),
              weight(v));
}

// The level nearest to `detail`, the log2 of a footprint's size in uv.
HWY_INLINE I LevelFor(const Texture& texture, F detail) {
  const I level = RoundToInt(detail) + SplatInt(texture.size_log2());
  return hn::Min(hn::Max(level, SplatInt(0)), SplatInt(texture.size_log2()));
}

// Within 0.09 of the log2, from the float's own bits.
HWY_INLINE F CoarseLog2(F value) {
  return ToFloat(AsInt(value)) * 0x1p-23F - 126.95F;
}

// A pixel's shape on a texture.
struct Footprint {
  Footprint(F2 per_x, F2 per_y) {
    const F x_squared = per_x.u * per_x.u + per_x.v * per_x.v;
    const F y_squared = per_y.u * per_y.u + per_y.v * per_y.v;
    const M wide = x_squared > y_squared;
    axis = {Select(wide, per_x.u, per_y.u), Select(wide, per_x.v, per_y.v)};
    length = 0.5F * CoarseLog2(hn::Max(x_squared, y_squared));
    width = CoarseLog2(hn::Abs(per_x.u * per_y.v - per_x.v * per_y.u)) - length;
  }

  F2 axis;          // The longer side.
  F length, width;  // Their log2.
};

// Averages 2^kTapsLog2 fetches along the footprint. They also step through the
// two nearest levels, which blends those as trilinear filtering would.
template <int kTapsLog2>
HWY_INLINE F4 Anisotropic(const Texture& texture, F2 uv,
                          const Footprint& footprint) {
  constexpr int kTaps = 1 << kTapsLog2;
  // A little under-filtering lengthwise keeps the road sharp.
  const F detail =
      hn::Max(footprint.width, footprint.length - (kTapsLog2 + 0.6F));
  const auto tap = [&](int i) HWY_ATTR {
    const float along = (static_cast<float>(i) + 0.5F) / kTaps - 0.5F;
    return Bilinear(
        texture,
        {uv.u + footprint.axis.u * along, uv.v + footprint.axis.v * along},
        LevelFor(texture, detail + along));
  };
  WideTexel mean = tap(0);
  for (int i = 1; i < kTaps; ++i)
    mean = Lerp(mean, tap(i), SplatInt(32768 / (i + 1) * 0x10001));
  return ToFloats(mean);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
