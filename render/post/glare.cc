#include "render/post/glare.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>
#include <vector>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/glare.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// Writes row `y` of the means of 4x4 blocks of the light above `threshold`, and
// returns whether there is any.
bool QuarterExcessRow(const Plane<float>& in, float threshold, int y,
                      float* out) {
  const float* rows[4];
  for (int i = 0; i < 4; ++i)
    rows[i] = in.Row(std::min(4 * y + i, in.height() - 1));
  const auto column_sums = [&](int x) HWY_ATTR {
    F sum = Splat(0);
    if (x >= in.stride()) return sum;
    for (const float* row : rows) sum += Max(Load(row + x) - threshold, 0);
    return sum;
  };
  const auto pair_sums = [](F first, F second) HWY_ATTR {
    return hn::ConcatEven(kF, second, first) + hn::ConcatOdd(kF, second, first);
  };
  F total = Splat(0);
  for (int x = 0; x < in.width(); x += 4 * kLanes) {
    const F sum = pair_sums(
        pair_sums(column_sums(x), column_sums(x + kLanes)),
        pair_sums(column_sums(x + 2 * kLanes), column_sums(x + 3 * kLanes)));
    Store(sum * (1 / 16.0F), out + x / 4);
    total += sum;
  }
  return Any(total > 0.0F);
}

// Halves a plane with the filter [1 3 3 1] / 8 each way.
Plane<float> Halve(const Plane<float>& in) {
  Plane<float> out((in.width() + 1) / 2, (in.height() + 1) / 2);
  Plane<float> column_sums(2 * out.stride() + kRowAlignment, 1);
  float* sums = column_sums.Row(0);  // Column x is at x + 1.
  for (int y = 0; y < out.height(); ++y) {
    for (int x = 0; x < 2 * out.width() + 2 * kLanes; x += kLanes) {
      const auto row = [&](int dy) HWY_ATTR {
        return LoadClamped(in, x - 1, 2 * y + dy);
      };
      Store(row(-1) + row(2) + 3.0F * (row(0) + row(1)), sums + x);
    }
    for (int x = 0; x < out.width(); x += kLanes) {
      F a, b, c, d;
      hn::LoadInterleaved2(kF, sums + 2 * x, a, b);
      hn::LoadInterleaved2(kF, sums + 2 * x + 2, c, d);
      Store((a + d + 3.0F * (b + c)) * (1 / 64.0F), out.Row(y) + x);
    }
  }
  return out;
}

// Doubles `count` values by linear interpolation. The values just before and
// after them are overwritten.
HWY_INLINE void Double(float* in, int count, float* out) {
  in[-1] = in[0];
  in[count] = in[count - 1];
  for (int x = 0; x < count; x += kLanes) {
    const F most = 0.75F * Load(in + x);
    hn::StoreInterleaved2(most + 0.25F * Load(in + x - 1),
                          most + 0.25F * Load(in + x + 1), kF, out + 2 * x);
  }
}

// Adds row `y` of `in` enlarged by 2^doublings to `width` values.
void AddEnlargedRow(const Plane<float>& in, int doublings, int y,
                    Plane<float>& scratch, int width, float* out) {
  const float at =
      (static_cast<float>(y) + 0.5F) / static_cast<float>(1 << doublings) +
      0.5F;
  const int below = static_cast<int>(at);
  const float* upper = in.Row(std::max(below - 1, 0));
  const float* lower = in.Row(std::min(below, in.height() - 1));
  float* from = scratch.Row(0) + kRowAlignment;
  float* to = scratch.Row(1) + kRowAlignment;
  for (int x = 0; x < in.width(); x += kLanes) {
    Store(Lerp(Load(upper + x), Load(lower + x),
               Splat(at - static_cast<float>(below))),
          from + x);
  }
  for (int i = 0; i < doublings; ++i) {
    Double(from, in.width() << i, to);
    std::swap(from, to);
  }
  for (int x = 0; x < width; x += kLanes)
    Store(Load(out + x) + Load(from + x), out + x);
}

// Adds a reflection between lens elements: the light of `in` above `threshold`,
// magnified about the middle by `scale`, which mirrors it if negative.
void AddGhost(const Plane<float>& in, float threshold, float scale,
              float weight, Plane<float>& out) {
  const Vec2f middle = Vec2f(in.width(), in.height()) / 2.0F;
  for (int y = 0; y < out.height(); ++y) {
    const F dy = Splat((static_cast<float>(y) + 0.5F - middle.y) / scale);
    for (int x = 0; x < out.width(); x += kLanes) {
      const F dx = (ToFloat(Columns(x)) + (0.5F - middle.x)) * (1 / scale);
      // A ghost fades as its source nears the frame, so it never pops.
      const F inside = Saturate(
          hn::Min(middle.x - hn::Abs(dx), middle.y - hn::Abs(dy)) * 0.25F);
      if (!Any(inside > 0.0F)) continue;
      const F light =
          Max(Bilinear(in, dx + middle.x, dy + middle.y) - threshold, 0);
      Store(Load(out.Row(y) + x) + light * inside * weight, out.Row(y) + x);
    }
  }
}

