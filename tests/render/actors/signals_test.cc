#include "render/town/signals.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "map/map.h"
#include "tests/render/actors/studio.h"

namespace roadlens::render {
namespace {

using MapPtr = std::shared_ptr<const map::Map>;

// A two-way road along +x. A signal at t stands at y = -t.
MapPtr RoadWith(const std::string& signals) {
  return map::Map::Load(
             absl::StrCat(R"(<OpenDRIVE><header revMajor="1" revMinor="6"/>
    <road id="1" length="100" junction="-1">
      <planView><geometry s="0" x="0" y="0" hdg="0" length="100"><line/></geometry></planView>
      <lanes><laneSection s="0">
        <left><lane id="1" type="driving"><width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane></left>
        <center><lane id="0" type="none"/></center>
        <right><lane id="-1" type="driving"><width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane></right>
      </laneSection></lanes><signals>)",
                          signals, "</signals></road></OpenDRIVE>"))
      .value();
}

// A signal at s = 50 for the traffic on its side of the road.
std::string SignalXml(const std::string& type, double t_m, int subtype = -1,
                      double z_m = 2.5) {
  return absl::StrCat(R"(<signal s="50" dynamic="yes" country="DE" zOffset=")",
                      z_m, R"(" id=")", type, R"(" type=")", type,
                      R"(" subtype=")", subtype, R"(" t=")", t_m,
                      R"(" orientation=")", t_m < 0 ? "+" : "-", R"("/>)");
}

Stage SignalsOf(const map::Map& map) {
  SceneParts parts;
  AddSignals(map, parts);
  return StageOf(std::move(parts));
}

Snapshot Showing(SignalState state, size_t count = 1) {
  return {.signals = std::make_shared<std::vector<SignalState>>(count, state)};
}

TEST(SignalsTest, ALightHasAHeadOnItsPoleAndOneOverTheRoad) {
  // The arm reaches the offset less 2 m, and 6.5 m at most.
  for (const auto& [t_m, arm_y_m] :
       {std::pair(-6.0, 2.0), {6, -2}, {-12, 5.5}}) {
    const Stage stage = SignalsOf(*RoadWith(SignalXml("1000001", t_m)));
    const std::vector<SceneObject>& heads = stage.town().objects();
    ASSERT_EQ(heads.size(), 2);
    EXPECT_NEAR(heads[0].box_pose.position_m.y, -t_m, 0.01);
    EXPECT_NEAR(heads[1].box_pose.position_m.y, arm_y_m, 0.01);
    EXPECT_GT(heads[1].box_pose.position_m.z - heads[1].box_extent_m.z, 5);

    const Photo photo(
        stage, {},
        LookAt({t_m < 0 ? 30 : 70, 0, 2}, {50, -0.7 * t_m, 3}, 10, 128));
    for (const SceneObject& head : heads) {
      EXPECT_GT(photo.Pixels(head.id, Tag::kTrafficLight).size(), 30);
      EXPECT_EQ(head.signal_id, "1000001");
    }
    EXPECT_GT(photo.Pixels(0, Tag::kPole).size(), 100);
  }
}

TEST(SignalsTest, OnlyTheLampOfTheCurrentStateGlows) {
  const Stage stage = SignalsOf(*RoadWith(SignalXml("1000001", -6)));
  // The head is 1.14 m tall with its backplate, and starts 2.5 m up.
  const Camera camera = LookAt({30, 6, 3.07}, {50, 6, 3.07}, 2);
  const Photo unset(stage, {}, camera);
  EXPECT_EQ(Photo(stage, Showing(SignalState::kOff), camera).rgb, unset.rgb);
  const auto lamp_color = [&](SignalState state, double row) {
    const Photo photo(stage, Showing(state), camera);
    const std::vector<int> lit = photo.LitSince(unset);
    // A lens 0.25 m across covers 113 pixels.
    EXPECT_NEAR(lit.size(), 113, 45);
    EXPECT_NEAR(photo.Centroid(lit).y, row, 0.03);
    return photo.MeanColor(lit);
  };
  const Vec3 red = lamp_color(SignalState::kRed, 0.33);
  EXPECT_GT(red.r, 1.5 * red.g);
  const Vec3 yellow = lamp_color(SignalState::kYellow, 0.5);
  EXPECT_GT(yellow.g, 1.3 * yellow.b);
  EXPECT_GT(yellow.r, yellow.g);
  const Vec3 green = lamp_color(SignalState::kGreen, 0.67);
  EXPECT_GT(green.g, 1.5 * green.r);
}

TEST(SignalsTest, APedestrianHeadHasNoArmAndNoYellow) {
  const Stage stage = SignalsOf(*RoadWith(SignalXml("1000002", -6)));
  ASSERT_EQ(stage.town().objects().size(), 1);
  EXPECT_LT(stage.town().bounds_m().max.z, 3.5);
  const Camera camera = LookAt({30, 6, 2.8}, {50, 6, 2.8}, 1.5);
  const Photo unset(stage, {}, camera);
  EXPECT_TRUE(Photo(stage, Showing(SignalState::kYellow), camera)
                  .LitSince(unset)
                  .empty());
  EXPECT_FALSE(Photo(stage, Showing(SignalState::kGreen), camera)
                   .LitSince(unset)
                   .empty());
}

