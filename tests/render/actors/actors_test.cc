#include "render/actors/actors.h"

#include <gtest/gtest.h>

#include <set>

#include "core/blueprint.h"
#include "core/random.h"
#include "render/actors/levels.h"
#include "render/actors/vehicle_lights.h"
#include "tests/render/actors/studio.h"

namespace roadlens::render {
namespace {

constexpr int kClassCount = static_cast<int>(ActorClass::kProp) + 1;

ActorState Standing(ActorClass actor_class, uint32_t id = 7) {
  const Vec3f extent_m = TypicalExtentM(actor_class);
  return {.id = id,
          .actor_class = actor_class,
          .tag = ClassTag(actor_class),
          .box_center_m = {0, 0, extent_m.z},
          .box_extent_m = extent_m};
}

ActorState RandomActor(Random& random) {
  ActorState actor =
      Standing(static_cast<ActorClass>(random.Below(kClassCount)),
               1 + random.Below(1'000'000));
  for (int axis = 0; axis < 3; ++axis) {
    actor.box_extent_m[axis] *=
        static_cast<float>(std::exp(random.Uniform(-1, 1)));
    actor.box_center_m[axis] = static_cast<float>(random.Uniform(-1, 1));
  }
  actor.pose = ToPose({{random.Uniform(-1e6, 1e6), 5e6, 40},
                       random.Uniform(-30, 30),
                       random.Uniform(-180, 180),
                       random.Uniform(-30, 30)});
  return actor;
}

Scene SceneOf(const ActorState& actor) {
  return BuildActorScene({.actors = {actor}});
}

Bounds BoundsInOwnFrame(const ActorState& actor) {
  const Scene scene = SceneOf(actor);
  Bounds bounds_m;
  for (const Instance& instance : scene.instances()) {
    bounds_m.Add(VertexBounds(instance, actor.pose));
  }
  return bounds_m;
}

// By the divergence theorem, so negative if the faces look inward.
double VolumeM3(absl::FunctionRef<void(const Shapes&)> draw) {
  const Model model =
      BuildLevels({0}, [&](const Shapes& shapes, int) { draw(shapes); });
  const Mesh& mesh = model.levels[0].mesh;
  double volume_m3 = 0;
  for (const Meshlet& meshlet : mesh.meshlets) {
    for (int i = 0; i < meshlet.triangle_count; ++i) {
      const auto [a, b, c] = mesh.Corners(meshlet, i);
      volume_m3 += glm::dot(mesh.Position(a),
                            glm::cross(mesh.Position(b), mesh.Position(c))) /
                   6;
    }
  }
  return volume_m3;
}

TEST(ShapesTest, SolidsAreClosedAndFaceOutward) {
  const Vec3 at_m(1, 2, 3);
  EXPECT_NEAR(VolumeM3([&](const Shapes& s) {
                s.Box(at_m, {1, 2, 3});
              }),
              48, 1e-3);
  EXPECT_NEAR(VolumeM3([&](const Shapes& s) {
                s.MirroredY().Box(at_m, {1, 2, 3});
              }),
              48, 1e-3);
  // A unit cube, six slabs, twelve wedges and eight corner tetrahedra.
  EXPECT_NEAR(
      VolumeM3([&](const Shapes& s) { s.RoundedBox(at_m, Vec3(1), 0.5); }),
      1 + 6 * 0.5 + 12 * 0.125 + 8 * 0.125 / 6, 1e-3);
  // Four sides make a square of area 2, and the axis is 5 long.
  EXPECT_NEAR(VolumeM3([&](const Shapes& s) {
                s.Tube(at_m, at_m + Vec3(3, 0, 4), 1, 1, 4);
              }),
              10, 1e-3);
  EXPECT_NEAR(VolumeM3([&](const Shapes& s) {
                s.Ellipsoid(at_m, {1, 2, 3}, 64);
              }),
              8 * kPi, 0.15);
  // Two square pyramids, base to base.
  EXPECT_NEAR(VolumeM3([&](const Shapes& s) {
                s.Pipe({{{0, 0, 0}, 0}, {{3, 0, 0}, 1}, {{6, 0, 0}, 0}}, 4);
              }),
              4, 1e-3);
  for (const double tip_m : {-3, 3}) {
    EXPECT_NEAR(VolumeM3([&](const Shapes& s) {
                  s.Loft({std::vector(4, Vec3(0, 0, tip_m)),
                          {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}},
                          std::vector(4, Vec3(0, 0, -tip_m))});
                }),
                4, 1e-3);
  }
}

TEST(ActorsTest, VehiclesAndPropsOfAnySizeFillTheirBoxes) {
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const ActorState actor = RandomActor(random);
    if (actor.actor_class == ActorClass::kWalker) continue;
    const Bounds bounds_m = BoundsInOwnFrame(actor);
    EXPECT_LT(glm::distance(bounds_m.center(), Vec3(actor.box_center_m)), 1e-3)
        << i;
    EXPECT_LT(glm::distance(bounds_m.extent(), Vec3(actor.box_extent_m)), 1e-3)
        << i;
  }
}

