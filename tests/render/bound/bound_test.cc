// How bound assets are drawn.

#include <gtest/gtest.h>

#include <algorithm>

#include "render/sensor/capture.h"
#include "render/town/bound_assets.h"
#include "render/town/town.h"
#include "tests/bench/scene/drive.h"
#include "tests/render/asset_writer/writer.h"
#include "tests/render/shade/light_meter.h"

namespace roadlens::render {
namespace {

constexpr int kSize = 64;
constexpr int kMiddle = kSize * kSize / 2 + kSize / 2;

struct Picture {
  Picture(const Stage& stage, const Transform& from,
          const Snapshot& snapshot = {}, double fov_deg = 90) {
    const Camera camera{.pose = ToPose(from),
                        .previous_pose = ToPose(from),
                        .lens = CenteredLens(kSize, kSize, fov_deg)};
    Frame(stage, snapshot)
        .Render(camera, {.rgb = rgb, .tags = tags, .depth_m = depth_m});
  }

  Tag tag() const { return static_cast<Tag>(tags[kMiddle]); }
  Vec3 color() const {
    return {rgb[3 * kMiddle], rgb[3 * kMiddle + 1], rgb[3 * kMiddle + 2]};
  }
  int64_t Count(Tag wanted) const {
    return std::ranges::count(tags, static_cast<uint8_t>(wanted));
  }

  std::vector<uint8_t> rgb = std::vector<uint8_t>(3 * kSize * kSize);
  std::vector<uint8_t> tags = std::vector<uint8_t>(kSize * kSize);
  std::vector<float> depth_m = std::vector<float>(kSize * kSize);
};

Transform Above(double x_m, double y_m, double z_m = 10) {
  return {{x_m, y_m, z_m}, -90, 0, 0};
}

class BoundTest : public testing::Test {
 protected:
  const Registry& Open() {
    if (!assets_) assets_ = cache_.Open().value();
    return *assets_;
  }
  Stage Empty() {
    return Stage(std::make_shared<Scene>(SceneParts()), &Open());
  }

  // These two take what `package_` holds.
  SceneParts Parts(double near_distance_m = 50) {
    if (!assets_) cache_.Bind("town.T", "town", package_.Glb());
    SceneParts parts;
    AddPackage(Open().PackageFor("T").value(), near_distance_m, parts);
    return parts;
  }
  Stage Packaged(double near_distance_m = 50) {
    return Stage(std::make_shared<Scene>(Parts(near_distance_m)));
  }
  // A level square on the tile (0, 0).
  void Lay(const std::string& kind, const Vec3& corner_m, double side_m,
           int lod = 0) {
    package_.AddTileNode(
        kind, {0, 0}, lod,
        {{grey_, Card(corner_m, {side_m, 0, 0}, {0, side_m, 0})}});
  }

