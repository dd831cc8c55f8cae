#include "render/scene/scene.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.h"
#include "render/scene/overrides.h"

namespace roadlens::render {
namespace {

constexpr int kLargestGroup = 16;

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

double StreetLevelM(const std::vector<Instance>& instances) {
  Bounds roads_m;
  for (const Instance& instance : instances) {
    if (instance.model->levels.empty()) continue;
    const Mesh& mesh = instance.model->levels[0].mesh;
    if (std::ranges::find(mesh.materials, Tag::kRoad, &Material::tag) ==
        mesh.materials.end())
      continue;
    for (size_t i = 0; i < mesh.meshlets.size(); ++i) {
      if (mesh.meshlets[i].material->tag != Tag::kRoad) continue;
      roads_m.Add(
          instance.placement.position_m +
          Vec3(0, 0,
               mesh.meshlet_center_m[2][i] - mesh.meshlet_extent_m[2][i]));
    }
  }
  return roads_m.empty() ? 0 : roads_m.min.z;
}

// Stable. Objects hold strings, so each is moved only once.
void SortById(std::vector<SceneObject>& objects) {
  if (std::ranges::is_sorted(objects, {}, &SceneObject::id)) return;
  std::vector<std::pair<uint32_t, uint32_t>> order(objects.size());
  for (uint32_t i = 0; i < objects.size(); ++i) order[i] = {objects[i].id, i};
  std::ranges::stable_sort(order);
  std::vector<SceneObject> sorted;
  sorted.reserve(objects.size());
  for (const auto& [id, index] : order)
    sorted.push_back(std::move(objects[index]));
  objects = std::move(sorted);
}

}  // namespace

Scene::Scene(SceneParts parts) {
  auto data = std::make_shared<Data>();
  SortById(parts.objects);
  data->bounds_m.resize(parts.instances.size());
  ParallelRuns(static_cast<int>(parts.instances.size()), 1024,
               [&](int begin, int end) {
                 for (int i = begin; i < end; ++i)
                   data->bounds_m[i] = WorldBounds(parts.instances[i]);
               });
  const auto count = static_cast<int>(parts.instances.size());
  for (int i = 0; i < count; ++i) {
    const uint32_t id = parts.instances[i].object_id;
    if (id == 0 || i == 0 || id != parts.instances[i - 1].object_id ||
        i - data->group_starts.back() == kLargestGroup) {
      data->group_starts.push_back(i);
      data->groups_m.emplace_back();
    }
    data->groups_m.back().Add(data->bounds_m[i]);
  }
  data->group_starts.push_back(count);
  data->group_tree = BoxTree(data->groups_m);
  data->lit_m.resize(parts.lamps.size());
  std::ranges::transform(parts.lamps, data->lit_m.begin(), LitBounds);
  data->lamp_tree = BoxTree(data->lit_m);
  data->street_level_m = StreetLevelM(parts.instances);
  data->parts = std::move(parts);
  data_ = std::move(data);
}

void Scene::VisitInstances(BoundsTest may_matter,
                           absl::FunctionRef<void(int)> visit) const {
  data_->group_tree.Visit(may_matter, [&](int group) {
    const int begin = data_->group_starts[group];
    const int end = data_->group_starts[group + 1];
    if (end - begin == 1) return visit(begin);
    if (!may_matter(data_->groups_m[group])) return;
    for (int i = begin; i < end; ++i) {
      if (!data_->bounds_m[i].empty()) visit(i);
    }
  });
}

Scene Scene::With(const Overrides* overrides) const {
  Scene scene = *this;
  scene.overrides_ = overrides;
  return scene;
}

const Material& Scene::FindOverride(const Material& source) const {
  const auto found = overrides_->materials.find(&source);
  return found == overrides_->materials.end() ? source : *found->second;
}

uint64_t Scene::shadow_stamp() const {
  return overrides_ == nullptr ? 0 : overrides_->shadow_stamp;
}

const Placement& Scene::PreviousPlacement(int instance) const {
  const SceneParts& parts = data_->parts;
  return parts.previous_placements.empty()
             ? parts.instances[instance].placement
             : parts.previous_placements[instance];
}

const SceneObject* Scene::FindObject(uint32_t id) const {
  const auto found =
      std::ranges::lower_bound(objects(), id, {}, &SceneObject::id);
  return found != objects().end() && found->id == id ? &*found : nullptr;
}

}  // namespace roadlens::render
