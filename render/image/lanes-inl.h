// Operations across the lanes of a vector.
#if defined(ROADLENS_RENDER_IMAGE_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_IMAGE_LANES_INL_H_
#undef ROADLENS_RENDER_IMAGE_LANES_INL_H_
#else
#define ROADLENS_RENDER_IMAGE_LANES_INL_H_
#endif

#include <array>
#include <bit>
#include <cstring>

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Calls visit(key, lanes) for each distinct key among the `active` lanes.
// Neighbouring pixels mostly agree, which makes this cheaper than gathers.
template <typename Visit>
HWY_INLINE void ForEachKey(I keys, M active, Visit visit) {
  alignas(32) std::array<int32_t, kLanes> values;
  Store(keys, values.data());
  for (unsigned left = Bits(active); left != 0;) {
    const int32_t key = values[std::countr_zero(left)];
    const M lanes = hn::And(Equal(keys, SplatInt(key)), active);
    left &= ~Bits(lanes);
    visit(key, lanes);
  }
}

HWY_INLINE float Sum(F lanes) { return hn::GetLane(hn::SumOfLanes(kF, lanes)); }

HWY_INLINE float Least(F lanes) {
  return hn::GetLane(hn::MinOfLanes(kF, lanes));
}

HWY_INLINE float Most(F lanes) {
  return hn::GetLane(hn::MaxOfLanes(kF, lanes));
}

HWY_INLINE Vec3f Least(F3 lanes) {
  return {Least(lanes.x), Least(lanes.y), Least(lanes.z)};
}

HWY_INLINE Vec3f Most(F3 lanes) {
  return {Most(lanes.x), Most(lanes.y), Most(lanes.z)};
}

// Values 0, 2, 4, ... and 1, 3, 5, ... of two vectors' worth.
HWY_INLINE std::array<F, 2> LoadEvenOdd(const float* from) {
  std::array<F, 2> halves;
  hn::LoadInterleaved2(kF, from, halves[0], halves[1]);
  return halves;
}

struct Pair {
  I first, second;
};

using PairTag = hn::Repartition<int64_t, IntTag>;

// Splits the pairs of the even lanes and of the odd lanes into their halves.
HWY_INLINE Pair Unzip(hn::Vec<PairTag> even, hn::Vec<PairTag> odd) {
  const hn::RebindToUnsigned<PairTag> bits;
  return {hn::OddEven(hn::BitCast(kI, hn::ShiftLeft<32>(odd)),
                      hn::BitCast(kI, even)),
          hn::OddEven(
              hn::BitCast(kI, odd),
              hn::BitCast(kI, hn::ShiftRight<32>(hn::BitCast(bits, even))))};
}

// base[index] and base[index + 1], for indices below 2^29. Fetching both as one
// 64-bit value halves the loads.
HWY_INLINE Pair GatherPairs(const void* base, I index) {
  const PairTag wide;
  const auto offsets =
      hn::BitCast(hn::RebindToUnsigned<PairTag>(), hn::ShiftLeft<2>(index));
  const auto* pairs = static_cast<const int64_t*>(base);
  return Unzip(
      hn::GatherOffset(wide, pairs,
                       hn::BitCast(wide, offsets) & hn::Set(wide, 0xffffffff)),
      hn::GatherOffset(wide, pairs,
                       hn::BitCast(wide, hn::ShiftRight<32>(offsets))));
}

// The two 32-bit values at `address(lane)`, for each lane.
template <typename Address>
HWY_INLINE Pair LoadPairs(Address address) {
  const PairTag wide;
  const auto pair = [&](int lane) HWY_ATTR {
    int64_t value;
    std::memcpy(&value, address(lane % kLanes), sizeof(value));
    return hn::Set(wide, value);
  };
  const auto every_second = [&](int lane) HWY_ATTR {
    const auto lower = hn::OddEven(pair(lane + 2), pair(lane));
    return kLanes == 4
               ? lower
               : hn::ConcatUpperLower(
                     wide, hn::OddEven(pair(lane + 6), pair(lane + 4)), lower);
  };
  return Unzip(every_second(0), every_second(1));
}

