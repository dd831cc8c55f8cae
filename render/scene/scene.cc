#include "render/scene/scene.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace roadlens::render {
namespace {

Bounds WorldBounds(const Instance& instance) {
  Boundsf local_m;
  for (const Model::Level& level : instance.model->levels) {
    local_m.Add(level.mesh.bounds_m);
  }
  if (local_m.empty()) return {};
  const Placement& placement = instance.placement;
  const Vec3 center_m =
      placement.position_m + Vec3(placement.basis * local_m.center());
  const Vec3 extent_m(TurnedExtent(placement.basis, local_m.extent()));
  return {center_m - extent_m, center_m + extent_m};
}

}  // namespace

Bounds LitBounds(const Lamp& lamp) {
  Bounds bounds{lamp.position_m, lamp.position_m};
  const double cone_rad = DegToRad(lamp.outer_cone_deg);
  // How far the cone reaches along a direction at this cosine to its axis.
  const auto reach_m = [&](double cosine) {
    const double gap_rad = std::acos(std::clamp(cosine, -1.0, 1.0)) - cone_rad;
    return lamp.range_m * std::cos(std::clamp(gap_rad, 0.0, kPi / 2));
  };
  for (int axis = 0; axis < 3; ++axis) {
    bounds.min[axis] -= reach_m(-lamp.direction[axis]);
    bounds.max[axis] += reach_m(lamp.direction[axis]);
  }
  return bounds;
}

Scene::Scene(SceneParts parts) : parts_(std::move(parts)) {
  std::ranges::stable_sort(parts_.objects, {}, &SceneObject::id);
  bounds_m_.resize(parts_.instances.size());
  std::ranges::transform(parts_.instances, bounds_m_.begin(), WorldBounds);
  instance_tree_ = BoxTree(bounds_m_);
  std::vector<Bounds> lit(parts_.lamps.size());
  std::ranges::transform(parts_.lamps, lit.begin(), LitBounds);
  lamp_tree_ = BoxTree(lit);
}

const Placement& Scene::PreviousPlacement(int instance) const {
  return parts_.previous_placements.empty()
             ? parts_.instances[instance].placement
             : parts_.previous_placements[instance];
}

const SceneObject* Scene::FindObject(uint32_t id) const {
  const auto found =
      std::ranges::lower_bound(parts_.objects, id, {}, &SceneObject::id);
  return found != parts_.objects.end() && found->id == id ? &*found : nullptr;
}

}  // namespace roadlens::render
