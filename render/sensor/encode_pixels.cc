#include "render/sensor/encode_pixels.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "core/tag.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/sensor/encode_pixels.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// Each conversion makes one word a pixel, with red in the low byte.
constexpr int32_t Word(int red, int green, int blue) {
  return red | green << 8 | blue << 16;
}

// CARLA's CityScapes colours. Any byte may index it.
constexpr std::array<int32_t, 256> kPalette = {
    Word(0, 0, 0),        // Unlabeled
    Word(128, 64, 128),   // Road
    Word(244, 35, 232),   // Sidewalk
    Word(70, 70, 70),     // Building
    Word(102, 102, 156),  // Wall
    Word(190, 153, 153),  // Fence
    Word(153, 153, 153),  // Pole
    Word(250, 170, 30),   // TrafficLight
    Word(220, 220, 0),    // TrafficSign
    Word(107, 142, 35),   // Vegetation
    Word(152, 251, 152),  // Terrain
    Word(70, 130, 180),   // Sky
    Word(220, 20, 60),    // Pedestrian
    Word(255, 0, 0),      // Rider
    Word(0, 0, 142),      // Car
    Word(0, 0, 70),       // Truck
    Word(0, 60, 100),     // Bus
    Word(0, 80, 100),     // Train
    Word(0, 0, 230),      // Motorcycle
    Word(119, 11, 32),    // Bicycle
    Word(110, 190, 160),  // Static
    Word(170, 120, 50),   // Dynamic
    Word(55, 90, 80),     // Other
    Word(45, 60, 150),    // Water
    Word(157, 234, 50),   // RoadLine
    Word(81, 0, 81),      // Ground
    Word(150, 100, 100),  // Bridge
    Word(230, 150, 140),  // RailTrack
    Word(180, 165, 180),  // GuardRail
    Word(180, 130, 70),   // Rock
};

constexpr double kDepthRangeM = 1000;
constexpr hn::Rebind<uint8_t, IntTag> kBytes;

// A vector's worth of `values` from `first` on, with zeros past the end.
template <size_t kCount = kLanes, typename T>
HWY_INLINE std::array<T, kCount> Take(std::span<const T> values, size_t first) {
  std::array<T, kCount> part{};
  if (HWY_LIKELY(first + kCount <= values.size())) {
    std::copy_n(values.data() + first, kCount, part.data());
  } else {
    std::copy(values.begin() + first, values.end(), part.data());
  }
  return part;
}

HWY_INLINE I LoadBytes(std::span<const uint8_t> bytes, size_t first) {
  return hn::PromoteTo(kI, hn::LoadU(kBytes, Take(bytes, first).data()));
}

template <int kByte>
HWY_INLINE I ByteOf(I words) {
  return hn::ShiftRight<8 * kByte>(words) & SplatInt(255);
}

HWY_INLINE void StorePixels(I words, Channels channels, uint8_t* to) {
  const I red = ByteOf<0>(words);
  const I blue = ByteOf<2>(words);
  switch (channels) {
    case Channels::kGray:
      return hn::StoreU(hn::DemoteTo(kBytes, red), kBytes, to);
    case Channels::kRgb:
      return hn::StoreInterleaved3(hn::DemoteTo(kBytes, red),
                                   hn::DemoteTo(kBytes, ByteOf<1>(words)),
                                   hn::DemoteTo(kBytes, blue), kBytes, to);
    case Channels::kBgra:
      words = blue | (words & SplatInt(0xFF00)) | hn::ShiftLeft<16>(red);
      [[fallthrough]];
    case Channels::kRgba:
      const I opaque = words | SplatInt(~0xFFFFFF);
      hwy::CopyBytes<sizeof(int32_t) * kLanes>(&opaque, to);
  }
}

template <typename WordsAt>
void Pack(size_t count, Packed out, WordsAt words_at) {
  const size_t size = PixelBytes(out.channels);
  for (size_t i = 0; i < count; i += kLanes) {
    uint8_t overhanging[4 * kLanes];
    uint8_t* const to = out.bytes + i * size;
    const bool whole = i + kLanes <= count;
    StorePixels(words_at(i), out.channels, whole ? to : overhanging);
    if (!whole) std::copy_n(overhanging, (count - i) * size, to);
  }
}

