// A few rows of a cell whose surfaces lie close together.
#if defined(ROADLENS_RENDER_SHADE_BAND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_BAND_INL_H_
#undef ROADLENS_RENDER_SHADE_BAND_INL_H_
#else
#define ROADLENS_RENDER_SHADE_BAND_INL_H_
#endif

#include <optional>

#include "render/shade/cell_rays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

inline constexpr int kBandHeight = 8;

// Shadows, clouds and air are mostly the same over all of a band, and can then
// be settled once for it.
struct Band {
  F3 rays;  // Spread over its first and last rows.
  float near_m, far_m;
  Boundsf light_m;  // Around its surfaces, from the eye along the light's axes.
};

// For the rows from `top` in the cell up to `bottom`. Nothing if they show the
// sky, or things far apart.
inline std::optional<Band> SurveyBand(const Visibility& visibility,
                                      const Rect& cell, const CellRays& rays,
                                      int top, int bottom,
                                      const Mat3f& to_light) {
  // What turns a unit ray's length into the depth that nearness measures.
  const auto depth_of = [&](F3 optical) HWY_ATTR {
    return visibility.is_pinhole() ? optical.z : Splat(1);
  };
  F least = Splat(1 / kNearM);
  F most = Splat(0);
  for (int y = top; y < bottom; ++y) {
    const float* row = &visibility.nearness().At(cell.x0, cell.y0 + y);
    for (int x = 0; x < cell.width(); x += kLanes) {
      least = hn::Min(least, Load(row + x));
      most = hn::Max(most, Load(row + x));
    }
  }
  const float far_m = 1 / Least(least);
  const float near_m = 1 / Most(most);
  if (!(far_m < 2 * near_m && far_m < kFarM / 2)) return std::nullopt;

  const Mat3f optical_to_light = to_light * rays.to_world();
  F3 low = Splat(Vec3f(1e30F));
  F3 high = Splat(Vec3f(-1e30F));
  F shortest = Splat(1e30F);
  F longest = Splat(0);
  for (const int y : {top, bottom - 1}) {
    for (int x = 0; x < cell.width(); x += kLanes) {
      const F3 optical = rays.Row(y * kCellWidth + x);
      const F length = 1.0F / depth_of(optical);
      const F3 step = optical_to_light * optical * length;
      low = Min(low, step);
      high = Max(high, step);
      shortest = hn::Min(shortest, length);
      longest = hn::Max(longest, length);
    }
  }
  // Shadows are read up to a quarter of a pixel aside.
  const auto pixel_rad = static_cast<float>(1 / visibility.lens().focal_px());
  const float spare_m = (far_m - near_m) / static_cast<float>(bottom - top);
  Boundsf light_m;
  for (const Vec3f& step : {Least(low) - pixel_rad, Most(high) + pixel_rad}) {
    light_m.Add(step * (near_m - spare_m));
    light_m.Add(step * (far_m + spare_m));
  }
  const I column =
      RoundToInt(ToFloat(hn::ShiftRight<1>(LaneIndex())) *
                 (static_cast<float>(cell.width() - 1) / (kLanes / 2.0F - 1)));
  const I row =
      SplatInt(top) + (LaneIndex() & SplatInt(1)) * SplatInt(bottom - 1 - top);
  return Band{rays.ToWorld(rays.At(row * SplatInt(kCellWidth) + column)),
              near_m * Least(shortest), far_m * Most(longest), light_m};
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_BAND_INL_H_
