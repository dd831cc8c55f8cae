// Where the surfaces in a few rows of a cell lie.
#if defined(ROADLENS_RENDER_SHADE_BAND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_BAND_INL_H_
#undef ROADLENS_RENDER_SHADE_BAND_INL_H_
#else
#define ROADLENS_RENDER_SHADE_BAND_INL_H_
#endif

#include <algorithm>
#include <array>

#include "render/shade/cell_rays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

inline constexpr int kBandHeight = 8;

// Shadows, clouds and air are mostly the same over all of a band, and can then
// be settled once for it.
struct Band {
  // Around its surfaces, from the eye along axes that are `turn` times the
  // world's. Empty if it has none.
  Boundsf Box(const Mat3f& turn = Mat3f(1)) const {
    Boundsf box_m;
    if (depth_m.x > depth_m.y) return box_m;
    const Mat3f basis = turn * to_world;
    const Vec3f center = basis * steps.center();
    const Vec3f extent = TurnedExtent(basis, steps.extent());
    for (const Vec3f& step : {center - extent, center + extent}) {
      box_m.Add(step * depth_m.x);
      box_m.Add(step * depth_m.y);
    }
    return box_m;
  }

  F3 rays;  // Spread over its first and last rows.
  Mat3f to_world;
  // Each of its points is a step, in the optical frame, times a depth.
  Boundsf steps;
  Vec2f depth_m{1, 0};
  float near_m = 0, far_m = 0;  // Along the rays.
  bool is_compact = false;      // It shows no sky, and no things far apart.
};
using Bands = std::array<Band, kCellHeight / kBandHeight>;

// For the cell's rows from `top` up to `bottom`.
HWY_INLINE void SurveyBand(const Visibility& visibility, const Rect& cell,
                           const CellRays& rays, int top, int bottom,
                           Band& band) {
  F least = Splat(1 / kNearM);
  F most = Splat(0);
  M all_surface = AllLanes();
  for (int y = cell.y0 + top; y < cell.y0 + bottom; ++y) {
    for (int x = cell.x0; x < cell.x1; x += kLanes) {
      const M surface =
          Less(SplatInt(kOutsideLensId), Load(&visibility.ids().At(x, y)));
      const F nearness = Load(&visibility.nearness().At(x, y));
      least = Select(surface, hn::Min(least, nearness), least);
      most = hn::Max(most, hn::IfThenElseZero(surface, nearness));
      all_surface = hn::And(all_surface, surface);
    }
  }
  if (!Any(most > 0)) return;
  const float near_m = 1 / Most(most);
  const float far_m = 1 / Least(least);
  band.is_compact = All(all_surface) && far_m < 2 * near_m;
  // Shadows are read up to a quarter of a pixel aside.
  const float spare_m =
      band.is_compact ? (far_m - near_m) / (2 * kBandHeight) : 0;
  band.depth_m = {near_m - spare_m, far_m + spare_m};

  F3 low = Splat(Vec3f(1e30F));
  F3 high = Splat(Vec3f(-1e30F));
  F shortest = Splat(1e30F);
  F longest = Splat(0);
  // Only a pinhole's steps are sure to lie between those of its outer rows.
  const int stride =
      visibility.is_pinhole() ? std::max(bottom - 1 - top, 1) : 1;
  for (int y = top; y < bottom; y += stride) {
    for (int x = 0; x < cell.width(); x += kLanes) {
      const F3 optical = rays.Row(y * kCellWidth + x);
      const F length = visibility.is_pinhole() ? 1.0F / optical.z : Splat(1);
      low = Min(low, optical * length);
      high = Max(high, optical * length);
      shortest = hn::Min(shortest, length);
      longest = hn::Max(longest, length);
    }
  }
  const auto spare = static_cast<float>(0.5 / visibility.lens().focal_px());
  band.steps = {Least(low) - spare, Most(high) + spare};
  band.to_world = rays.to_world();
  band.near_m = near_m * Least(shortest);
  band.far_m = far_m * Most(longest);
  if (!band.is_compact) return;
  const I column =
      RoundToInt(ToFloat(hn::ShiftRight<1>(LaneIndex())) *
                 (static_cast<float>(cell.width() - 1) / (kLanes / 2.0F - 1)));
  const I row =
      SplatInt(top) + (LaneIndex() & SplatInt(1)) * SplatInt(bottom - 1 - top);
  band.rays = rays.ToWorld(rays.At(row * SplatInt(kCellWidth) + column));
}

HWY_NOINLINE HWY_FLATTEN inline Bands SurveyBands(const Visibility& visibility,
                                                  const Rect& cell,
                                                  const CellRays& rays) {
  Bands bands;
  for (int top = 0; top < cell.height(); top += kBandHeight) {
    SurveyBand(visibility, cell, rays, top,
               std::min(top + kBandHeight, cell.height()),
               bands[top / kBandHeight]);
  }
  return bands;
}

inline Boundsf AllAround(const Bands& bands) {
  Boundsf box_m;
  for (const Band& band : bands) box_m.Add(band.Box());
  return box_m;
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_BAND_INL_H_
