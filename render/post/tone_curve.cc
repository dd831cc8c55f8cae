#include "render/post/tone_curve.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/tone_curve.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

namespace {

constexpr int kIndexShift = 23 - ToneCurve::kMantissaBits;
constexpr int kFirstIndex = (127 + ToneCurve::kLowestExponent)
                            << ToneCurve::kMantissaBits;

F Power(F base, float exponent) {
  return Exp2(Log2(Max(base, 1e-30F)) * exponent);
}

// The shape of Unreal's film curve, which CARLA's attributes describe: the line
// y = u, bent into logistic curves below 1 - toe and above shoulder.
F Film(const PostSettings& settings, F u) {
  const auto toe_end = static_cast<float>(std::max(1 - settings.toe, 0.01));
  const auto shoulder_start =
      static_cast<float>(std::min(settings.shoulder, 0.99));
  const auto bend = [&](float from, float span) HWY_ATTR {
    const F tanh = 1.0F - 2.0F / (Exp((u - from) * (2 / span)) + 1.0F);
    return from + span * tanh;
  };
  const F toe = Select(
      u < toe_end,
      bend(toe_end, toe_end + static_cast<float>(settings.black_clip)), u);
  const F shoulder =
      Select(u > shoulder_start,
             bend(shoulder_start,
                  1 - shoulder_start + static_cast<float>(settings.white_clip)),
             u);
  return Lerp(toe, shoulder,
              SmoothStep(std::min(toe_end, shoulder_start),
                         std::max(toe_end, shoulder_start) + 1e-3F, u));
}

// The film's input for an exposed value. Unreal's toe alone crushes shadows, so
// contrast eases off below the knee, to where deep shadows are about linear.
F FilmInput(const PostSettings& settings, F exposed) {
  constexpr float kKnee = 0.08F;
  constexpr float kDecadesPerStop = 0.30103F;
  const F stops = 0.6F * Log2(exposed) + 0.4F * Log2(exposed + kKnee);
  return stops *
         (kDecadesPerStop * static_cast<float>(std::max(settings.slope, 0.01)));
}

// What to add to the film's input so that the meter's target comes out 18%
// grey.
F GreyOffset(const PostSettings& settings) {
  constexpr float kMeterTarget = 16 / 120.0F;
  F u = Splat(0);
  for (int halvings = 0; halvings < 20; ++halvings) {
    const F step = Splat(2.0F / static_cast<float>(1 << halvings));
    u += Select(Film(settings, u) < 0.18F, step, -step);
  }
  return u - FilmInput(settings, Splat(kMeterTarget));
}

}  // namespace

void FillToneTable(const PostSettings& settings, int32_t* levels) {
  const F grey_offset = GreyOffset(settings);
  for (int i = 0; i < ToneCurve::kEntries; i += kLanes) {
    const F exposed =
        AsFloat(hn::ShiftLeft<kIndexShift>(Columns(kFirstIndex + i)) +
                SplatInt(1 << (kIndexShift - 1)));
    const F toned =
        settings.linear_tone_curve
            ? exposed
            : Film(settings, FilmInput(settings, exposed) + grey_offset);
    const F linear =
        Power(Saturate(toned), static_cast<float>(2.2 / settings.gamma));
    const F srgb = Select(linear < 0.0031308F, 12.92F * linear,
                          1.055F * Power(linear, 1 / 2.4F) - 0.055F);
    Store(RoundToInt(Saturate(srgb) * (255 * 256.0F)), levels + i);
  }
  levels[0] = 0;
}

// Packs the bytes over the red row, which is always read ahead of them.
void EncodeToneRow(const int32_t* levels, float scale, RgbRow nits, int y) {
  // Roberts's R2 sequence: evenly spread noise for one addition a vector.
  constexpr uint32_t kPerColumn = 3242174889U;
  constexpr uint32_t kPerRow = 2447445414U;
  I noise = LaneIndex() * SplatInt(static_cast<int32_t>(kPerColumn)) +
            SplatInt(static_cast<int32_t>(kPerRow * y));
  const hn::Repartition<uint8_t, IntTag> byte_tag;
  alignas(16) static constexpr uint8_t kDropFourths[16] = {
      0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
  const auto drop_fourths = hn::LoadDup128(byte_tag, kDropFourths);
  auto* out = reinterpret_cast<uint8_t*>(nits.r);
  for (int x = 0; x < nits.width; x += kLanes) {
    const I dither = hn::ShiftRight<24>(noise) + SplatInt(128);
    noise += SplatInt(static_cast<int32_t>(kPerColumn * kLanes));
    const auto level = [&](const float* row) HWY_ATTR {
      const I index =
          hn::ShiftRight<kIndexShift>(AsInt(Load(row + x) * scale)) -
          SplatInt(kFirstIndex);
      return hn::ShiftRight<8>(
          Gather(levels, ClampIndex(index, ToneCurve::kEntries)) + dither);
    };
    const I pixels = level(nits.r) | hn::ShiftLeft<8>(level(nits.g)) |
                     hn::ShiftLeft<16>(level(nits.b));
    alignas(32) uint8_t bytes[4 * kLanes];
    hn::Store(hn::TableLookupBytes(hn::BitCast(byte_tag, pixels), drop_fourths),
              byte_tag, bytes);
    for (int lane = 0; lane < kLanes; lane += 4) {
      std::memcpy(out + 3 * (x + lane), bytes + 4 * lane, 16);
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(FillToneTable);
HWY_EXPORT(EncodeToneRow);

ToneCurve::ToneCurve(const PostSettings& settings, float exposure_scale)
    : exposure_scale_(exposure_scale) {
  HWY_DYNAMIC_DISPATCH(FillToneTable)(settings, levels_.data());
}

void ToneCurve::Encode(const RgbRow& nits, int y,
                       std::span<uint8_t> rgb8) const {
  HWY_DYNAMIC_DISPATCH(EncodeToneRow)(levels_.data(), exposure_scale_, nits, y);
  std::memcpy(rgb8.data(), nits.r, rgb8.size());
}

}  // namespace roadlens::render
#endif
