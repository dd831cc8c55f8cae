#include "render/actors/actors.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

#include "core/parallel.h"
#include "core/random.h"
#include "core/world.h"
#include "render/actors/car_model.h"
#include "render/actors/figure.h"
#include "render/actors/levels.h"
#include "render/actors/materials.h"
#include "render/actors/two_wheeler.h"
#include "render/actors/vehicle_lights.h"
#include "render/actors/walker.h"
#include "render/scene/scaled.h"
#include "render/scene/srgb.h"

namespace roadlens::render {
namespace {

// Mostly white, black and greys, as on real roads.
constexpr std::array<uint32_t, 16> kCommonPaints = {
    0xe8e8e6, 0xe8e8e6, 0xdcd8cc, 0x141416, 0x1b1c20, 0xb4b7ba,
    0xa4a8ad, 0x6a6d72, 0x45484d, 0x1c2c58, 0x2a56a0, 0xa8161a,
    0x6a1620, 0x26453a, 0xa89878, 0x7c94ac};

Vec3f PaintOf(const ActorState& actor) {
  const uint32_t srgb = actor.color_srgb.value_or(
      kCommonPaints[Mix(actor.id) % kCommonPaints.size()]);
  const auto channel = [&](int shift) {
    return DecodeSrgb(static_cast<float>(srgb >> shift & 255) / 255);
  };
  const Vec3f linear(channel(16), channel(8), channel(0));
  // No pigment reflects all light, or none.
  return 0.004F + 0.85F * linear;
}

const Model& PropModel() {
  static const Model model = BuildLevels({0}, [](const Shapes& matte, int) {
    matte.With(Share({.name = "actor.prop", .tint = kPaintTint}))
        .Box({}, Vec3(1));
  });
  return model;
}

// Takes a model's frame to an actor's.
struct Fit {
  Vec3 scale;
  Vec3 offset_m;

