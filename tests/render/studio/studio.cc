#include "tests/render/studio/studio.h"

#include <hwy/targets.h>

#include <cmath>
#include <utility>

#include "render/lens/pinhole_lens.h"

namespace roadlens::render {

MaterialPtr Matte(float reflectance, Tag tag) {
  return Share({.tag = tag, .base_color = Vec3f(reflectance), .roughness = 1});
}

Instance& AddShape(SceneParts& parts, const MaterialPtr& material,
                   absl::FunctionRef<void(const Shapes&)> draw,
                   const Vec3& origin_m) {
  MeshBuilder builder(origin_m);
  draw(Shapes(builder, material));
  auto model = std::make_shared<Model>();
  model->levels.push_back({std::move(builder).Build()});
  parts.models.push_back(model);
  return parts.instances.emplace_back(
      Instance{.model = model.get(), .placement = {.position_m = origin_m}});
}

void AddGround(SceneParts& parts, const MaterialPtr& material,
               const Vec3& center_m) {
  constexpr double kHalfM = 2000;
  const auto draw = [&](const Shapes& shapes) {
    shapes.Moved(center_m).Polygon({{-kHalfM, -kHalfM, 0},
                                    {kHalfM, -kHalfM, 0},
                                    {kHalfM, kHalfM, 0},
                                    {-kHalfM, kHalfM, 0}},
                                   {0, 0, 1});
  };
  AddShape(parts, material, draw, center_m);
}

void AddBox(SceneParts& parts, const MaterialPtr& material,
            const Vec3& center_m, const Vec3& extent_m) {
  AddShape(
      parts, material,
      [&](const Shapes& shapes) { shapes.Box(center_m, extent_m); }, center_m);
}

std::shared_ptr<const Lens> CenteredLens(int width, int height,
                                         double fov_deg) {
  const double focal_px = width / (2 * std::tan(DegToRad(fov_deg) / 2));
  return MakePinholeLens(
      {width, height, focal_px, focal_px, width / 2.0, height / 2.0});
}

void OnEverySimdTarget(absl::FunctionRef<void()> test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace roadlens::render