// Rounds in doubles: floats cannot tell neighbouring codes apart.
HWY_INLINE I DepthCodes(const std::array<float, kLanes>& depth_m) {
  constexpr double kTopCode = (1 << 24) - 1;
  const hn::CappedTag<double, (kLanes + 1) / 2> d;
  const hn::Rebind<float, decltype(d)> floats;
  const hn::Rebind<int32_t, decltype(d)> ints;
  int32_t codes[kLanes];
  for (size_t i = 0; i < kLanes; i += hn::Lanes(d)) {
    const auto code =
        hn::MulAdd(hn::PromoteTo(d, hn::LoadU(floats, &depth_m[i])),
                   hn::Set(d, kTopCode / kDepthRangeM), hn::Set(d, 0.5));
    hn::StoreU(hn::DemoteTo(ints, hn::Min(hn::Max(code, hn::Zero(d)),
                                          hn::Set(d, kTopCode))),
               ints, codes + i);
  }
  return Load(codes);
}

}  // namespace

void PackRgb(std::span<const uint8_t> rgb, Packed out) {
  Pack(rgb.size() / 3, out, [&](size_t i) HWY_ATTR {
    hn::Vec<decltype(kBytes)> red, green, blue;
    hn::LoadInterleaved3(kBytes, Take<3 * kLanes>(rgb, 3 * i).data(), red,
                         green, blue);
    return hn::PromoteTo(kI, red) | hn::ShiftLeft<8>(hn::PromoteTo(kI, green)) |
           hn::ShiftLeft<16>(hn::PromoteTo(kI, blue));
  });
}

void PackTagsInRed(std::span<const uint8_t> tags, Packed out) {
  Pack(tags.size(), out, [&](size_t i) HWY_ATTR { return LoadBytes(tags, i); });
}

void PackTagColors(std::span<const uint8_t> tags, Packed out) {
  Pack(tags.size(), out, [&](size_t i) HWY_ATTR {
    return Gather(kPalette.data(), LoadBytes(tags, i));
  });
}

void PackDepth24(std::span<const float> depth_m, Packed out) {
  Pack(depth_m.size(), out,
       [&](size_t i) HWY_ATTR { return DepthCodes(Take(depth_m, i)); });
}

void PackLogDepth(std::span<const float> depth_m, Packed out) {
  // CARLA's grey is 1 + ln(depth / range) / 5.70378.
  constexpr float kPerOctave = std::numbers::ln2 / 5.70378;
  Pack(depth_m.size(), out, [&](size_t i) HWY_ATTR {
    const F share =
        Load(Take(depth_m, i).data()) * static_cast<float>(1 / kDepthRangeM);
    return RoundToInt(
        255.0F * Saturate(1.0F + Log2(Clamp(share, 1e-6F, 1)) * kPerOctave));
  });
}

uint32_t PackInstances16(std::span<const uint32_t> ids,
                         std::span<const uint8_t> tags, Packed out) {
  static_assert(kFirstSceneryId == 1U << 31, "Scenery ids read as negative.");
  const hn::RebindToUnsigned<IntTag> words;
  I highest = hn::Zero(kI);
  Pack(ids.size(), out, [&](size_t i) HWY_ATTR {
    const I id = hn::Max(hn::BitCast(kI, hn::LoadU(words, Take(ids, i).data())),
                         hn::Zero(kI));
    highest = hn::Max(highest, id);
    return LoadBytes(tags, i) | hn::ShiftLeft<8>(id);
  });
  return hn::GetLane(hn::MaxOfLanes(kI, highest));
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(PackRgb);
HWY_EXPORT(PackTagsInRed);
HWY_EXPORT(PackTagColors);
HWY_EXPORT(PackDepth24);
HWY_EXPORT(PackLogDepth);
HWY_EXPORT(PackInstances16);

void PackRgb(std::span<const uint8_t> rgb, Packed out) {
  HWY_DYNAMIC_DISPATCH(PackRgb)(rgb, out);
}
void PackTagsInRed(std::span<const uint8_t> tags, Packed out) {
  HWY_DYNAMIC_DISPATCH(PackTagsInRed)(tags, out);
}
void PackTagColors(std::span<const uint8_t> tags, Packed out) {
  HWY_DYNAMIC_DISPATCH(PackTagColors)(tags, out);
}
void PackDepth24(std::span<const float> depth_m, Packed out) {
  HWY_DYNAMIC_DISPATCH(PackDepth24)(depth_m, out);
}
void PackLogDepth(std::span<const float> depth_m, Packed out) {
  HWY_DYNAMIC_DISPATCH(PackLogDepth)(depth_m, out);
}
uint32_t PackInstances16(std::span<const uint32_t> ids,
                         std::span<const uint8_t> tags, Packed out) {
  return HWY_DYNAMIC_DISPATCH(PackInstances16)(ids, tags, out);
}

}  // namespace roadlens::render
#endif
