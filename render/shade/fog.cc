#include "render/shade/fog.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/fog.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/fog-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

float OneFogDepth(const Fog& fog, double eye_z_m, float rise, float range_m) {
  return hn::GetLane(FogDepth(fog, eye_z_m, Splat(rise), Splat(range_m)));
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(OneFogDepth);

Fog MakeFog(const Weather& weather, double base_z_m) {
  const double density = weather.fog_density / 100;
  const double dust = weather.dust_storm / 100;
  // Squaring leaves the presets' densities of 2 to 7 a light mist, and makes
  // 100 a visibility of 70 m.
  const double fog_per_m = 0.04 * density * density + 0.004 * density;
  const double dust_per_m = 0.016 * dust;
  const double rain_per_m = 0.003 * weather.precipitation / 100;
  const double extinction_per_m = fog_per_m + dust_per_m + rain_per_m;
  const auto dust_share =
      static_cast<float>(dust_per_m / std::max(extinction_per_m, 1e-12));
  // At CARLA's default scales: clean air at sea level, and 35 km of visibility.
  const Vec3 rayleigh_per_m = Vec3(7.5e-6, 13.5e-6, 28e-6) *
                              (weather.rayleigh_scattering_scale / 0.0331);
  const double mie_per_m =
      1e-4 * std::sqrt(weather.mie_scattering_scale / 0.03);
  return {
      .extinction_per_m = static_cast<float>(extinction_per_m),
      .falloff_per_m =
          static_cast<float>(std::min(0.05 * weather.fog_falloff, 100.0)),
      .start_m = static_cast<float>(std::min(weather.fog_distance_m, 1e6)),
      .base_z_m = base_z_m,
      .tint = glm::mix(Vec3f(1), Vec3f(1.1F, 0.8F, 0.52F), dust_share),
      .sun_scattering = static_cast<float>(weather.scattering_intensity /
                                           (weather.scattering_intensity + 2)),
      .haze_per_m = Vec3f(rayleigh_per_m + mie_per_m)};
}

double FogTransmittance(const Fog& fog, const Vec3& eye_m,
                        const Vec3& point_m) {
  const double range_m = glm::distance(eye_m, point_m);
  if (range_m == 0) return 1;
  return std::exp(-HWY_DYNAMIC_DISPATCH(OneFogDepth)(
      fog, eye_m.z, static_cast<float>((point_m.z - eye_m.z) / range_m),
      static_cast<float>(range_m)));
}

}  // namespace roadlens::render
#endif
