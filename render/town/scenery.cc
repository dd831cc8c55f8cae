#include "render/town/scenery.h"

#include <cmath>

#include "core/parallel.h"
#include "render/actors/actors.h"
#include "render/scene/scaled.h"

namespace roadlens::render {
namespace {

constexpr std::array<Vec3f, 10> kPlasterTints = {{{1, 0.97F, 0.9F},
                                                  {1, 0.88F, 0.66F},
                                                  {0.92F, 0.7F, 0.4F},
                                                  {0.85F, 0.56F, 0.43F},
                                                  {0.7F, 0.7F, 0.69F},
                                                  {0.82F, 0.74F, 0.62F},
                                                  {0.66F, 0.73F, 0.66F},
                                                  {0.62F, 0.7F, 0.76F},
                                                  {0.95F, 0.82F, 0.72F},
                                                  {0.66F, 0.56F, 0.45F}}};
constexpr std::array<Vec3f, 6> kAccentTints = {{{0.22F, 0.025F, 0.025F},
                                                {0.02F, 0.1F, 0.055F},
                                                {0.025F, 0.05F, 0.15F},
                                                {0.5F, 0.44F, 0.32F},
                                                {0.04F, 0.04F, 0.045F},
                                                {0.2F, 0.085F, 0.035F}}};

// About 17 lux straight below.
constexpr Vec3f kStreetLampCd(1500, 1180, 780);

}  // namespace

Lamp StreetLight(const Vec3& position_m, const Vec3f& direction, double scale) {
  return {.position_m = position_m,
          .direction = direction,
          .intensity_cd = kStreetLampCd * static_cast<float>(scale * scale),
          .inner_cone_deg = 50,
          .outer_cone_deg = 84,
          .range_m = 28};
}

const Model* Scenery::Defer(std::function<Model()> make) {
  auto model = std::make_shared<Model>();
  parts_.models.push_back(model);
  return jobs_.emplace_back(std::move(model), std::move(make)).first.get();
}

void Scenery::BuildModels() {
  ParallelFor(static_cast<int>(jobs_.size()),
              [&](int i) { *jobs_[i].first = jobs_[i].second(); });
  jobs_.clear();
}

Instance& Scenery::Add(const Model* model, Tag tag, const Pose& pose,
                       const Vec3& scale) {
  return parts_.instances.emplace_back(
      Instance{.model = model,
               .placement = Scaled(pose, scale),
               .object_id = ++last_id_,
               .tag = tag});
}

Instance& Scenery::Add(Fixture fixture, Tag tag, const Pose& pose,
                       const Vec3& scale) {
  const Model*& model = fixtures_[static_cast<int>(fixture)];
  if (model == nullptr) {
    model =
        Defer([this, fixture] { return MakeFixture(fixture, site_.palette); });
  }
  return Add(model, tag, pose, scale);
}

void Scenery::AddBuilding(const Model* model, Facade facade, const Pose& pose,
                          const Vec3& scale, Random& random) {
  Instance& building = Add(model, Tag::kBuilding, pose, scale);
  const bool painted =
      facade == Facade::kPlaster || facade == Facade::kShuttered;
  const Vec3f& paint = kPlasterTints[random.Below(kPlasterTints.size())];
  building.tints[kMainTint] = glm::mix(Vec3f(1), paint, painted ? 1 : 0.35F) *
                              static_cast<float>(random.Uniform(0.75, 1));
  building.tints[kAccentTint] = kAccentTints[random.Below(kAccentTints.size())];
}

void Scenery::AddPlant(Plant plant, const Vec3& foot_m, Vec2 scale,
                       Random& random) {
  const int variant = random.Below(kPlantVariants);
  const Model*& model = plants_[static_cast<int>(plant)][variant];
  Vec3 size(scale.x, scale.x, scale.y);
  if (site_.palette.tree != nullptr && plant != Plant::kBush) {
    // Its longest side is 1.
    model = site_.palette.tree;
    size *= SizeOf(plant).height_m;
  } else if (model == nullptr) {
    model = Defer([this, plant, variant] {
      return MakePlant(plant, variant, site_.palette);
    });
  }
  const double turn_rad = random.Uniform(0, 2 * kPi);
  const double light = random.Uniform(0.8, 1.1);
  Add(model, Tag::kVegetation,
      UprightPose(foot_m, {std::cos(turn_rad), std::sin(turn_rad)}), size)
      .tints[kMainTint] = Vec3(random.Uniform(0.8, 1.2), 1, 1) * light;
  crowns.Add(Square(foot_m, 0.5 * scale.x * SizeOf(plant).radius_m));
}

void Scenery::AddStreetLamp(const Pose& pose, double scale) {
  Add(Fixture::kStreetLamp, Tag::kPole, pose, Vec3(scale));
  AddLight(StreetLight(pose * (scale * kLampHeadM - Vec3(0, 0, 0.1)),
                       glm::normalize(pose.rotation * Vec3(0, 0.12, -1)),
                       scale));
  solids.Add(Square(pose.position_m, 0.25));
  sightlines.Add(Square(pose.position_m, 2.5));
}

void Scenery::AddParked(const Pose& ground, uint64_t seed) {
  AddParkedVehicle(ground, ++last_id_, seed, parts_);
}

}  // namespace roadlens::render
