#include "render/shade/cell_lights.h"

#include <algorithm>
#include <cmath>

namespace roadlens::render {
namespace {

bool IsLit(const Lamp& lamp, const Environment& environment) {
  if (lamp.night_only && !IsNight(environment.snapshot.weather)) return false;
  // In daylight a beam is lost: a thousandth of the street's light at 5 m.
  return Luminance(lamp.intensity_cd) > 0.5F * environment.typical_nits;
}

Spot MakeSpot(const Lamp& lamp, const Boundsf& lit_m, const Vec3& eye_m) {
  const auto inner =
      static_cast<float>(std::cos(DegToRad(lamp.inner_cone_deg)));
  const auto outer =
      static_cast<float>(std::cos(DegToRad(lamp.outer_cone_deg)));
  const float scale = 1 / std::max(inner - outer, 1e-4F);
  const Vec3f up = Vec3f(0, 0, 1) - lamp.direction * lamp.direction.z;
  const float squeeze = std::max(lamp.flattening * lamp.flattening - 1, 0.0F);
  return {.lit_m = lit_m,
          .position_m = Vec3f(lamp.position_m - eye_m),
          .axis = lamp.direction,
          .up = up * std::sqrt(squeeze / (glm::dot(up, up) + 1e-6F)),
          .intensity_cd = lamp.intensity_cd,
          .inverse_range_squared = 1 / (lamp.range_m * lamp.range_m),
          .cone_scale = scale,
          .cone_offset = -outer * scale};
}

}  // namespace

bool Spot::MayLight(const Boundsf& box_m) const {
  if (!lit_m.Overlaps(box_m)) return false;
  const Vec3f gap_m = position_m - glm::clamp(position_m, box_m.min, box_m.max);
  if (glm::dot(gap_m, gap_m) * inverse_range_squared >= 1) return false;
  // Flattening only narrows the round cone.
  const Cone cone{axis, -cone_offset / cone_scale};
  return cone.Touches(box_m.center() - position_m, glm::length(box_m.extent()));
}

bool HasLitLamps(const Environment& environment) {
  // A town's own lamps are lit only at night.
  return IsNight(environment.snapshot.weather) ||
         std::ranges::any_of(
             environment.scenes[1]->lamps(),
             [&](const Lamp& lamp) { return IsLit(lamp, environment); });
}

bool Cone::Touches(const Vec3f& center_m, float radius_m) const {
  const float along_m = glm::dot(center_m, axis);
  return cosine <= 0 || glm::length(center_m - axis * along_m) * cosine -
                                along_m * std::sqrt(1 - cosine * cosine) <=
                            radius_m;
}

std::vector<Underside> CullUndersides(std::span<const Underside> undersides,
                                      const Cone& cone) {
  std::vector<Underside> touched;
  for (const Underside& underside : undersides) {
    if (cone.Touches(underside.center_m, underside.radius_m))
      touched.push_back(underside);
  }
  return touched;
}

std::vector<Spot> CullLamps(const Environment& environment, const Vec3& eye_m,
                            const Cone& cone, const Boundsf& from_eye_m) {
  const auto from_eye = [&](const Bounds& box_m) {
    return Boundsf{Vec3f(box_m.min - eye_m), Vec3f(box_m.max - eye_m)};
  };
  const auto may_reach = [&](const Bounds& lit_m) {
    const Boundsf box = from_eye(lit_m);
    return box.Overlaps(from_eye_m) &&
           cone.Touches(box.center(), glm::length(box.extent()));
  };
  std::vector<Spot> spots;
  for (const Scene* scene : environment.scenes) {
    scene->lamp_tree().Visit(may_reach, [&](int index) {
      const Lamp& lamp = scene->lamps()[index];
      const Bounds& lit_m = scene->LampBounds(index);
      if (!may_reach(lit_m) || !IsLit(lamp, environment)) return;
      const Spot spot = MakeSpot(lamp, from_eye(lit_m), eye_m);
      if (spot.MayLight(from_eye_m) &&
          cone.Touches(spot.position_m, lamp.range_m))
        spots.push_back(spot);
    });
  }
  return spots;
}

}  // namespace roadlens::render
