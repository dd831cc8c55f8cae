// Vector types and arithmetic shared by all kernels. Highway includes this file
// once per target, hence the toggling guard.
#if defined(ROADLENS_RENDER_IMAGE_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_IMAGE_SIMD_INL_H_
#undef ROADLENS_RENDER_IMAGE_SIMD_INL_H_
#else
#define ROADLENS_RENDER_IMAGE_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "core/vector.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 8>;
using IntTag = hn::RebindToSigned<FloatTag>;
using F = hn::Vec<FloatTag>;
using I = hn::Vec<IntTag>;
using M = hn::Mask<FloatTag>;
inline constexpr FloatTag kF;
inline constexpr IntTag kI;
inline constexpr int kLanes = hn::MaxLanes(kF);

HWY_INLINE F Splat(float value) { return hn::Set(kF, value); }
HWY_INLINE I SplatInt(int32_t value) { return hn::Set(kI, value); }
HWY_INLINE F Load(const float* from) { return hn::LoadU(kF, from); }
HWY_INLINE I Load(const int32_t* from) { return hn::LoadU(kI, from); }
HWY_INLINE void Store(F value, float* to) { hn::StoreU(value, kF, to); }
HWY_INLINE void Store(I value, int32_t* to) { hn::StoreU(value, kI, to); }
HWY_INLINE F Gather(const float* base, I index) {
  return hn::GatherIndex(kF, base, index);
}
HWY_INLINE I Gather(const int32_t* base, I index) {
  return hn::GatherIndex(kI, base, index);
}
HWY_INLINE F ToFloat(I value) { return hn::ConvertTo(kF, value); }
HWY_INLINE F AsFloat(I bits) { return hn::BitCast(kF, bits); }
HWY_INLINE I AsInt(F value) { return hn::BitCast(kI, value); }
// 0, 1, 2, ...
HWY_INLINE I LaneIndex() {
  alignas(32) static constexpr int32_t kIndex[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return Load(kIndex);
}

// Rounds to nearest. Highway's conversions also saturate, which costs three
// more instructions; this one needs |value| < 2^22.
HWY_INLINE I RoundToInt(F value) {
  const F magic = Splat(0x1.8p23F);
  return AsInt(value + magic) - AsInt(magic);
}

HWY_INLINE F operator+(F a, float b) { return a + Splat(b); }
HWY_INLINE F operator+(float a, F b) { return Splat(a) + b; }
HWY_INLINE F operator-(F a, float b) { return a - Splat(b); }
HWY_INLINE F operator-(float a, F b) { return Splat(a) - b; }
HWY_INLINE F operator-(F a) { return hn::Neg(a); }
HWY_INLINE F operator*(F a, float b) { return a * Splat(b); }
HWY_INLINE F operator*(float a, F b) { return Splat(a) * b; }
HWY_INLINE F operator/(float a, F b) { return Splat(a) / b; }
HWY_INLINE M operator<(F a, float b) { return a < Splat(b); }
HWY_INLINE M operator>(F a, float b) { return a > Splat(b); }
HWY_INLINE F Min(F a, float b) { return hn::Min(a, Splat(b)); }
HWY_INLINE F Max(F a, float b) { return hn::Max(a, Splat(b)); }
HWY_INLINE F Clamp(F a, float low, float high) {
  return Min(Max(a, low), high);
}
HWY_INLINE F Saturate(F a) { return Clamp(a, 0, 1); }
HWY_INLINE F Lerp(F a, F b, F t) { return hn::MulAdd(b - a, t, a); }
HWY_INLINE F SmoothStep(float low, float high, F a) {
  const F t = Saturate((a - low) * (1 / (high - low)));
  return t * t * (3.0F - 2.0F * t);
}

HWY_INLINE bool Any(M mask) { return !hn::AllFalse(kF, mask); }
HWY_INLINE bool All(M mask) { return hn::AllTrue(kF, mask); }
HWY_INLINE M Equal(I a, I b) { return hn::RebindMask(kF, a == b); }
HWY_INLINE M Less(I a, I b) { return hn::RebindMask(kF, a < b); }
HWY_INLINE F Select(M mask, F yes, F no) {
  return hn::IfThenElse(mask, yes, no);
}
HWY_INLINE I Select(M mask, I yes, I no) {
  return AsInt(hn::IfThenElse(mask, AsFloat(yes), AsFloat(no)));
}
// Bit i is lane i.
HWY_INLINE unsigned Bits(M mask) {
  uint8_t bits[8];
  hn::StoreMaskBits(kF, mask, bits);
  return bits[0];
}

// Relative error below 1e-5. Exponents are clamped to [-126, 126].
HWY_INLINE F Exp2(F exponent) {
  const F x = Clamp(exponent, -126, 126);
  const I whole = RoundToInt(x);
  const F f = x - ToFloat(whole);
  const F power =
      1.0F + f * (0.693121034F +
                  f * (0.240223490F + f * (0.055921976F + f * 0.009666368F)));
  return AsFloat(AsInt(power) + hn::ShiftLeft<23>(whole));
}
HWY_INLINE F Exp(F exponent) { return Exp2(exponent * 1.44269504F); }

// Absolute error below 2e-5 for positive normal values: the series of
// atanh((m - 1) / (m + 1)) on a mantissa m in [sqrt(1/2), sqrt(2)).
HWY_INLINE F Log2(F value) {
  const I whole = hn::ShiftRight<23>(AsInt(value) - AsInt(Splat(0.70710678F)));
  const F mantissa = AsFloat(AsInt(value) - hn::ShiftLeft<23>(whole));
  const F z = (mantissa - 1.0F) / (mantissa + 1.0F);
  const F z2 = z * z;
  return ToFloat(whole) +
         z * (2.88539008F + z2 * (0.96179669F + z2 * 0.58925F));
}

// Vectors or colours, one per lane.
struct F3 {
  F x, y, z;
};

HWY_INLINE F3 Splat(const Vec3f& v) {
  return {Splat(v.x), Splat(v.y), Splat(v.z)};
}
HWY_INLINE F3 operator+(F3 a, F3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
HWY_INLINE F3 operator-(F3 a, F3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE F3 operator*(F3 a, F3 b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
HWY_INLINE F3 operator*(F3 a, F b) { return {a.x * b, a.y * b, a.z * b}; }
HWY_INLINE F3 operator*(F3 a, float b) { return a * Splat(b); }
HWY_INLINE F Dot(F3 a, F3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HWY_INLINE F Dot(F3 a, const Vec3f& b) { return Dot(a, Splat(b)); }
HWY_INLINE F3 Cross(F3 a, F3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
HWY_INLINE F3 operator*(const Mat3f& m, F3 v) {
  return Splat(m[0]) * v.x + Splat(m[1]) * v.y + Splat(m[2]) * v.z;
}
HWY_INLINE F3 Lerp(F3 a, F3 b, F t) {
  return {Lerp(a.x, b.x, t), Lerp(a.y, b.y, t), Lerp(a.z, b.z, t)};
}
HWY_INLINE F3 Min(F3 a, F3 b) {
  return {hn::Min(a.x, b.x), hn::Min(a.y, b.y), hn::Min(a.z, b.z)};
}
HWY_INLINE F3 Max(F3 a, F3 b) {
  return {hn::Max(a.x, b.x), hn::Max(a.y, b.y), hn::Max(a.z, b.z)};
}
HWY_INLINE F3 Select(M mask, F3 yes, F3 no) {
  return {Select(mask, yes.x, no.x), Select(mask, yes.y, no.y),
          Select(mask, yes.z, no.z)};
}
// Exact division, since the approximate instructions differ between makers of
// processors and replicas must agree to the byte.
HWY_INLINE F InverseSqrt(F value) { return 1.0F / hn::Sqrt(value); }
HWY_INLINE F3 Normalize(F3 v) { return v * InverseSqrt(Dot(v, v) + 1e-30F); }

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_IMAGE_SIMD_INL_H_
