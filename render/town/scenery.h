#ifndef ROADLENS_RENDER_TOWN_SCENERY_H_
#define ROADLENS_RENDER_TOWN_SCENERY_H_

#include <array>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/random.h"
#include "render/scene/scene.h"
#include "render/town/frontage.h"
#include "render/town/models.h"
#include "render/town/plan_grid.h"
#include "render/town/site.h"

namespace roadlens::render {

// Stands things in a town, one after another, and remembers the room they take.
class Scenery {
 public:
  Scenery(const Site& site, SceneParts& parts) : site_(site), parts_(parts) {}

  const Site& site() const { return site_; }
  // A sequence of its own for each `purpose` and `index`, so that one setting
  // does not reshuffle what the others decide.
  Random RandomFor(char purpose, uint64_t index) const {
    return Random(Mix(Mix(site_.settings.seed, purpose), index));
  }

  // Whether `plan` is off the carriageway and clear of all that stands.
  bool HasRoom(const Polygon& plan) const {
    return !solids.Touch(plan) && !site_.pavement.Touches(plan, {kCarriageway});
  }

  // The model stays empty until BuildModels makes them all, in parallel.
  const Model* Defer(std::function<Model()> make);
  void BuildModels();

  // Each gets an id of its own. The result is valid until the next is added.
  Instance& Add(const Model* model, Tag tag, const Pose& pose,
                const Vec3& scale = Vec3(1));
  Instance& Add(Fixture fixture, Tag tag, const Pose& pose,
                const Vec3& scale = Vec3(1));
  void AddBuilding(const Model* model, Facade facade, const Pose& pose,
                   const Vec3& scale, Random& random);
  // `scale` is across and up.
  void AddPlant(Plant plant, const Vec3& foot_m, Vec2 scale, Random& random);
  void AddStreetLamp(const Pose& pose, double scale = 1);
  void AddLight(const Lamp& lamp) { parts_.lamps.push_back(lamp); }
  void AddParked(const Pose& ground, uint64_t seed);

  Claims solids;      // What stands on the ground.
  Claims crowns;      // The middles of trees.
  Claims sightlines;  // Where a tree would hide a signal or a lamp.
  Claims barriers;    // The map's own rails and walls.

 private:
  static constexpr int kPlantVariants = 3;

  const Site& site_;
  SceneParts& parts_;
  uint32_t last_id_ = kFirstSceneryId;
  std::vector<std::pair<std::shared_ptr<Model>, std::function<Model()>>> jobs_;
  std::array<const Model*, kFixtureCount> fixtures_{};
  std::array<std::array<const Model*, kPlantVariants>, kPlantCount> plants_{};
};

// The light of a street lamp, `scale` times the usual size.
Lamp StreetLight(const Vec3& position_m, const Vec3f& direction,
                 double scale = 1);

// The steps that fill a town, in the order in which they claim room.
void PlaceMapObjects(Scenery& scenery);
void PlaceParkedVehicles(const std::vector<Frontage>& frontages,
                         Scenery& scenery);
void PlaceLamps(const std::vector<Frontage>& frontages, Scenery& scenery);
void PlaceBuildings(const std::vector<Frontage>& frontages, Scenery& scenery);
void PlaceStreetTrees(const std::vector<Frontage>& frontages, Scenery& scenery);
void PlaceWoods(Scenery& scenery);
void PlaceProps(const std::vector<Frontage>& frontages, Scenery& scenery);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_SCENERY_H_
