#ifndef ROADLENS_TESTS_RENDER_SHADE_LIGHT_METER_H_
#define ROADLENS_TESTS_RENDER_SHADE_LIGHT_METER_H_

#include <memory>
#include <vector>

#include "core/snapshot.h"
#include "render/shade/shade.h"
#include "tests/render/studio/studio.h"

namespace roadlens::render {

// No cloud, fog or haze.
inline Weather CleanAir(double sun_altitude_deg) {
  return {.cloudiness = 0,
          .sun_azimuth_deg = 0,
          .sun_altitude_deg = sun_altitude_deg,
          .fog_density = 0,
          .mie_scattering_scale = 0};
}

// Shades a scene and reads its luminance at chosen points.
struct LightMeter {
  SceneParts town;
  SceneParts actors;
  Snapshot snapshot{.weather = CleanAir(45)};
  Transform camera{{0, 0, 10}, -90, 0, 0};
  std::shared_ptr<const Lens> lens = CenteredLens(160, 120, 90);
  Quality quality = Quality::kStandard;
  ShadedImage image;

  LightMeter& Render() {
    ShadowCache cache;
    return Render(Scene(town), cache);
  }
  LightMeter& Render(const Scene& town_scene, ShadowCache& cache) {
    const Scene actor_scene(actors);
    const Environment environment(town_scene, cache, actor_scene, snapshot);
    image = Shade(
        Visibility(environment.scenes, *lens, ToPose(camera),
                   SamplingFor(quality),
                   [](const Visibility&, const Tile&, const SlotTable&) {}),
        environment, quality);
    return *this;
  }

  Vec3f PixelColor(int x, int y) const {
    const RgbPlanes& nits = image.luminance_nits;
    return {nits.r.At(x, y), nits.g.At(x, y), nits.b.At(x, y)};
  }
  // Of the pixel that shows `point_m`.
  Vec3f Color(const Vec3& point_m) const {
    const glm::ivec2 pixel(lens->Project(WorldToOptical(ToPose(camera)) *
                                         (point_m - camera.location_m))
                               .value());
    return PixelColor(pixel.x, pixel.y);
  }
  double Nits(const Vec3& point_m) const { return Luminance(Color(point_m)); }
  std::vector<Vec3f> Colors() const {
    std::vector<Vec3f> colors;
    for (int y = 0; y < lens->height(); ++y) {
      for (int x = 0; x < lens->width(); ++x)
        colors.push_back(PixelColor(x, y));
    }
    return colors;
  }
  Vec3f MeanColor() const {
    Vec3 sum(0);
    for (const Vec3f& color : Colors()) sum += Vec3(color);
    return Vec3f(sum / static_cast<double>(lens->width() * lens->height()));
  }
  double MeanNits() const { return Luminance(MeanColor()); }
};

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_SHADE_LIGHT_METER_H_