TEST(ActorsTest, EachClassShowsItsTagAndIdFromEverySideAndAnyDistance) {
  const Stage stage = StageOf();
  for (int i = 0; i < kClassCount; ++i) {
    const ActorState actor = Standing(static_cast<ActorClass>(i));
    const Vec3 middle_m = actor.box_center_m;
    for (const Vec3& eye_m :
         {Vec3(20, 0, 1), Vec3(-20, 0, 1), Vec3(0, 20, 1), Vec3(5, -9, 20)}) {
      for (const int size : {16, 96}) {
        const Photo photo(
            stage, {.actors = {actor}},
            LookAt(eye_m, middle_m, 2 * glm::length(actor.box_extent_m), size));
        const size_t own = photo.Pixels(7, actor.tag).size() +
                           photo.Pixels(kFirstRiderId + 7, Tag::kRider).size();
        EXPECT_GT(own, size * size / 50) << ClassName(actor.actor_class);
        EXPECT_EQ(own + photo.Pixels(0, Tag::kSky).size(), size * size);
      }
    }
  }
}

TEST(ActorsTest, CoarserLevelsAreCheaperAndKeepTheOutline) {
  for (int i = 0; i < kClassCount; ++i) {
    const Scene scene = SceneOf(Standing(static_cast<ActorClass>(i)));
    for (const Instance& instance : scene.instances()) {
      const std::vector<Model::Level>& levels = instance.model->levels;
      for (size_t k = 1; k < levels.size(); ++k) {
        const Mesh& mesh = levels[k].mesh;
        EXPECT_LT(mesh.triangle_count, levels[k - 1].mesh.triangle_count);
        const Vec3f stray_m =
            glm::max(glm::abs(mesh.bounds_m.min - levels[0].mesh.bounds_m.min),
                     glm::abs(mesh.bounds_m.max - levels[0].mesh.bounds_m.max));
        EXPECT_LE(std::max({stray_m.x, stray_m.y, stray_m.z}),
                  levels[k].error_m)
            << "class " << i << ", level " << k;
      }
    }
  }
}

TEST(ActorsTest, AHundredThousandSizesShareAFewModels) {
  Random random(2);
  std::set<const Model*> models;
  for (int tick = 0; tick < 100; ++tick) {
    Snapshot snapshot;
    for (int i = 0; i < 1000; ++i)
      snapshot.actors.push_back(RandomActor(random));
    const Scene scene = BuildActorScene(snapshot);
    for (const Instance& instance : scene.instances())
      models.insert(instance.model);
  }
  // Six kinds of car in five proportions, two machines with their riders, ten
  // outfits of four parts, and the prop.
  EXPECT_EQ(models.size(), 6 * 5 + 2 * 2 + 10 * 4 + 1);
}