  Placement In(const Pose& pose) const {
    return Scaled({pose.rotation, pose * offset_m}, scale);
  }
};

const Boundsf& BoundsOfModel(const Model& model) {
  return model.levels[0].mesh.bounds_m;
}

Fit FillBox(const ActorState& actor, const Boundsf& bounds_m) {
  const Vec3 scale = Vec3(actor.box_extent_m) / Vec3(bounds_m.extent());
  return {scale, Vec3(actor.box_center_m) - scale * Vec3(bounds_m.center())};
}

// The largest that fits on the box's floor. A walker takes its height, however
// its arms are held.
Fit StandInBox(const ActorState& actor, const Boundsf& bounds_m) {
  const Vec3 room = FillBox(actor, bounds_m).scale;
  const bool by_height =
      actor.actor_class == ActorClass::kWalker && std::isfinite(room.z);
  return {Vec3(by_height ? room.z : std::min({room.x, room.y, room.z})),
          Vec3(actor.box_center_m) - Vec3(0, 0, actor.box_extent_m.z)};
}

SceneObject BoxOf(const ActorState& actor) {
  return {
      .id = actor.id,
      .tag = actor.tag,
      .box_pose = {actor.pose.rotation, actor.pose * Vec3(actor.box_center_m)},
      .box_extent_m = actor.box_extent_m};
}

Instance Painted(const ActorState& actor, const Model& model, const Fit& fit) {
  Instance instance{.model = &model,
                    .placement = fit.In(actor.pose),
                    .object_id = actor.id,
                    .tag = actor.tag};
  instance.tints[kPaintTint] = PaintOf(actor);
  return instance;
}

constexpr uint32_t kRiderIdCount = 0U - kFirstRiderId;

bool IsRidden(const ActorState& actor) {
  return actor.actor_class == ActorClass::kMotorcycle ||
         actor.actor_class == ActorClass::kBicycle;
}

void AddRider(const ActorState& actor, const Snapshot& snapshot,
              const Model& model, Fit fit, SceneParts& parts) {
  uint32_t id = kFirstRiderId + actor.id % kRiderIdCount;
  if (FindActorShown(snapshot, id) != &actor) id = actor.id;
  // Wide handlebars make a wide box, not a wide person.
  fit.scale.y = std::min(fit.scale.y, 1.1 * fit.scale.z);
  parts.instances.push_back({.model = &model,
                             .placement = fit.In(actor.pose),
                             .object_id = id,
                             .tag = Tag::kRider,
                             .tints = PersonTints(actor.id)});
  parts.previous_placements.push_back(fit.In(actor.previous_pose));
  if (id == actor.id) return;
  const Boundsf& bounds_m = BoundsOfModel(model);
  ActorState rider = actor;
  rider.id = id;
  rider.tag = Tag::kRider;
  rider.box_center_m = fit.offset_m + fit.scale * Vec3(bounds_m.center());
  rider.box_extent_m = fit.scale * Vec3(bounds_m.extent());
  parts.objects.push_back(BoxOf(rider));
}

// Adds the actor's body, and a vehicle's lights.
void AddBody(const ActorState& actor, const Snapshot& snapshot,
             const Model& model, const Fit& fit, SceneParts& parts) {
  parts.instances.push_back(Painted(actor, model, fit));
  parts.previous_placements.push_back(fit.In(actor.previous_pose));
  if (actor.actor_class == ActorClass::kProp ||
      actor.actor_class == ActorClass::kWalker)
    return;

  const uint32_t lights = actor.light_state.value_or(
      IsNight(snapshot.weather) ? uint32_t{kLowBeam} : 0);
  parts.instances.back().glow =
      LampGlow(lights, snapshot.time_s, snapshot.weather.sun_altitude_deg);
  if (const std::optional<Lamp> beam = HeadLampBeam(actor, lights)) {
    parts.lamps.push_back(*beam);
  }
}

// Adds anything but a walker.
void AddRigid(const ActorState& actor, const Snapshot& snapshot,
              SceneParts& parts) {
  const ActorClass kind = actor.actor_class;
  const TwoWheeler* ridden =
      IsRidden(actor) ? &TwoWheelerModels(kind) : nullptr;
  const Model& model = ridden ? ridden->machine
                       : kind == ActorClass::kProp
                           ? PropModel()
                           : CarModel(kind, actor.box_extent_m);
  Boundsf bounds_m = BoundsOfModel(model);
  if (ridden) bounds_m.Add(BoundsOfModel(ridden->rider));
  const Fit fit = FillBox(actor, bounds_m);
  AddBody(actor, snapshot, model, fit, parts);
  if (ridden) AddRider(actor, snapshot, ridden->rider, fit, parts);
}

void Reserve(size_t instances, size_t objects, SceneParts& parts) {
  parts.instances.reserve(instances);
  parts.previous_placements.reserve(instances);
  parts.objects.reserve(objects);
}

SceneParts Join(std::span<SceneParts> runs) {
  size_t instances = 0, objects = 0;
  for (const SceneParts& run : runs) {
    instances += run.instances.size();
    objects += run.objects.size();
  }
  SceneParts all;
  Reserve(instances, objects, all);
  const auto append = [](auto& from, auto& to) {
    to.insert(to.end(), std::make_move_iterator(from.begin()),
              std::make_move_iterator(from.end()));
  };
  for (SceneParts& run : runs) {
    append(run.instances, all.instances);
    append(run.previous_placements, all.previous_placements);
    append(run.lamps, all.lamps);
    append(run.objects, all.objects);
  }
  return all;
}

}  // namespace

Scene BuildActorScene(const Snapshot& snapshot) {
  return BuildActorScene(snapshot, [](const ActorState&) { return nullptr; });
}

Scene BuildActorScene(
    const Snapshot& snapshot,
    absl::FunctionRef<const Model*(const ActorState&)> find_model) {
  constexpr int kActorsPerRun = 25;
  const auto count = static_cast<int>(snapshot.actors.size());
  std::vector<SceneParts> runs((count + kActorsPerRun - 1) / kActorsPerRun);
  ParallelRuns(count, kActorsPerRun, [&](int begin, int end) {
    SceneParts& parts = runs[begin / kActorsPerRun];
    Reserve(static_cast<size_t>(end - begin) * kInstancesPerWalker, end - begin,
            parts);
    for (int i = begin; i < end; ++i) {
      const ActorState& actor = snapshot.actors[i];
      parts.objects.push_back(BoxOf(actor));
      if (const Model* model = find_model(actor)) {
        AddBody(actor, snapshot, *model,
                StandInBox(actor, BoundsOfModel(*model)), parts);
      } else if (actor.actor_class == ActorClass::kWalker) {
        AddWalker(actor, parts);
      } else {
        AddRigid(actor, snapshot, parts);
      }
    }
  });
  return Scene(Join(runs));
}

const ActorState* FindActorShown(const Snapshot& snapshot, uint32_t object_id) {
  if (object_id == 0 ||
      (object_id >= kFirstSceneryId && object_id < kFirstRiderId))
    return nullptr;
  if (object_id < kFirstSceneryId) return FindActor(snapshot, object_id);
  for (uint32_t id = object_id - kFirstRiderId; id < kFirstSceneryId;
       id += kRiderIdCount) {
    const ActorState* actor = FindActor(snapshot, id);
    if (actor != nullptr && IsRidden(*actor)) return actor;
  }
  return nullptr;
}

void AddParkedVehicle(const Pose& ground, uint32_t id, uint64_t seed,
                      SceneParts& parts) {
  struct Kind {
    ActorClass actor_class;
    Vec3f extent_m;
  };
  static constexpr std::array<Kind, 3> kKinds = {{
      {ActorClass::kSedan, {2.35F, 0.98F, 0.73F}},
      {ActorClass::kHatchback, {2.02F, 0.95F, 0.75F}},
      {ActorClass::kSuv, {2.33F, 1, 0.86F}},
  }};
  Random random(seed);
  const Kind& kind = kKinds[random.Below(kKinds.size())];
  const Vec3f extent_m =
      kind.extent_m * static_cast<float>(random.Uniform(0.94, 1));
  const ActorState car{
      .id = id,
      .tag = Tag::kCar,
      .pose = ground,
      .box_center_m = {0, 0, extent_m.z},
      .box_extent_m = extent_m,
      .color_srgb = kCommonPaints[random.Below(kCommonPaints.size())]};
  const Model& model = CarModel(kind.actor_class, extent_m);
  parts.instances.push_back(
      Painted(car, model, FillBox(car, BoundsOfModel(model))));
  parts.objects.push_back(BoxOf(car));
}

}  // namespace roadlens::render
