#include "render/post/motion_blur.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/motion_blur.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

Vec2f FastestInTile(const MotionPlanes& motion, int x0, int y0) {
  const F zero = Splat(0);
  F best_x = zero, best_y = zero, best = zero;
  const int x1 = std::min(x0 + MotionBlur::kTile, motion.x_px.width());
  const int y1 = std::min(y0 + MotionBlur::kTile, motion.x_px.height());
  // Nothing under four rows high is worth smearing.
  for (int y = y0; y < y1; y += 4) {
    for (int x = x0; x < x1; x += kLanes) {
      const F dx = LoadClamped(motion.x_px, x, y);
      const F dy = LoadClamped(motion.y_px, x, y);
      const M faster = dx * dx + dy * dy > best;
      best = Select(faster, dx * dx + dy * dy, best);
      best_x = Select(faster, dx, best_x);
      best_y = Select(faster, dy, best_y);
    }
  }
  float xs[kLanes], ys[kLanes];
  Store(best_x, xs);
  Store(best_y, ys);
  const intptr_t lane = hn::FindFirstTrue(kF, best == hn::MaxOfLanes(kF, best));
  return {xs[lane], ys[lane]};
}

namespace {

// `kInside` promises that no tap leaves the image.
template <bool kInside>
void SmearPixels(const RgbPlanes& nits, const MotionPlanes& motion,
                 const Plane<float>& range_m, const MotionBlur::Smear& smear,
                 int x0, int y, const RgbRow& out) {
  const ptrdiff_t stride = range_m.stride();
  const auto load = [stride](const Plane<float>& plane, const float* values,
                             int x, int y) HWY_ATTR {
    return kInside ? Load(values + y * stride + x) : LoadClamped(plane, x, y);
  };
  const float *r = nits.r.Row(0), *g = nits.g.Row(0), *b = nits.b.Row(0);
  const float *dx = motion.x_px.Row(0), *dy = motion.y_px.Row(0),
              *range = range_m.Row(0);
  const auto color = [&](int x, int y) HWY_ATTR {
    return F3{load(nits.r, r, x, y), load(nits.g, g, x, y),
              load(nits.b, b, x, y)};
  };
  const Vec2f to_steps = smear.steps_per_motion;
  const float max_steps = smear.max_steps;
  // Half the length of a pixel's own smear, in steps between taps.
  const auto reach = [&](int x, int y) HWY_ATTR {
    return Min(hn::Abs(load(motion.x_px, dx, x, y) * to_steps.x +
                       load(motion.y_px, dy, x, y) * to_steps.y),
               max_steps);
  };
  for (int x = x0; x < x0 + MotionBlur::kTile; x += kLanes) {
    const F own_reach = reach(x, y);
    const F own_range = load(range_m, range, x, y);
    const F3 own = color(x, y);
    F3 change = Splat(Vec3f(0));
    F total = Splat(0);
    for (int i = 0; i < smear.tap_count; ++i) {
      const int tap_x = x + smear.taps[i].x;
      const int tap_y = y + smear.taps[i].y;
      // The nearer of the two decides how far they mix.
      const F steps = Select(load(range_m, range, tap_x, tap_y) < own_range,
                             reach(tap_x, tap_y), own_reach);
      const F weight = Saturate(steps - (static_cast<float>(i >> 1) + 0.5F)) /
                       Max(steps + steps, 1);
      change = change + (color(tap_x, tap_y) - own) * weight;
      total += weight;
    }
    Store(own + change * (1.0F / Max(total, 1)), out, x);
  }
}

}  // namespace