void Scale(float gain, Plane<float>& plane) {
  for (int y = 0; y < plane.height(); ++y) {
    for (int x = 0; x < plane.width(); x += kLanes)
      Store(Load(plane.Row(y) + x) * gain, plane.Row(y) + x);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(QuarterExcessRow);
HWY_EXPORT(Halve);
HWY_EXPORT(AddEnlargedRow);
HWY_EXPORT(AddGhost);
HWY_EXPORT(Scale);

constexpr std::array kChannels = {&RgbPlanes::r, &RgbPlanes::g, &RgbPlanes::b};

// At intensity 1, the share of the excess light that each octave of blur takes.
constexpr double kBloomPerOctave = 0.07;

struct Ghost {
  float scale;
  std::array<float, 3> color;  // Coatings tint each one differently.
};
constexpr Ghost kGhosts[] = {{-1.6F, {0.02F, 0.035F, 0.05F}},
                             {-0.7F, {0.04F, 0.07F, 0.04F}},
                             {0.45F, {0.08F, 0.05F, 0.03F}}};

// Turns one channel's excess light into its glare.
void Spread(const PostSettings& settings, float white_nits, int channel,
            Plane<float>& excess) {
  // The widest octave is a like share of any image.
  constexpr int kSmallestSide = 16;
  constexpr size_t kGhostOctave = 2;
  std::vector<Plane<float>> octaves;
  octaves.push_back(std::move(excess));
  while (octaves.size() <= kGhostOctave ||
         std::max(octaves.back().width(), octaves.back().height()) >
             kSmallestSide) {
    octaves.push_back(HWY_DYNAMIC_DISPATCH(Halve)(octaves.back()));
  }
  const Plane<float> ghost_source =
      HWY_DYNAMIC_DISPATCH(Halve)(octaves[kGhostOctave - 1]);
  Plane<float> scratch = Glare::MakeScratch(octaves[0].width());
  for (size_t i = octaves.size(); i-- > 0;) {
    Plane<float>& octave = octaves[i];
    // The finest octave would show its blocks, so it only carries the others.
    HWY_DYNAMIC_DISPATCH(Scale)
    (i == 0 ? 0
            : static_cast<float>(kBloomPerOctave * settings.bloom_intensity),
     octave);
    for (int y = 0; i + 1 < octaves.size() && y < octave.height(); ++y) {
      HWY_DYNAMIC_DISPATCH(AddEnlargedRow)
      (octaves[i + 1], 1, y, scratch, octave.width(), octave.Row(y));
    }
    if (i != kGhostOctave || settings.lens_flare_intensity == 0) continue;
    for (const auto& [scale, color] : kGhosts) {
      HWY_DYNAMIC_DISPATCH(AddGhost)
      (ghost_source, 0.1F * white_nits, scale,
       color[channel] * static_cast<float>(settings.lens_flare_intensity),
       octave);
    }
  }
  excess = std::move(octaves[0]);
}

}  // namespace

Glare::Glare(const RgbPlanes& nits, const PostSettings& settings,
             float exposure_scale) {
  if (settings.bloom_intensity == 0 && settings.lens_flare_intensity == 0)
    return;
  const float white_nits = 1 / exposure_scale;
  RgbPlanes excess((nits.r.width() + 3) / 4, (nits.r.height() + 3) / 4);
  std::atomic<bool> any = false;
  ParallelRuns(excess.r.height(), kBandRows, [&](int begin, int end) {
    bool found = false;
    for (const auto channel : kChannels) {
      for (int y = begin; y < end; ++y) {
        found |= HWY_DYNAMIC_DISPATCH(QuarterExcessRow)(
            nits.*channel, white_nits, y, (excess.*channel).Row(y));
      }
    }
    if (found) any = true;
  });
  if (!any) return;
  ParallelFor(
      3, [&](int i) { Spread(settings, white_nits, i, excess.*kChannels[i]); });
  quarter_nits_ = std::move(excess);
}

void Glare::Add(int y, const RgbRow& nits, Plane<float>& scratch) const {
  if (quarter_nits_.r.empty()) return;
  const std::array rows = {nits.r, nits.g, nits.b};
  for (int i = 0; i < 3; ++i) {
    HWY_DYNAMIC_DISPATCH(AddEnlargedRow)
    (quarter_nits_.*kChannels[i], 2, y, scratch, nits.width, rows[i]);
  }
}

}  // namespace roadlens::render
#endif
