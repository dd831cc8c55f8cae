#include "render/shade/undersides.h"

#include <algorithm>

namespace roadlens::render {
namespace {

constexpr float kFarthestM = 150;

float Strength(Tag tag) {
  switch (tag) {
    case Tag::kCar:
    case Tag::kTruck:
    case Tag::kBus:
      return 0.93F;
    case Tag::kMotorcycle:
      return 0.5F;
    default:
      return 0;
  }
}

}  // namespace

std::vector<Underside> FindUndersides(const Visibility& visibility) {
  std::vector<const SceneObject*> vehicles;
  for (const Draw& draw : visibility.draws()) {
    if (draw.instance->object_id == 0 || draw.nearest_m > kFarthestM) continue;
    const SceneObject* object =
        draw.scene->FindObject(draw.instance->object_id);
    const auto shows = [&](const MaterialPtr& material) {
      return draw.scene->Resolve(*material).visible;
    };
    if (object != nullptr && Strength(object->tag) > 0 &&
        std::ranges::any_of(draw.mesh->materials, shows))
      vehicles.push_back(object);
  }
  std::ranges::sort(vehicles, {}, &SceneObject::id);
  vehicles.erase(std::unique(vehicles.begin(), vehicles.end()), vehicles.end());

  std::vector<Underside> undersides;
  for (const SceneObject* vehicle : vehicles) {
    const Vec3f center_m(vehicle->box_pose *
                             Vec3(0, 0, -vehicle->box_extent_m.z) -
                         visibility.pose().position_m);
    const Vec2f extent_m(vehicle->box_extent_m);
    const float nearness =
        std::clamp((kFarthestM - glm::length(center_m)) / 50, 0.0F, 1.0F);
    undersides.push_back(
        {.center_m = center_m,
         .to_local = Mat3f(glm::transpose(vehicle->box_pose.rotation)),
         .extent_m = extent_m,
         .radius_m = glm::length(extent_m) + kUndersideFadeM,
         .strength = Strength(vehicle->tag) * nearness});
  }
  return undersides;
}

}  // namespace roadlens::render