// Whole rows, which the processor can fetch ahead. `smears` has one for each
// tile.
HWY_FLATTEN void SmearRow(const RgbPlanes& nits, const MotionPlanes& motion,
                          const Plane<float>& range_m,
                          std::span<const MotionBlur::Smear> smears, int y,
                          const RgbRow& out) {
  int x = 0;
  for (const MotionBlur::Smear& smear : smears) {
    const glm::ivec2 margin = smear.tap_count > 0
                                  ? glm::abs(smear.taps[smear.tap_count - 1])
                                  : glm::ivec2(0);
    if (x >= margin.x && x + MotionBlur::kTile + margin.x <= range_m.width() &&
        y >= margin.y && y + margin.y < range_m.height()) {
      SmearPixels<true>(nits, motion, range_m, smear, x, y, out);
    } else {
      SmearPixels<false>(nits, motion, range_m, smear, x, y, out);
    }
    x += MotionBlur::kTile;
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(FastestInTile);
HWY_EXPORT(SmearRow);

MotionBlur::MotionBlur(const PostInputs& in, const PostSettings& settings)
    : motion_(*in.motion),
      range_m_(in.range_m),
      columns_((in.range_m.width() + kTile - 1) / kTile),
      rows_((in.range_m.height() + kTile - 1) / kTile),
      fastest_px_(static_cast<size_t>(columns_) * rows_) {
  // As in Unreal, the intensity is a share of a frame at 30 Hz, whatever the
  // tick rate.
  const double open_s = settings.motion_blur_intensity / 30;
  reach_per_motion_ =
      static_cast<float>(open_s / std::max(in.step_s, 1e-6) / 2);
  constexpr double kLongestReachPx = 4 * kTile;
  max_reach_px_ = static_cast<float>(
      std::min(settings.motion_blur_max_distortion / 100 * range_m_.width() / 2,
               kLongestReachPx));
  ParallelSweep(rows_, [&](int row, int /*worker*/) {
    for (int column = 0; column < columns_; ++column) {
      fastest_px_[row * columns_ + column] = HWY_DYNAMIC_DISPATCH(
          FastestInTile)(motion_, column * kTile, row * kTile);
    }
  });
}

MotionBlur::Smear MotionBlur::ChooseSmear(int column, int row) const {
  // Smears of a few pixels hardly cross into the next tile.
  const int near = static_cast<int>(std::ceil((max_reach_px_ - 4) / kTile));
  Vec2f fastest(0);
  for (int y = std::max(row - near, 0); y <= std::min(row + near, rows_ - 1);
       ++y) {
    for (int x = std::max(column - near, 0);
         x <= std::min(column + near, columns_ - 1); ++x) {
      const Vec2f& other = fastest_px_[y * columns_ + x];
      if (glm::dot(other, other) > glm::dot(fastest, fastest)) fastest = other;
    }
  }
  const float speed_px = glm::length(fastest);
  const float reach_px = std::min(speed_px * reach_per_motion_, max_reach_px_);
  Smear smear;
  if (!(reach_px > 0.5F) || std::isinf(speed_px)) return smear;
  const Vec2f direction = fastest / speed_px;
  // One tap a row or column, until they run out.
  const float step_px =
      std::max(1 / std::max(std::abs(direction.x), std::abs(direction.y)),
               2 * reach_px / kMaxTaps);
  smear.steps_per_motion = direction * (reach_per_motion_ / step_px);
  smear.max_steps = reach_px / step_px;
  for (float i = 1; i < smear.max_steps + 0.5F && smear.tap_count < kMaxTaps;
       ++i) {
    const glm::ivec2 tap(glm::round(direction * (step_px * i)));
    smear.taps[smear.tap_count++] = tap;
    smear.taps[smear.tap_count++] = -tap;
  }
  return smear;
}

void MotionBlur::BlurBand(const RgbPlanes& nits, int tile_row,
                          RgbPlanes& band) const {
  std::vector<Smear> smears(columns_);
  for (int column = 0; column < columns_; ++column)
    smears[column] = ChooseSmear(column, tile_row);
  const int first = tile_row * kTile;
  for (int y = first; y < std::min(first + kTile, range_m_.height()); ++y) {
    HWY_DYNAMIC_DISPATCH(SmearRow)
    (nits, motion_, range_m_, smears, y, RgbRow(band, y - first));
  }
}

}  // namespace roadlens::render
#endif