  TestCache cache_;
  std::unique_ptr<const Registry> assets_;
  GltfWriter package_;
  int grey_ = package_.AddMaterial(Vec3f(0.3F));
};

// 2 by 1 by 0.5, with a lamp at each end.
std::string BoxCar() {
  GltfWriter writer;
  writer.AddNode({{writer.AddMaterial(Vec3f(0, 1, 0), "paint"),
                   Cuboid({5, 0, 3}, {7, 1, 3.5})},
                  {writer.AddMaterial(Vec3f(0.1F), "heads"),
                   Card({7.001, 0, 3}, {0, 1, 0}, {0, 0, 0.5})},
                  {writer.AddMaterial(Vec3f(0.1F), "tails"),
                   Card({4.999, 0, 3}, {0, 0, 0.5}, {0, 1, 0})}});
  return writer.Glb();
}

ActorState Car() {
  return {.id = 1,
          .actor_class = ActorClass::kSedan,
          .tag = Tag::kCar,
          .box_center_m = {0, 0, 1},
          .box_extent_m = {2, 1.5F, 1},
          .color_srgb = 0xff0000,
          .light_state = 0,
          .blueprint = "vehicle.box"};
}

TEST_F(BoundTest, AVehicleIsScaledUniformlyIntoItsBoxAndPainted) {
  cache_.Bind("vehicle.*", "model", BoxCar());
  const Picture top(Empty(), Above(0, 0, 5), {.actors = {Car()}});
  // Twice the size: 4 by 2 m at 4 m, with 32 pixels of focal length.
  EXPECT_NEAR(top.depth_m[kMiddle], 4, 0.01);
  EXPECT_EQ(top.Count(Tag::kCar), 32 * 16);
  EXPECT_GT(top.color().r, 1.5 * top.color().g);
}

TEST_F(BoundTest, HeadsAndTailsFollowTheLightState) {
  cache_.Bind("vehicle.*", "model", BoxCar());
  const Stage stage = Empty();
  const auto seen = [&](double x_m, uint32_t lights) {
    ActorState car = Car();
    car.light_state = lights;
    return Picture(stage, {{x_m, 0, 0.5}, 0, x_m > 0 ? 180.0 : 0, 0},
                   {.actors = {car}})
        .color();
  };
  EXPECT_GT(seen(12, kHighBeam).g, seen(12, 0).g + 80);
  EXPECT_EQ(seen(12, kBrake), seen(12, 0));
  EXPECT_GT(seen(-12, kBrake).r, seen(-12, 0).r + 80);
}

TEST_F(BoundTest, AModelWalkerStaysRigid) {
  cache_.Bind("walker.*", "model", BoxCar());
  ActorState walker = Car();
  walker.actor_class = ActorClass::kWalker;
  walker.blueprint = "walker.pedestrian.0001";
  const Picture still(Empty(), Above(0, 0), {.actors = {walker}});
  walker.gait = {0.25, 30};
  EXPECT_NEAR(still.depth_m[kMiddle], 8, 0.01);
  EXPECT_EQ(Picture(Empty(), Above(0, 0), {.actors = {walker}}).depth_m,
            still.depth_m);
}

TEST_F(BoundTest, AnHdriGivesTheWeathersIlluminanceAndFacesItsSun) {
  // An even sky with a small sun a quarter of the way along, a red patch a
  // quarter of a turn to the right of that, and a ground that must not count.
  cache_.Bind("sky.clear", "hdri", Radiance(256, 128, [](int x, int y) {
                if (x == 64 && y == 30) return Vec3f(1e5F);
                if (std::abs(x - 128) < 12 && y > 40 && y < 60)
                  return Vec3f(7 / 0.2126F, 0, 0);
                return Vec3f(y < 64 ? 7 : 90);
              }));
  const Scene nothing{SceneParts()};
  const Scene* const scenes[] = {&nothing};
  const auto lens = CenteredLens(16, 16, 10);
  const auto nits = [&](const Weather& weather, double yaw_deg) {
    ShadowCache shadows;
    const Snapshot snapshot{.weather = weather};
    const Environment environment(nothing, shadows, nothing, snapshot,
                                  Open().SkyFor(weather));
    EXPECT_NEAR(Luminance(environment.sky.ambient_nits.mean +
                          environment.sky.ambient_nits.z +
                          environment.sky.ambient_nits.zz) *
                    kPi / SkyLux(weather.sun_altitude_deg, 0),
                1, 0.01);
    const ShadedImage image = Shade(
        Visibility(scenes, *lens, ToPose({{}, 20, yaw_deg, 0}),
                   Sampling::kCenters,
                   [](const Visibility&, const Tile&, const SlotTable&) {}),
        environment, Quality::kFast);
    const RgbPlanes& planes = image.luminance_nits;
    return Vec3f(planes.r.At(8, 8), planes.g.At(8, 8), planes.b.At(8, 8));
  };
  OnEverySimdTarget([&] {
    for (const double altitude_deg : {30, 70}) {
      Weather weather = CleanAir(altitude_deg);
      weather.sun_azimuth_deg = altitude_deg;
      const double even_nits = SkyLux(altitude_deg, 0) / kPi;
      EXPECT_NEAR(nits(weather, altitude_deg - 90).g / even_nits, 1, 0.02);
      EXPECT_LT(nits(weather, altitude_deg + 90).g / even_nits, 0.02);
    }
  });
}

TEST_F(BoundTest, AnHdriColoursTheShadeAndReflections) {
  cache_.Bind("sky.overcast", "hdri",
              Radiance(16, 8, [](int, int) { return Vec3f(0.1F, 1, 0.1F); }));
  const Snapshot overcast{.weather = {.cloudiness = 100}};
  for (const Material& material :
       {Material{.base_color = Vec3f(0.5F), .roughness = 1},
        Material{.roughness = 0.05F, .metallic = 1}}) {
    SceneParts parts;
    AddGround(parts, Share(material));
    const Stage stage(std::make_shared<Scene>(std::move(parts)), &Open());
    const Vec3 color = Picture(stage, Above(0, 0), overcast).color();
    EXPECT_GT(color.g, color.r + 30);
  }
}

TEST_F(BoundTest, TextureSetsAndTreesGoIntoTheTown) {
  // Stripes of 1 m.
  cache_.Bind("surface.road", "texture_set", Png(64, 64, [](int x, int) {
                return x < 32 ? glm::ivec4(200, 0, 0, 0)
                              : glm::ivec4(0, 0, 200, 0);
              }));
  cache_.Bind("tree", "model", BoxCar());
  const auto town =
      BuildTown(*bench::LoadTown("Demo"), {.texture_size = 64}, &Open())
          .value();
  EXPECT_GT(
      std::ranges::count(town->instances(), Open().Tree(), &Instance::model),
      10);

  Palette palette = Palette::Get(64);
  BindAssets(Open(), palette);
  EXPECT_EQ(palette.slabs, Palette::Get(64).slabs);
  MeshBuilder mesh;
  const std::vector<Vertex> card =
      Card({}, {kGroundTileM, 0, 0}, {0, kGroundTileM, 0});
  mesh.AddQuad(palette.asphalt, card[0], card[1], card[2], card[5]);
  const Model road{{{std::move(mesh).Build()}}};
  const Stage stage(
      std::make_shared<Scene>(SceneParts{.instances = {{.model = &road}}}));
  for (int metre = 0; metre < 4; ++metre) {
    const Vec3 color = Picture(stage, Above(metre + 0.5, 2, 2)).color();
    EXPECT_GT((color.r - color.b) * (metre % 2 == 0 ? 1 : -1), 40) << metre;
  }
}

TEST_F(BoundTest, APackageTakesThePlaceOfAllButTheMapsSignals) {
  Lay("road", {}, 32);
  cache_.Bind("town.T", "town", package_.Glb());
  const auto map = bench::LoadTown("Demo");
  const auto town = BuildTown(*map, {.package = "T"}, &Open()).value();
  EXPECT_EQ(town->instances()[0].tag, Tag::kRoad);
  EXPECT_GT(
      std::ranges::count_if(town->instances(),
                            [](const Instance& i) { return i.signal >= 0; }),
      0);
  for (const Tag tag : {Tag::kBuilding, Tag::kVegetation, Tag::kGround})
    EXPECT_EQ(std::ranges::count(town->instances(), tag, &Instance::tag), 0);
  EXPECT_TRUE(town->lamps().empty());
}

TEST_F(BoundTest, EachKindHasItsTagItsShadowAndItsWetness) {
  struct Kind {
    const char* name;
    Tag tag;
    bool shades, wet;
  };
  constexpr Kind kKinds[] = {{"building", Tag::kBuilding, true, false},
                             {"road", Tag::kRoad, false, true},
                             {"road_line", Tag::kRoadLine, false, true},
                             {"sidewalk", Tag::kSidewalk, false, true},
                             {"ground", Tag::kGround, false, true},
                             {"terrain", Tag::kTerrain, false, true},
                             {"water", Tag::kWater, false, false},
                             {"rail", Tag::kRailTrack, false, false},
                             {"wall", Tag::kWall, true, false},
                             {"fence", Tag::kFence, false, false},
                             {"vegetation", Tag::kVegetation, true, false},
                             {"pole", Tag::kPole, false, false},
                             {"parked_vehicle", Tag::kCar, true, false},
                             {"prop", Tag::kStatic, false, false}};
  // Squares 6 m over a floor, which the sun shades 6 m toward -x.
  Lay("prop", {-100, -100, 0}, 400);
  for (int i = 0; i < std::ssize(kKinds); ++i)
    Lay(kKinds[i].name, {0, 4 * i, 6}, 3);
  const Stage stage = Packaged();
  LightMeter meter{.town = Parts(), .quality = Quality::kFast};
  for (int i = 0; i < std::ssize(kKinds); ++i) {
    SCOPED_TRACE(kKinds[i].name);
    const double y_m = 4 * i + 1.5;
    meter.camera = Above(-2, y_m, 14);
    EXPECT_EQ(Picture(stage, Above(1.5, y_m)).tag(), kKinds[i].tag);
    meter.snapshot.weather.wetness = 0;
    meter.Render();
    EXPECT_EQ(meter.Nits({-4.5, y_m, 0}) < 0.6 * meter.Nits({-9, y_m, 0}),
              kKinds[i].shades);
    const double dry_nits = meter.Nits({1.5, y_m, 6});
    meter.snapshot.weather.wetness = 100;
    EXPECT_EQ(meter.Render().Nits({1.5, y_m, 6}) < 0.9 * dry_nits,
              kKinds[i].wet);
  }
}

TEST_F(BoundTest, APackagesLightsAndSignsAreHidden) {
  Lay("road", {}, 32);
  Lay("traffic_light", {0, 0, 2}, 32);
  Lay("traffic_sign", {0, 0, 3}, 32);
  EXPECT_EQ(Picture(Packaged(), Above(16, 16)).Count(Tag::kRoad),
            kSize * kSize);
}

TEST_F(BoundTest, TheDistanceToTheMiddleOfATilesGroundPicksItsMeshes) {
  Lay("road", {0, 0, 100}, 32);
  Lay("road", {0, 0, 100}, 32, 1);
  Lay("building", {0, 0, 105}, 8);
  Lay("building", {0, 0, 103}, 8, 1);
  // Over (4, 4), 17 m from the middle in plan: 50 m is at a height of 47.03 m.
  const auto roof_m = [&](double height_m, double near_distance_m) {
    return 100 + height_m -
           Picture(Packaged(near_distance_m), Above(4, 4, 100 + height_m))
               .depth_m[kMiddle];
  };
  EXPECT_NEAR(roof_m(46.9, 50), 105, 0.01);
  EXPECT_NEAR(roof_m(47.2, 50), 103, 0.01);
  EXPECT_NEAR(roof_m(47.2, 60), 105, 0.01);
  EXPECT_NEAR(roof_m(10, 0), 103, 0.01);
}

TEST_F(BoundTest, APackagesLampsLightTheStreetAndGlowAtNight) {
  Lay("road", {-50, -50, 0}, 100);
  package_.AddTileNode("pole", {0, 0}, 0,
                       {{package_.AddMaterial(Vec3f(0.3F), "lamp"),
                         Card({0, -8, 0.1}, {2, 0, 0}, {0, 2, 0})}});
  package_.json["scenes"][0]["extras"]["carla_lamps"] = {2, 8, 25};
  LightMeter meter{.town = Parts(), .camera = Above(0, 0, 40)};
  const Vec3 glass_m(1, -7, 0.1);
  EXPECT_NEAR(meter.Render().Nits(glass_m) / meter.Nits({1, -20, 0}), 1, 0.1);
  meter.snapshot.weather = CleanAir(-30);
  meter.Render();
  EXPECT_GT(meter.Nits({2, 25, 0}), 10 * meter.Nits({2, -25, 0}));
  // Shading compresses emission, but it stays far above the lit street.
  EXPECT_GT(meter.Nits(glass_m), 20 * meter.Nits({2, 25, 0}));
}

}  // namespace
}  // namespace roadlens::render