// The float at `address(lane)`, for each lane. Plain loads beat Gather for
// indices stored some time ago.
template <typename Address>
HWY_INLINE F LoadEach(Address address) {
  const auto one = [&](int lane)
                       HWY_ATTR { return Splat(*address(lane % kLanes)); };
  const auto two = [&](int lane) HWY_ATTR {
    return hn::BitCast(PairTag(), hn::OddEven(one(lane + 1), one(lane)));
  };
  const auto four = [&](int lane) HWY_ATTR {
    return hn::BitCast(kF, hn::OddEven(two(lane + 2), two(lane)));
  };
  return kLanes == 4 ? four(0) : hn::ConcatUpperLower(kF, four(4), four(0));
}

// As GatherPairs, which it beats for indices stored some time ago.
HWY_INLINE Pair LoadPairs(const int32_t* base,
                          const std::array<int32_t, kLanes>& indices) {
  return LoadPairs([&](int lane) { return base + indices[lane]; });
}

struct Quad {
  F3 xyz;
  F w;
};

// The four floats at `address(lane)`, for each lane.
template <typename Address, typename Tag = FloatTag>
HWY_INLINE Quad LoadQuads(Address address) {
  const Tag tag;
  const auto quads = [&](int lane) HWY_ATTR {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
      return hn::LoadU(tag, address(lane));
    } else {
      const hn::Half<Tag> half;
      return hn::Combine(tag, hn::LoadU(half, address(lane + 4)),
                         hn::LoadU(half, address(lane)));
    }
  };
  const F a = quads(0), b = quads(1), c = quads(2), d = quads(3);
  const F low_ac = hn::InterleaveLower(a, c);
  const F low_bd = hn::InterleaveLower(b, d);
  const F high_ac = hn::InterleaveUpper(kF, a, c);
  const F high_bd = hn::InterleaveUpper(kF, b, d);
  return {{hn::InterleaveLower(low_ac, low_bd),
           hn::InterleaveUpper(kF, low_ac, low_bd),
           hn::InterleaveLower(high_ac, high_bd)},
          hn::InterleaveUpper(kF, high_ac, high_bd)};
}

// base[index] and the two values after it. It reads one more.
HWY_INLINE F3 LoadTriples(const float* base,
                          const std::array<int32_t, kLanes>& indices) {
  return LoadQuads([&](int lane) { return base + indices[lane]; }).xyz;
}

// table[index] for a table of a few whole vectors, by shuffles.
template <int kSize>
HWY_INLINE I LookUp(const int32_t* table, I index) {
  const auto within = hn::IndicesFromVec(kI, index & SplatInt(kLanes - 1));
  I value = hn::TableLookupLanes(Load(table), within);
  for (int first = kLanes; first < kSize; first += kLanes) {
    value = Select(Less(SplatInt(first - 1), index),
                   hn::TableLookupLanes(Load(table + first), within), value);
  }
  return value;
}

// For each set of Bits, its lanes in order.
inline constexpr auto kLanesOfBits = [] {
  std::array<std::array<uint8_t, kLanes>, 1 << kLanes> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned left = bits, i = 0; left != 0; left &= left - 1)
      table[bits][i++] = std::countr_zero(left);
  }
  return table;
}();

// Writes the lanes of `keep` to `to`, which has room for all, and returns the
// place after them. Highway 1.0's Compress copies its table at each call.
HWY_INLINE int32_t* Append(I values, M keep, int32_t* to) {
  const unsigned bits = Bits(keep);
  const hn::Rebind<uint8_t, IntTag> bytes;
  const I lanes =
      hn::PromoteTo(kI, hn::LoadU(bytes, kLanesOfBits[bits].data()));
  Store(hn::TableLookupLanes(values, hn::IndicesFromVec(kI, lanes)), to);
  return to + std::popcount(bits);
}

HWY_INLINE M AllLanes() { return Equal(SplatInt(0), SplatInt(0)); }

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_IMAGE_LANES_INL_H_
