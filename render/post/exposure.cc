#include "render/post/exposure.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/parallel.h"
#include "render/post/post.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/exposure.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/lanes-inl.h"
#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The row's weighted sum of square roots, and the sum of the weights.
Vec2 MeterRow(const RgbPlanes& nits, const Plane<float>& range_m,
              const Plane<int32_t>& sources, int y) {
  constexpr float kSkyWeight = 0.25F;
  const F zero = Splat(0);
  F roots = zero;
  F weights = zero;
  const int width = nits.r.width();
  for (int x = 0; x < width; x += kLanes) {
    const F luminance = Dot({Load(nits.r.Row(y) + x), Load(nits.g.Row(y) + x),
                             Load(nits.b.Row(y) + x)},
                            Vec3f(0.2126F, 0.7152F, 0.0722F));
    M inside = Less(Columns(x), SplatInt(width));
    if (!sources.empty()) {
      inside = hn::And(
          inside, Less(SplatInt(Lens::kNoSource), Load(sources.Row(y) + x)));
    }
    const F weight = Select(inside,
                            Select(Load(range_m.Row(y) + x) < kSkyRangeM,
                                   Splat(1), Splat(kSkyWeight)),
                            zero);
    roots += weight * hn::Sqrt(Select(hn::And(inside, luminance > 0.0F),
                                      luminance, zero));
    weights += weight;
  }
  return {Sum(roots), Sum(weights)};
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(MeterRow);

// CARLA's limits are for a sun about eight times dimmer than the real one.
constexpr double kLimitOffsetStops = 3;

// A meter renders every scene mid grey, but night should look dark. This many
// stops are withheld: none from EV100 9 up, and all from EV100 3 down.
double NightStops(double ev100) {
  constexpr double kMaxStops = 1.25;
  return kMaxStops * std::clamp((9 - ev100) / 6, 0.0, 1.0);
}

}  // namespace

double MeterNits(const RgbPlanes& luminance_nits, const Plane<float>& range_m,
                 const Lens& lens) {
  constexpr int kMaxRows = 96;
  const int rows = std::min(lens.height(), kMaxRows);
  std::vector<Vec2> sums(rows);
  ParallelRuns(rows, kBandRows, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      sums[i] = HWY_DYNAMIC_DISPATCH(MeterRow)(
          luminance_nits, range_m, lens.sources(),
          (2 * i + 1) * lens.height() / (2 * rows));
    }
  });
  Vec2 total(0);
  for (const Vec2& sum : sums) total += sum;
  return total.y > 0 ? std::pow(total.x / total.y, 2) : 0;
}

double ChooseEv100(const PostSettings& settings, double metered_nits,
                   std::optional<double> previous_ev100,
                   double since_previous_s) {
  if (settings.manual_exposure) {
    return std::log2(settings.fstop * settings.fstop * settings.shutter_speed *
                     100 / settings.iso) -
           settings.exposure_compensation;
  }
  const double metered =
      std::log2(metered_nits * 100 / settings.calibration_constant);
  double ev100 = std::min(std::max(metered + NightStops(metered),
                                   settings.exposure_min_bright ? -100.0 : 0.0),
                          settings.exposure_max_bright + kLimitOffsetStops);
  if (settings.exposure_min_bright) {
    ev100 = std::max(ev100, *settings.exposure_min_bright + kLimitOffsetStops);
  }
  ev100 -= settings.exposure_compensation;
  if (!previous_ev100) return ev100;
  const double age_s = std::max(since_previous_s, 0.0);
  return std::clamp(ev100,
                    *previous_ev100 - settings.exposure_speed_down * age_s,
                    *previous_ev100 + settings.exposure_speed_up * age_s);
}

double ExposureScale(double ev100) { return 1 / (1.2 * std::exp2(ev100)); }

}  // namespace roadlens::render
#endif