TEST(ActorsTest, PreviousPlacementsAreThoseOfThePreviousPoseAndGait) {
  for (int i = 0; i < kClassCount; ++i) {
    ActorState before = Standing(static_cast<ActorClass>(i));
    before.pose = ToPose({{1, 2, 0}, 0, 10, 0});
    before.gait = {0.1, 15};
    ActorState now = before;
    now.previous_pose = std::exchange(now.pose, ToPose({{2, 3, 0}, 0, 20, 0}));
    now.previous_gait = std::exchange(now.gait, {0.3, 20});
    const Scene earlier = SceneOf(before);
    const Scene later = SceneOf(now);
    for (size_t k = 0; k < later.instances().size(); ++k) {
      EXPECT_TRUE(later.PreviousPlacement(k) ==
                  earlier.instances()[k].placement);
      EXPECT_FALSE(later.PreviousPlacement(k) ==
                   later.instances()[k].placement);
    }
  }
}

TEST(VehicleTest, PaintTakesTheColour) {
  const Stage stage = StageOf();
  ActorState car = Standing(ActorClass::kSedan);
  for (int channel = 0; channel < 3; ++channel) {
    car.color_srgb = 0xd00000 >> (8 * channel);
    const Photo photo(stage, {.actors = {car}},
                      LookAt({3, 8, 5}, {0, 0, 0.7}, 5));
    const Vec3 color = photo.MeanColor(photo.Pixels(7, Tag::kCar));
    EXPECT_GT(color[channel], color[(channel + 1) % 3] + 20);
    EXPECT_GT(color[channel], color[(channel + 2) % 3] + 20);
  }
}

TEST(VehicleTest, ARiderHasItsOwnTagAndBoxAboveTheMachine) {
  for (const ActorClass kind :
       {ActorClass::kMotorcycle, ActorClass::kBicycle}) {
    const ActorState actor = Standing(kind);
    const Photo photo(StageOf(), {.actors = {actor}},
                      LookAt({0, 10, 0.8}, {0, 0, 0.8}, 2.5));
    const std::vector<int> rider = photo.Pixels(kFirstRiderId + 7, Tag::kRider);
    EXPECT_GT(rider.size(), 300);
    EXPECT_LT(photo.Centroid(rider).y,
              photo.Centroid(photo.Pixels(7, actor.tag)).y - 0.1);

    const Scene scene = SceneOf(actor);
    ASSERT_EQ(scene.objects().size(), 2);
    EXPECT_EQ(scene.objects()[0].tag, actor.tag);
    const SceneObject& box = scene.objects()[1];
    EXPECT_EQ(box.tag, Tag::kRider);
    EXPECT_EQ(box.id, kFirstRiderId + 7);
    const Bounds drawn_m = VertexBounds(scene.instances()[1], box.box_pose);
    EXPECT_LT(glm::length(drawn_m.center()), 1e-3);
    EXPECT_LT(glm::distance(drawn_m.extent(), Vec3(box.box_extent_m)), 1e-3);
  }
}

TEST(VehicleTest, RidersNeverShareAnId) {
  const Snapshot snapshot{
      .actors = {Standing(ActorClass::kSedan, 7),
                 Standing(ActorClass::kBicycle, 7 + (1 << 29)),
                 Standing(ActorClass::kBicycle, 7 + (1 << 30))}};
  const Scene scene = BuildActorScene(snapshot);
  EXPECT_EQ(scene.instances()[2].object_id, kFirstRiderId + 7);
  EXPECT_EQ(scene.instances()[4].object_id, 7 + (1 << 30));
  EXPECT_EQ(FindActorShown(snapshot, kFirstRiderId + 7), &snapshot.actors[1]);
  EXPECT_EQ(FindActorShown(snapshot, 7), &snapshot.actors[0]);
  EXPECT_EQ(FindActorShown(snapshot, kFirstSceneryId + 7), nullptr);
}

TEST(VehicleTest, AParkedCarHasItsOwnIdAndStandsOnTheGround) {
  const Pose ground = ToPose({{100, 50, 3}, 0, 90, 0});
  const uint32_t id = kFirstSceneryId + 5;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    SceneParts parts;
    AddParkedVehicle(ground, id, seed, parts);
    ASSERT_EQ(parts.objects.size(), 1);
    EXPECT_EQ(parts.objects[0].id, id);
    EXPECT_TRUE(parts.lamps.empty());
    const Bounds drawn_m = VertexBounds(parts.instances[0], ground);
    EXPECT_NEAR(drawn_m.min.z, 0, 1e-3);
    EXPECT_LT(
        glm::distance(drawn_m.extent(), Vec3(parts.objects[0].box_extent_m)),
        1e-3);
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_LE(drawn_m.extent()[axis], kParkedVehicleExtentM[axis]);
    }
    const Photo photo(StageOf(std::move(parts)), {},
                      LookAt({90, 50, 4}, {100, 50, 4}, 5));
    EXPECT_GT(photo.Pixels(id, Tag::kCar).size(), 1000);
  }
}

