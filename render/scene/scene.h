#ifndef ROADLENS_RENDER_SCENE_SCENE_H_
#define ROADLENS_RENDER_SCENE_SCENE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/pose.h"
#include "core/tag.h"
#include "render/scene/box_tree.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

struct Overrides;

// An affine map from a model's frame to the world's.
struct Placement {
  Mat3f basis{1};  // Rotation times scale; never a mirror image.
  Vec3 position_m;

  bool operator==(const Placement&) const = default;
};

struct Instance {
  const Model* model = nullptr;
  Placement placement;
  uint32_t object_id = 0;  // Its pixels' instance label.
  Tag tag = Tag::kStatic;  // For materials without one.
  std::array<Vec3f, kInstanceTints> tints{Vec3f(1), Vec3f(1), Vec3f(1),
                                          Vec3f(1)};
  std::array<float, kInstanceGlows> glow{};  // Multiplies emission.
  int signal = -1;  // The map's index of the light that it shows.
  // If positive, a camera draws the model's first level within this distance of
  // the instance's position, and its last beyond.
  float near_m = 0;
};

// A spot light that casts no shadow.
struct Lamp {
  Vec3 position_m;
  Vec3f direction{0, 0, -1};  // Unit length.
  Vec3f intensity_cd;         // Linear RGB, inside the inner cone.
  float inner_cone_deg = 30;  // Half angles.
  float outer_cone_deg = 60;
  // Above 1, flattens the cone vertically by this factor, as a head lamp does.
  float flattening = 1;
  float range_m = 30;  // Its light fades smoothly to nothing here.
  bool night_only = true;
};

// A thing that gets a box in the ground truth. Its pixels are those of the
// instances with its id.
struct SceneObject {
  uint32_t id = 0;
  Tag tag = Tag::kStatic;
  Pose box_pose;  // The middle of its box, in the world.
  Vec3f box_extent_m;
  int signal = -1;        // The map's signal index, for a light or sign.
  std::string signal_id;  // As the map gives them.
  std::string signal_type;
  std::string signal_subtype;
};

struct SceneParts {
  std::vector<std::shared_ptr<const Model>> models;  // Keeps them alive.
  std::vector<Instance> instances;
  // Each instance's placement one tick ago; empty if nothing moves.
  std::vector<Placement> previous_placements;
  std::vector<Lamp> lamps;
  std::vector<SceneObject> objects;
};

// A town, or the actors of one tick, indexed for culling. Immutable, and cheap
// to copy.
class Scene {
 public:
  explicit Scene(SceneParts parts);

  // The same things, drawn with a world's materials. `overrides` may be null,
  // and must outlive the result. Takes constant time and allocates nothing.
  Scene With(const Overrides* overrides) const;
  // What is drawn for one of its meshes' materials.
  const Material& Resolve(const Material& source) const {
    return overrides_ == nullptr ? source : FindOverride(source);
  }
  // Overrides::shadow_stamp, or 0.
  uint64_t shadow_stamp() const;

  const std::vector<Instance>& instances() const {
    return data_->parts.instances;
  }
  const std::vector<Lamp>& lamps() const { return data_->parts.lamps; }
  // Sorted by id.
  const std::vector<SceneObject>& objects() const {
    return data_->parts.objects;
  }
  const Placement& PreviousPlacement(int instance) const;
  const SceneObject* FindObject(uint32_t id) const;

  // Encloses every instance; empty if there is none.
  Bounds bounds_m() const { return data_->group_tree.bounds(); }
  const Bounds& InstanceBounds(int instance) const {
    return data_->bounds_m[instance];
  }

  // Encloses the space that a lamp lights.
  const Bounds& LampBounds(int lamp) const { return data_->lit_m[lamp]; }
  // The height of the lowest road, or 0 without one.
  double street_level_m() const { return data_->street_level_m; }

  // As BoxTree::Visit, over the instances.
  void VisitInstances(BoundsTest may_matter,
                      absl::FunctionRef<void(int)> visit) const;
  const BoxTree& lamp_tree() const { return data_->lamp_tree; }

 private:
  struct Data {
    SceneParts parts;
    std::vector<Bounds> bounds_m;
    std::vector<Bounds> lit_m;
    double street_level_m = 0;
    // A group is the instances of one object that follow each other, such as a
    // walker's limbs. The last start is the number of instances.
    std::vector<int> group_starts;
    std::vector<Bounds> groups_m;
    BoxTree group_tree;
    BoxTree lamp_tree;
  };

  const Material& FindOverride(const Material& source) const;

  std::shared_ptr<const Data> data_;
  const Overrides* overrides_ = nullptr;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_SCENE_H_
