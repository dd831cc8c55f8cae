#ifndef ROADLENS_RENDER_SHADE_FOG_H_
#define ROADLENS_RENDER_SHADE_FOG_H_

#include "core/vector.h"
#include "core/weather.h"

namespace roadlens::render {

// What the air does to light on its way to the camera.
struct Fog {
  // Extinction is extinction_per_m x exp(-falloff_per_m x (z - base_z_m)), from
  // `start_m` along each ray.
  float extinction_per_m = 0;
  float falloff_per_m = 0;
  float start_m = 0;
  double base_z_m = 0;
  Vec3f tint{1};
  // The share of the sunlight that the fog takes out and scatters again.
  float sun_scattering = 0;
  // Molecules and aerosols, at every height. They dim surfaces only, as the sky
  // is their own light.
  Vec3f haze_per_m{0};
};

// `base_z_m` is the town's lowest road.
Fog MakeFog(const Weather& weather, double base_z_m);

// The share of the light from `point_m` that fog lets through to `eye_m`.
double FogTransmittance(const Fog& fog, const Vec3& eye_m, const Vec3& point_m);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_FOG_H_