TEST(SignalsTest, ALightOverALaneHangsThereFromAMastOnTheVerge) {
  const Stage stage = SignalsOf(*RoadWith(SignalXml("1000001", -1.75, -1, 5)));
  ASSERT_EQ(stage.town().objects().size(), 1);
  EXPECT_NEAR(stage.town().objects()[0].box_pose.position_m.y, 1.75, 0.01);
  for (const Instance& instance : stage.town().instances()) {
    const Bounds bounds_m = VertexBounds(instance);
    EXPECT_TRUE(bounds_m.min.z > 4.5 || bounds_m.min.y > 3.5);
  }
}

TEST(SignalsTest, RoadPaintGetsNoPole) {
  const Stage stage =
      SignalsOf(*RoadWith(SignalXml("294", 0) + SignalXml("1000003", 0)));
  EXPECT_TRUE(stage.town().instances().empty());
}

TEST(SignalsTest, EachSignHasItsOwnFaceAndKeepsItsType) {
  std::set<std::vector<uint8_t>> faces;
  for (const auto& [type, subtype] : {std::pair("206", -1),
                                      {"205", -1},
                                      {"274", 30},
                                      {"274", 80},
                                      {"274", 120},
                                      {"306", -1}}) {
    const Stage stage = SignalsOf(*RoadWith(SignalXml(type, -6, subtype)));
    ASSERT_EQ(stage.town().objects().size(), 1);
    const SceneObject& plate = stage.town().objects()[0];
    EXPECT_EQ(plate.signal_type, type);
    EXPECT_NEAR(plate.box_pose.position_m.z - plate.box_extent_m.z, 2.5, 0.01);
    const Photo photo(stage, {},
                      LookAt({30, 6, 2}, plate.box_pose.position_m, 1));
    EXPECT_GT(photo.Pixels(plate.id, Tag::kTrafficSign).size(), 2500);
    faces.insert(photo.rgb);
  }
  EXPECT_EQ(faces.size(), 6);
}

TEST(SignalsTest, ASignOnALightsMastIsNotHiddenByItsHead) {
  const Stage stage =
      SignalsOf(*RoadWith(SignalXml("1000001", -6) + SignalXml("306", -6)));
  const SceneObject& plate = stage.town().objects().back();
  const Photo photo(stage, {},
                    LookAt({30, 6, 3}, plate.box_pose.position_m, 1));
  // All of a 0.75 m square, at 96 pixels a metre.
  EXPECT_NEAR(photo.Pixels(plate.id, Tag::kTrafficSign).size(), 72 * 72, 150);
}

// Looks at each head from each lane that it governs, 15 m before its line.
int ExpectLightsFaceTheirLanes(const std::filesystem::path& path) {
  std::stringstream xodr;
  xodr << std::ifstream(path).rdbuf();
  const MapPtr map = map::Map::Load(xodr.str()).value();
  const Stage stage = SignalsOf(*map);
  const Snapshot red = Showing(SignalState::kRed, map->signals().size());
  int views = 0;
  for (const SceneObject& head : stage.town().objects()) {
    const map::Signal& signal = map->signals()[head.signal];
    if (signal.kind != map::SignalKind::kTrafficLight) continue;
    EXPECT_FALSE(signal.lanes.empty()) << path << ", light " << signal.id;
    for (const map::GovernedLane& governed : signal.lanes) {
      if (map->network().lane(governed.lane).type != map::kLaneDriving)
        continue;
      const Pose lane =
          ToPose(map->WaypointAt({governed.lane, governed.s_m})->transform);
      const Vec3& head_m = head.box_pose.position_m;
      // From close by on that line of sight, so that no other head is between.
      const Vec3 eye_m =
          head_m + 2.0 * glm::normalize(lane * Vec3(-15, 0, 1.5) - head_m);
      const Photo photo(stage, red, LookAt(eye_m, head_m, 1.4, 24));
      const auto lit = std::ranges::count_if(
          photo.Pixels(head.id, Tag::kTrafficLight), [&](int pixel) {
            return photo.Color(pixel).r > photo.Color(pixel).b + 80;
          });
      EXPECT_GE(lit, 4) << path << ", light " << signal.id << ", road "
                        << map->roads()[governed.lane.road].id << ", lane "
                        << governed.lane.lane;
      ++views;
    }
  }
  return views;
}

TEST(SignalsTest, TheDemoTownsLightsFaceTheirLanes) {
  EXPECT_GT(
      ExpectLightsFaceTheirLanes("client/python/roadlens/data/demo_town.xodr"),
      0);
}

TEST(SignalsTest, TheSharedMapsLightsFaceTheirLanes) {
  const std::filesystem::path folder = "../shared/data/maps";
  if (!exists(folder)) GTEST_SKIP() << folder << " is absent";
  int views = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".xodr")
      views += ExpectLightsFaceTheirLanes(entry.path());
  }
  EXPECT_GT(views, 400);
}

}  // namespace
}  // namespace roadlens::render
