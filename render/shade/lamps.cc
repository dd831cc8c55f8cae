#include "render/shade/lamps.h"

#include <algorithm>
#include <cmath>

namespace roadlens::render {
namespace {

bool IsLit(const Lamp& lamp, const Environment& environment) {
  if (lamp.night_only && !IsNight(environment.snapshot.weather)) return false;
  // In daylight a beam is lost: a thousandth of the street's light at 5 m.
  return Luminance(lamp.intensity_cd) > 0.5F * environment.typical_nits;
}

Spot MakeSpot(const Lamp& lamp, const Vec3& eye_m) {
  const auto inner =
      static_cast<float>(std::cos(DegToRad(lamp.inner_cone_deg)));
  const auto outer =
      static_cast<float>(std::cos(DegToRad(lamp.outer_cone_deg)));
  const float scale = 1 / std::max(inner - outer, 1e-4F);
  const Vec3f up = Vec3f(0, 0, 1) - lamp.direction * lamp.direction.z;
  const float squeeze = std::max(lamp.flattening * lamp.flattening - 1, 0.0F);
  return {.position_m = Vec3f(lamp.position_m - eye_m),
          .axis = lamp.direction,
          .up = up * std::sqrt(squeeze / (glm::dot(up, up) + 1e-6F)),
          .intensity_cd = lamp.intensity_cd,
          .inverse_range_squared = 1 / (lamp.range_m * lamp.range_m),
          .cone_scale = scale,
          .cone_offset = -outer * scale};
}

}  // namespace

bool HasLitLamps(const Environment& environment) {
  // A town's own lamps are lit only at night.
  return IsNight(environment.snapshot.weather) ||
         std::ranges::any_of(
             environment.scenes[1]->lamps(),
             [&](const Lamp& lamp) { return IsLit(lamp, environment); });
}

std::vector<Spot> CullLamps(const Environment& environment, const Vec3& eye_m,
                            const TileVolume& volume) {
  const float sine = std::sin(std::min(volume.half_angle_rad, kPiF / 2));
  const float cosine = std::cos(std::min(volume.half_angle_rad, kPiF / 2));
  const auto in_cone = [&](const Vec3f& center_m, float radius_m) {
    const float along_m = glm::dot(center_m, volume.axis);
    return volume.half_angle_rad > kPiF / 2 ||
           glm::length(center_m - volume.axis * along_m) * cosine -
                   along_m * sine <=
               radius_m;
  };
  const auto may_reach = [&](const Bounds& lit_m) {
    const Boundsf box{Vec3f(lit_m.min - eye_m), Vec3f(lit_m.max - eye_m)};
    return box.Overlaps(volume.from_eye_m) &&
           in_cone(box.center(), glm::length(box.extent()));
  };
  std::vector<Spot> spots;
  for (const Scene* scene : environment.scenes) {
    scene->lamp_tree().Visit(may_reach, [&](int index) {
      const Lamp& lamp = scene->lamps()[index];
      const Vec3f at_m(lamp.position_m - eye_m);
      const Vec3f gap_m =
          at_m - glm::clamp(at_m, volume.from_eye_m.min, volume.from_eye_m.max);
      if (glm::dot(gap_m, gap_m) < lamp.range_m * lamp.range_m &&
          IsLit(lamp, environment) && in_cone(at_m, lamp.range_m) &&
          may_reach(scene->LampBounds(index))) {
        spots.push_back(MakeSpot(lamp, eye_m));
      }
    });
  }
  return spots;
}

}  // namespace roadlens::render