float GlowOf(Glow lamp, uint32_t lights) {
  return LampGlow(lights, 0, 45)[static_cast<int>(lamp)];
}

TEST(LampsTest, HeadAndTailLampsFollowTheLightState) {
  EXPECT_EQ(LampGlow(0, 0, 45), (std::array<float, kInstanceGlows>{}));
  EXPECT_GT(GlowOf(Glow::kHeadLamp, kPosition), 0);
  EXPECT_GT(GlowOf(Glow::kHeadLamp, kLowBeam),
            GlowOf(Glow::kHeadLamp, kPosition));
  EXPECT_GT(GlowOf(Glow::kHeadLamp, kHighBeam),
            GlowOf(Glow::kHeadLamp, kLowBeam));
  for (const uint32_t lights : {kPosition, kLowBeam, kHighBeam}) {
    EXPECT_GT(GlowOf(Glow::kTailLamp, lights), 0);
    EXPECT_GT(GlowOf(Glow::kTailLamp, lights | kBrake),
              GlowOf(Glow::kTailLamp, lights));
    EXPECT_EQ(GlowOf(Glow::kHeadLamp, lights | kBrake),
              GlowOf(Glow::kHeadLamp, lights));
  }
}

TEST(LampsTest, OnlyLowAndHighBeamsLightTheRoadAhead) {
  ActorState car = Standing(ActorClass::kSedan);
  car.pose = ToPose({.yaw_deg = 90});
  EXPECT_FALSE(HeadLampBeam(car, kPosition | kBrake));
  const Lamp low = HeadLampBeam(car, kLowBeam).value();
  EXPECT_GT(low.position_m.y, car.box_extent_m.x);
  EXPECT_GT(low.direction.y, 0.9);
  EXPECT_LT(low.direction.z, 0);
  EXPECT_GT(HeadLampBeam(car, kHighBeam).value().intensity_cd.g,
            low.intensity_cd.g);
}

TEST(LampsTest, AnUnsetStateTurnsTheLowBeamOnAtNight) {
  Snapshot snapshot{
      .actors = {Standing(ActorClass::kSedan), Standing(ActorClass::kProp, 8)}};
  EXPECT_EQ(BuildActorScene(snapshot).lamps().size(), 0);
  snapshot.weather.sun_altitude_deg = -10;
  EXPECT_EQ(BuildActorScene(snapshot).lamps().size(), 1);
  snapshot.actors[0].light_state = 0;
  EXPECT_EQ(BuildActorScene(snapshot).lamps().size(), 0);
}

TEST(LampsTest, EachLampShowsAtNoonOnItsOwnEndAndSide) {
  const Stage stage = StageOf();
  for (int i = 0; i < static_cast<int>(ActorClass::kMotorcycle); ++i) {
    ActorState car = Standing(static_cast<ActorClass>(i));
    SCOPED_TRACE(ClassName(car.actor_class));
    const auto photo = [&](double end, uint32_t lights, double time_s = 0) {
      car.light_state = lights;
      return Photo(stage, {.time_s = time_s, .actors = {car}},
                   LookAt({end * 20, 0, 1}, {0, 0, 1}, 3.5, 128));
    };
    const Photo rear = photo(-1, 0);
    const Photo front = photo(1, 0);
    const Photo braking = photo(-1, kBrake);
    const Vec3 color = braking.MeanColor(braking.LitSince(rear));
    EXPECT_GT(color.r, 1.5 * color.g);
    EXPECT_LT(rear.Centroid(photo(-1, kLeftBlinker).LitSince(rear)).x, 0.4);
    EXPECT_GT(rear.Centroid(photo(-1, kRightBlinker).LitSince(rear)).x, 0.6);
    EXPECT_GT(front.Centroid(photo(1, kLeftBlinker).LitSince(front)).x, 0.6);
    EXPECT_TRUE(photo(-1, kLeftBlinker, 0.5).LitSince(rear).empty());
    EXPECT_FALSE(photo(-1, kLeftBlinker, 0.7).LitSince(rear).empty());
    EXPECT_FALSE(photo(-1, kReverse).LitSince(rear).empty());
    EXPECT_FALSE(photo(1, kFog).LitSince(front).empty());
    EXPECT_FALSE(photo(1, kLowBeam).LitSince(front).empty());
    EXPECT_TRUE(photo(1, kBrake | kReverse).LitSince(front).empty());
  }
}

