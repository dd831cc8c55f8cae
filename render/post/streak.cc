#include "render/post/streak.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/streak.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The width is measured along a row if it is steep, and down a column if not.
void DrawStreak(const Streak& streak, const Plane<float>& range_m,
                Vec3f drop_nits, int begin, int end, RgbPlanes& nits) {
  const Vec2f span = streak.to_px - streak.from_px;
  const int along = std::abs(span.y) >= std::abs(span.x) ? 1 : 0;
  if (std::abs(span[along]) < 0.5F) return;
  // How far a pixel is along it, and how far aside in half widths, from where
  // it starts.
  Vec2f part_per_px(0), aside_per_px;
  part_per_px[along] = 1 / span[along];
  aside_per_px[along] = -span[1 - along] / (span[along] * streak.half_width_px);
  aside_per_px[1 - along] = 1 / streak.half_width_px;
  const Vec2f low_px =
      glm::min(streak.from_px, streak.to_px) - streak.half_width_px;
  const Vec2f high_px =
      glm::max(streak.from_px, streak.to_px) + streak.half_width_px;
  const float px_per_aside =
      1 /
      std::copysign(std::max(std::abs(aside_per_px.x), 1e-6F), aside_per_px.x);
  const int stride = range_m.stride();
  const auto clamped = [](float px, int low, int high) {
    return static_cast<int>(
        std::clamp(px, static_cast<float>(low), static_cast<float>(high)));
  };
  const int bottom = clamped(high_px.y + 0.5F, begin, end);
  for (int y = clamped(low_px.y + 0.5F, begin, end); y < bottom; ++y) {
    const float down_px = static_cast<float>(y) + 0.5F - streak.from_px.y;
    const float middle_px =
        streak.from_px.x + 0.5F - down_px * aside_per_px.y * px_per_aside;
    const int right =
        clamped(std::min(middle_px + std::abs(px_per_aside), high_px.x + 0.5F),
                0, range_m.width());
    for (int left = clamped(
             std::max(middle_px - std::abs(px_per_aside), low_px.x), 0, stride);
         left < right; left += kLanes) {
      // The last vector of a row moves back, so as to leave the next row alone.
      const int x = std::min(left, stride - kLanes);
      const F column = ToFloat(LaneIndex() + SplatInt(x));
      const F right_px = column + (0.5F - streak.from_px.x);
      const F part = right_px * part_per_px.x + down_px * part_per_px.y;
      const F aside = right_px * aside_per_px.x + down_px * aside_per_px.y;
      const M is_done = column < static_cast<float>(left);
      const M is_before_surface = Load(&range_m.At(x, y)) > streak.range_m;
      const F cover = hn::IfThenElseZero(
          hn::AndNot(is_done, is_before_surface),
          streak.opacity * Saturate(6.0F * part * (1.0F - part)) *
              Max(1.0F - hn::Abs(aside), 0));
      const auto blend = [&](Plane<float>& plane, float drop) HWY_ATTR {
        Store(Lerp(Load(&plane.At(x, y)), Splat(drop), cover), &plane.At(x, y));
      };
      blend(nits.r, drop_nits.r);
      blend(nits.g, drop_nits.g);
      blend(nits.b, drop_nits.b);
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(DrawStreak);

void DrawStreaks(std::span<const Streak> streaks, const Plane<float>& range_m,
                 Vec3f drop_nits, int begin, int end, RgbPlanes& nits) {
  for (const Streak& streak : streaks) {
    const auto [top, bottom] = std::minmax(streak.from_px.y, streak.to_px.y);
    if (bottom + streak.half_width_px > static_cast<float>(begin) &&
        top - streak.half_width_px < static_cast<float>(end)) {
      HWY_DYNAMIC_DISPATCH(DrawStreak)
      (streak, range_m, drop_nits, begin, end, nits);
    }
  }
}

}  // namespace roadlens::render
#endif
