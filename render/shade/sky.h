#ifndef ROADLENS_RENDER_SHADE_SKY_H_
#define ROADLENS_RENDER_SHADE_SKY_H_

#include <array>

#include "core/vector.h"
#include "core/weather.h"
#include "render/scene/sky_image.h"
#include "render/shade/light.h"

namespace roadlens::render {

// A sky in closed form, so that kernels evaluate it without tables and a moving
// sun costs nothing. It is scaled to give SkyLux on level ground.
struct Sky {
  Vec3f toward_sun;  // Stays on the horizon through twilight.

  // Between clouds, a ray at height z sees depth / (depth + z + a constant) of
  // the light that the air scatters: `high_nits`, turning to `low_nits` near
  // the horizon below the sun, plus `aureole_nits` around the sun.
  Vec3f depth;
  Vec3f high_nits, low_nits, aureole_nits;

  float cover = 0;
  Vec3f cloud_nits;  // At the zenith.
  // Clouds on the horizon over those at the zenith.
  float cloud_horizon = 1;
  Vec2 cloud_drift_m;

  // The mean sky at the horizon, as a quartic in the cosine of the angle to the
  // sun, lowest power first.
  std::array<Vec3f, 5> horizon_nits;

  // What a ray below the horizon sees: the town, lit by this sky and sun.
  Vec3f ground_nits;

  // Illuminance over pi for a unit normal n:
  // mean + x n.x + y n.y + z n.z + zz n.z^2.
  struct Ambient {
    Vec3f mean, x, y, z, zz;
  } ambient_nits;

  // If set, it stands in for the air and the clouds, turned to face the sun.
  const SkyImage* image = nullptr;
  float image_lux = 0;
  Vec2f image_x;  // Its x axis.
};

Sky MakeSky(const Weather& weather, const Sun& sun, double time_s,
            const SkyImage* image = nullptr);

inline constexpr float kCloudHeightM = 1500;
inline constexpr float kCloudPeriodM = 10240;

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_SKY_H_