TEST(LampsTest, BrakeLampsOutshineTailLampsAtNight) {
  const Stage stage = StageOf();
  Camera camera = LookAt({-20, 0, 1}, {0, 0, 1}, 3.5);
  camera.previous_ev100 = 3;  // Holds a lit street's exposure.
  const auto photo = [&](uint32_t lights) {
    ActorState car = Standing(ActorClass::kSedan);
    car.light_state = lights;
    return Photo(stage, {.weather = {.sun_altitude_deg = -90}, .actors = {car}},
                 camera);
  };
  const Photo glowing = photo(kPosition);
  const std::vector<int> lamps = glowing.LitSince(photo(0));
  ASSERT_GT(lamps.size(), 20);
  EXPECT_GT(glm::length(photo(kPosition | kBrake).MeanColor(lamps)),
            glm::length(glowing.MeanColor(lamps)) + 30);
}

TEST(WalkerTest, StandsOnTheFloorOfItsBoxAndIsAsTall) {
  Random random(3);
  for (uint32_t id = 1; id <= 100; ++id) {
    ActorState walker = Standing(ActorClass::kWalker, id);
    const auto half_m = static_cast<float>(random.Uniform(0.5, 1));
    walker.box_center_m = {};
    walker.box_extent_m.z = half_m;
    const Bounds standing_m = BoundsInOwnFrame(walker);
    EXPECT_NEAR(standing_m.min.z, -half_m, 1e-3);
    EXPECT_NEAR(standing_m.max.z, half_m, 0.01);
    walker.gait = {random.Uniform(), random.Uniform(0, 30)};
    EXPECT_NEAR(BoundsInOwnFrame(walker).min.z, -half_m, 0.005);
  }
}

TEST(WalkerTest, EachLegSwingsWithTheOppositeArm) {
  ActorState walker = Standing(ActorClass::kWalker);
  for (const double sign : {1, -1}) {
    walker.gait = {0.5 - sign / 4, 25};
    const Scene scene = SceneOf(walker);
    int limbs = 0;
    for (const Instance& instance : scene.instances()) {
      const Vec3 middle_m = VertexBounds(instance).center();
      if (std::abs(middle_m.y) < 0.05) continue;
      const double side =
          (middle_m.y > 0 ? 1 : -1) * (middle_m.z > 0.9 ? -1 : 1);
      EXPECT_GT(sign * side * middle_m.x, 0.02);
      ++limbs;
    }
    EXPECT_EQ(limbs, 6);
  }
}

TEST(WalkerTest, LooksAreChosenByIdAlone) {
  const auto looks = [](uint32_t id, double x_m) {
    ActorState walker = Standing(ActorClass::kWalker, id);
    walker.pose.position_m.x = x_m;
    const Instance trunk = SceneOf(walker).instances()[0];
    return std::tuple(trunk.model, trunk.tints[0].r, trunk.tints[1].r,
                      trunk.tints[2].r);
  };
  std::set<decltype(looks(1, 0))> seen;
  for (uint32_t id = 1; id <= 30; ++id) {
    EXPECT_TRUE(looks(id, 0) == looks(id, 10));
    seen.insert(looks(id, 0));
  }
  EXPECT_GT(seen.size(), 25);
}

}  // namespace
}  // namespace roadlens::render
