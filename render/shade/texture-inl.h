// Filtered texture fetches.
#if defined(ROADLENS_RENDER_SHADE_TEXTURE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
#undef ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
#else
#define ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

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

// Where a repeating, bilinear fetch reads what another sampler would at `at`,
// on an axis of `size` texels.
HWY_INLINE F Address(F at, F size, Wrap wrap, bool nearest) {
  if (wrap == Wrap::kMirror)
    at = 1.0F - hn::Abs(at - 2.0F * hn::Floor(at * 0.5F) - 1.0F);
  const F half = 0.5F / size;
  if (wrap != Wrap::kRepeat) at = hn::Min(hn::Max(at, half), 1.0F - half);
  return nearest ? hn::Floor(at * size) / size + half : at;
}

// The four texels of a bilinear fetch, and their weights.
struct Fetch {
  // Any `uv`, even one that is not finite, reads inside the texture.
  HWY_INLINE void Aim(const Texture& texture, F2 uv, I level) {
    const F size =
        AsFloat(hn::ShiftLeft<23>(SplatInt(127 + texture.size_log2()) - level));
    if (HWY_UNLIKELY(!texture.has_plain_sampler())) {
      const Sampler& sampler = texture.sampler();
      uv = {Address(uv.u, size, sampler.wrap_u, sampler.nearest),
            Address(uv.v, size, sampler.wrap_v, sampler.nearest)};
    }
    const I side = RoundToInt(size);
    const I wrap = side - SplatInt(1);
    // Texels in fixed point, with eight bits of fraction, in a float's low
    // bits.
    const auto fixed = [&](F value) HWY_ATTR {
      return AsInt(hn::MulAdd(value - hn::Floor(value), size * 256.0F,
                              Splat(0x1.8p23F - 128)));
    };
    const auto weight = [](I value) HWY_ATTR {
      const I fraction = value & SplatInt(255);
      return hn::ShiftLeft<7>(fraction) | hn::ShiftLeft<23>(fraction);
    };
    static_assert(kMaxTextureSize <= 1 << 14);
    const I u = fixed(uv.u);
    const I v = fixed(uv.v);
    const I stride = side + SplatInt(1);
    const I at = LookUp<Texture::kMaxLevels>(texture.level_offsets(), level) +
                 (hn::ShiftRight<8>(v) & wrap) * stride +
                 (hn::ShiftRight<8>(u) & wrap);
    texels = texture.texels();
    Store(at, top.data());
    Store(at + stride, bottom.data());
    across = weight(u);
    down = weight(v);
  }

  // Neighbouring lanes mostly share their rows.
  HWY_INLINE void Prefetch() const {
    HWY_UNROLL(4)
    for (int lane = 0; lane < kLanes; lane += 2) {
      hwy::Prefetch(texels + top[lane]);
      hwy::Prefetch(texels + bottom[lane + 1]);
    }
  }

  HWY_INLINE WideTexel Row(const std::array<int32_t, kLanes>& indices) const {
    const auto [left, right] = LoadPairs(texels, indices);
    return Lerp(Widen(left), Widen(right), across);
  }
  HWY_INLINE WideTexel Read() const {
    return Lerp(Row(top), Row(bottom), down);
  }

  std::array<int32_t, kLanes> top, bottom;
  I across, down;
  const int32_t* texels;
};

HWY_INLINE F4 Bilinear(const Texture& texture, F2 uv, I level) {
  Fetch fetch;
  fetch.Aim(texture, uv, level);
  return ToFloats(fetch.Read());
}

// The level nearest to `detail`, the log2 of a footprint's size in uv.
HWY_INLINE I LevelFor(const Texture& texture, F detail) {
  const I level = RoundToInt(detail) + SplatInt(texture.size_log2());
  return hn::Min(hn::Max(level, SplatInt(0)), SplatInt(texture.size_log2()));
}

// Bilinear fetches, made in bulk. Texels mostly come from far caches, so
// callers do other work between Send and Run.
template <int kCapacity>
class TexelQueue {
 public:
  HWY_INLINE void Add(const Texture& texture, F2 uv, F detail) {
    taps_[count_++] = {uv, detail, &texture};
  }

  HWY_INLINE void Send() {
    constexpr size_t kLag = 2;  // So that no prefetch waits for its address.
    for (size_t i = 0; i < count_; ++i) {
      const Tap& tap = taps_[i];
      fetches_[i].Aim(*tap.texture, tap.uv, LevelFor(*tap.texture, tap.detail));
      if (i >= kLag) fetches_[i - kLag].Prefetch();
    }
    for (size_t i = count_ - std::min(count_, kLag); i < count_; ++i)
      fetches_[i].Prefetch();
  }

  // Makes the fetches, which Next then returns in order, and starts afresh.
  HWY_INLINE void Run() {
    for (size_t i = 0, count = count_; i < count; ++i)
      results_[i] = fetches_[i].Read();
    count_ = next_ = 0;
  }

  HWY_INLINE WideTexel Next() { return results_[next_++]; }

 private:
  struct Tap {
    F2 uv;
    F detail;
    const Texture* texture;
  };

  size_t count_ = 0;
  size_t next_ = 0;
  std::array<Tap, kCapacity> taps_;
  std::array<Fetch, kCapacity> fetches_;
  std::array<WideTexel, kCapacity> results_;
};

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

// Queues 2^taps_log2 fetches along the footprint. They also step through the
// two nearest levels, so their mean blends those as trilinear filtering would.
template <typename Queue>
HWY_INLINE void AddTaps(const Texture& texture, F2 uv,
                        const Footprint& footprint, int taps_log2,
                        Queue& queue) {
  // A little under-filtering lengthwise keeps the road sharp.
  const F detail =
      hn::Max(footprint.width,
              footprint.length - (static_cast<float>(taps_log2) + 0.6F));
  if (taps_log2 == 0) return queue.Add(texture, uv, detail);
  const float step = taps_log2 == 1 ? 0.5F : 0.25F;
  for (int i = 0; i < 1 << taps_log2; ++i) {
    const float along = (static_cast<float>(i) + 0.5F) * step - 0.5F;
    queue.Add(
        texture,
        {uv.u + footprint.axis.u * along, uv.v + footprint.axis.v * along},
        detail + along);
  }
}

template <typename Queue>
HWY_INLINE F4 MeanOfTaps(int taps_log2, Queue& queue) {
  const I half = SplatInt(0x40004000);
  WideTexel mean = queue.Next();
  if (taps_log2 >= 1) mean = Lerp(mean, queue.Next(), half);
  if (taps_log2 == 2) {
    const WideTexel third = queue.Next();
    mean = Lerp(mean, Lerp(third, queue.Next(), half), half);
  }
  return ToFloats(mean);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_TEXTURE_INL_H_
