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

// A town, or the actors of one tick, indexed for culling. Immutable.
class Scene {
 public:
  explicit Scene(SceneParts parts);

  const std::vector<Instance>& instances() const { return parts_.instances; }
  const std::vector<Lamp>& lamps() const { return parts_.lamps; }
  // Sorted by id.
  const std::vector<SceneObject>& objects() const { return parts_.objects; }
  const Placement& PreviousPlacement(int instance) const;
  const SceneObject* FindObject(uint32_t id) const;

  // Encloses every instance; empty if there is none.
  Bounds bounds_m() const { return instance_tree_.bounds(); }
  const Bounds& InstanceBounds(int instance) const {
    return bounds_m_[instance];
  }

  // Encloses the space that a lamp lights.
  const Bounds& LampBounds(int lamp) const { return lit_m_[lamp]; }
  // The height of the lowest road, or 0 without one.
  double street_level_m() const { return street_level_m_; }

  const BoxTree& instance_tree() const { return instance_tree_; }
  const BoxTree& lamp_tree() const { return lamp_tree_; }

 private:
  SceneParts parts_;
  std::vector<Bounds> bounds_m_;
  std::vector<Bounds> lit_m_;
  double street_level_m_ = 0;
  BoxTree instance_tree_;
  BoxTree lamp_tree_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_SCENE_H_
