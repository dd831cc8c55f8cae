#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/parallel.h"
#include "map/surface.h"
#include "render/town/polygon.h"
#include "render/town/textures.h"
#include "tests/render/town/survey.h"

namespace roadlens::render {
namespace {

constexpr char kSharedMaps[] = "../shared/data/maps";
constexpr Transform kDriver{{20, 1.75, 1.7}};

// Parking lanes from 3.5 to 6 m each side, and sidewalks from there to 11 m.
std::string HighStreet(const std::string& records = "") {
  const auto lanes = [](int side) {
    return TestRoad::Lane(side, "driving", 3.5) +
           TestRoad::Lane(2 * side, "parking", 2.5) +
           TestRoad::Lane(3 * side, "sidewalk", 5);
  };
  return OpenDrive(
      {{.right = lanes(-1), .left = lanes(1), .records = records}});
}

void ExpectRefusal(const absl::Status& status, absl::StatusCode code,
                   const std::string& words) {
  EXPECT_EQ(status.code(), code) << status;
  EXPECT_NE(std::string(status.message()).find(words), std::string::npos)
      << status;
}

// Looks straight down on the middle and both sides of every traffic lane.
// Only lamps, signals, other roads and what carries them may be overhead.
void ExpectClearLanes(const std::filesystem::path& path) {
  TownSettings settings = kQuick;
  settings.seed = 3;
  settings.tree_density = settings.prop_density = 1;
  settings.parked_vehicle_density = 1;
  std::ifstream file(path);
  const Survey survey({std::istreambuf_iterator<char>(file), {}}, settings);
  const auto check = [&](const map::Road& road, double s_m,
                         const Vec3& lane_m) {
    const Sight low = survey.LookDown(lane_m + Vec3(0, 0, 2.1));
    const Sight high = survey.LookDown(lane_m + Vec3(0, 0, 120));
    const bool paved = low.tag == Tag::kRoad || low.tag == Tag::kRoadLine;
    EXPECT_TRUE(paved && low.point_m.z > lane_m.z - 0.02 &&
                high.tag != Tag::kBuilding && high.tag != Tag::kVegetation)
        << path << ": road " << road.id << " at s = " << s_m << " (" << lane_m.x
        << ", " << lane_m.y << ") shows tag " << static_cast<int>(low.tag)
        << " " << low.point_m.z - lane_m.z << " m up, under tag "
        << static_cast<int>(high.tag);
  };
  int sample = 0;
  for (const map::Road& road : survey.map().roads()) {
    for (double s_m = 0.7; s_m < road.length_m; s_m += 6.1) {
      const map::CrossSection cross(road, s_m);
      for (const map::Lane& lane : cross.section().lanes) {
        const double inner_m = cross.InnerT(lane);
        const double outer_m = cross.OuterT(lane);
        if (!lane.carries_traffic || std::abs(outer_m - inner_m) < 1) {
          continue;
        }
        const double share = 0.1 + 0.4 * (++sample % 3);
        check(road, s_m,
              cross.DrawnPoint(lane, std::lerp(inner_m, outer_m, share)));
      }
    }
  }
  EXPECT_GT(sample, 0);
}

TEST(TownTest, TheLanesOfTheDemoTownAreClear) {
  ExpectClearLanes("client/python/roadlens/data/demo_town.xodr");
}

TEST(TownTest, TheLanesOfEverySharedMapAreClear) {
  if (!std::filesystem::exists(kSharedMaps))
    GTEST_SKIP() << "no " << kSharedMaps;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(kSharedMaps)) {
    if (entry.path().extension() == ".xodr") ExpectClearLanes(entry.path());
  }
}

TEST(TownTest, AStreetShowsEveryPartOfATown) {
  const Labels view = Survey(HighStreet(), kQuick).View(kDriver, 256, 128);
  for (const Tag tag : {Tag::kRoad, Tag::kSidewalk, Tag::kBuilding,
                        Tag::kVegetation, Tag::kPole, Tag::kSky}) {
    EXPECT_GT(view.Count(tag), 20) << static_cast<int>(tag);
  }
  EXPECT_EQ(view.Count(Tag::kUnlabeled) + view.Count(Tag::kGround), 0);
}

TEST(TownTest, TheSeedAloneDecidesTheTown) {
  const auto view = [](uint64_t seed, int threads) {
    TownSettings settings = kQuick;
    settings.seed = seed;
    Labels labels;
    WithThreads(threads,
                [&] { labels = Survey(HighStreet(), settings).View(kDriver); });
    return labels;
  };
  const Labels first = view(5, 1);
  EXPECT_TRUE(first == view(5, 7));
  const Labels other = view(6, 1);
  size_t changed = 0;
  for (size_t i = 0; i < first.tags.size(); ++i) {
    changed += first.depth_m[i] != other.depth_m[i];
  }
  EXPECT_GT(changed, first.tags.size() / 5);
}

TEST(TownTest, ZeroDensitiesLeaveOnlyTheGround) {
  const Survey survey(HighStreet(), kBare);
  EXPECT_EQ(survey.CountInstances(Tag::kGround),
            survey.town().instances().size());
  EXPECT_TRUE(survey.town().lamps().empty());
}

TEST(TownTest, LampsKeepTheirSpacingAndLightTheRoadLikeAStreet) {
  TownSettings settings = kBare;
  settings.lamp_spacing_m = 25;
  const Survey survey(HighStreet(), settings);
  ASSERT_EQ(survey.town().lamps().size(), 2 * 200 / 25);
  const Lamp& lamp = survey.town().lamps().front();
  const double lux = lamp.intensity_cd.g / std::pow(lamp.position_m.z, 2);
  EXPECT_GT(lux, 10);
  EXPECT_LT(lux, 20);
}

TEST(TownTest, BuildingsKeepOffTheSidewalkAndEachOther) {
  const Survey survey(HighStreet(), kQuick);
  std::vector<Polygon> footprints;
  for (const Instance& building : survey.town().instances()) {
    if (building.tag != Tag::kBuilding) continue;
    // The last level has only the walls and the roof, whose eaves overhang.
    const Boundsf& box_m = building.model->levels.back().mesh.bounds_m;
    const Mat3f& basis = building.placement.basis;
    const Polygon footprint = Rectangle(
        building.placement.position_m, Direction(Vec2(basis[0])),
        (Vec2(box_m.extent()) - 0.6) * Vec2(glm::length(basis[0]), 1));
    EXPECT_FALSE(Overlap(footprint, Rectangle({100, 0}, {1, 0}, {100, 11})));
    for (const Polygon& other : footprints)
      EXPECT_FALSE(Overlap(footprint, other));
    footprints.push_back(footprint);
  }
  EXPECT_GT(footprints.size(), 20);
}

TEST(TownTest, StreetTreesLeaveTheApproachToASignalClear) {
  // On the sidewalk at y = 7, facing the traffic that comes from lower x.
  constexpr double kSignsXM[] = {40, 90, 140, 190};
  std::string signals;
  for (const double x_m : kSignsXM) {
    absl::StrAppendFormat(
        &signals,
        R"(<signal id="%g" s="%g" t="-7" zOffset="2" type="206" orientation="+"/>)",
        x_m, x_m);
  }
  // How many trees stand beside a sign or in the 12 m before it.
  const auto in_the_way = [&](const std::string& records, uint64_t seed) {
    TownSettings settings = kBare;
    settings.seed = seed;
    settings.tree_density = 1;
    settings.tree_spacing_m = 4;
    const Survey survey(HighStreet(records), settings);
    int count = 0;
    for (const Instance& tree : survey.town().instances()) {
      const Vec3& at_m = tree.placement.position_m;
      if (tree.tag != Tag::kVegetation || std::abs(at_m.y - 7) > 3) continue;
      for (const double x_m : kSignsXM)
        count += at_m.x > x_m - 12 && at_m.x < x_m + 3;
    }
    return count;
  };
  for (const uint64_t seed : {1, 2, 3}) {
    EXPECT_GE(in_the_way("", seed), std::ssize(kSignsXM));
    EXPECT_EQ(in_the_way("<signals>" + signals + "</signals>", seed), 0);
  }
}

struct NameBoard {
  Vec3 middle_m;
  glm::ivec2 cell;  // Of the atlas.
};

void AppendNameBoards(const Instance& building,
                      std::vector<NameBoard>& boards) {
  const Mesh& mesh = building.model->levels[0].mesh;
  for (const Meshlet& meshlet : mesh.meshlets) {
    if (meshlet.material->name != "shop_sign") continue;
    for (int i = 0; i < meshlet.triangle_count; ++i) {
      // Each half of a board has the bounds of the whole.
      Boundsf box_m;
      BoundsOf<Vec2f> uv;
      for (const uint32_t corner : mesh.Corners(meshlet, i)) {
        box_m.Add(mesh.Position(corner));
        uv.Add(mesh.vertices[corner].uv);
      }
      boards.push_back(
          {building.placement.position_m +
               Vec3(building.placement.basis * box_m.center()),
           glm::ivec2(glm::fract(uv.center()) * Vec2f(kSignCells))});
    }
  }
}

TEST(TownTest, NeighbouringShopsHaveDifferentNames) {
  for (const uint64_t seed : {1, 2, 3}) {
    TownSettings settings = kQuick;
    settings.seed = seed;
    const Survey survey(HighStreet(), settings);
    std::vector<NameBoard> boards;
    for (const Instance& instance : survey.town().instances()) {
      if (instance.tag == Tag::kBuilding) AppendNameBoards(instance, boards);
    }
    ASSERT_GT(boards.size(), 80);
    for (const NameBoard& a : boards) {
      for (const NameBoard& b : boards) {
        const double apart_m = glm::distance(a.middle_m, b.middle_m);
        ASSERT_FALSE(a.cell == b.cell && apart_m > 0.01 && apart_m < 15)
            << "seed " << seed << ", at x = " << a.middle_m.x;
      }
    }
  }
}

TEST(TownTest, ParkedVehiclesStandInTheParkingLanesWithBoxesOfTheirOwn) {
  TownSettings settings = kQuick;
  EXPECT_TRUE(Survey(HighStreet(), settings).town().objects().empty());
  settings.parked_vehicle_density = 1;
  const Survey survey(HighStreet(), settings);
  EXPECT_GT(survey.town().objects().size(), 50);
  for (const SceneObject& vehicle : survey.town().objects()) {
    const Vec3& at_m = vehicle.box_pose.position_m;
    EXPECT_GE(std::abs(at_m.y) - vehicle.box_extent_m.y, 3.5);
    EXPECT_LE(std::abs(at_m.y) + vehicle.box_extent_m.y, 6);
    EXPECT_GT(vehicle.box_pose.rotation[0].x * at_m.y, 0);  // With the traffic.
    EXPECT_EQ(survey.LookDown({Vec2(at_m), 2.6}).id, vehicle.id);
  }
}

TEST(MapObjectTest, OnlyASpeedLimitsNameMakesASignalAndARowOfTreesIsAHedge) {
  const Survey survey(HighStreet(R"(<objects>
    <object id="c" type="obstacle" name="Speed_Camera" s="50" t="-20" length="2" width="2" height="3"/>
    <object id="h" type="tree" s="0" t="0"><repeat s="120" length="60" distance="0"
      tStart="-20" tEnd="-20" widthStart="2" widthEnd="2" heightStart="2" heightEnd="2"/>
    </object></objects>)"),
                      kBare);
  EXPECT_NEAR(survey.LookDown({50, 20, 10}).point_m.z, 3, 0.01);
  EXPECT_EQ(survey.LookDown({150, 20, 10}).tag, Tag::kVegetation);
}

TEST(MapObjectTest, TheyStandWhereTheMapPutsThemAndWinOverGeneratedOnes) {
  const Survey survey(HighStreet(R"(<objects>
    <object id="b" type="building" s="100" t="-20" length="30" width="12" height="20"/>
    <object id="p" type="pole" s="0" t="7" radius="0.1" height="3">
      <repeat s="10" length="20" distance="10" tStart="7" tEnd="7"/></object>
    <object id="w" type="barrier" s="0" t="0"><repeat s="120" length="60" distance="0"
      tStart="12" tEnd="12" widthStart="1" widthEnd="1" heightStart="2" heightEnd="2"/>
    </object>
    <object id="t" type="tree" s="60" t="30" height="10"/></objects>)"),
                      kQuick);
  std::set<uint32_t> ids;
  for (double x_m = 86; x_m < 115; x_m += 2) {
    const Sight roof = survey.LookDown({x_m, 14.1, 100});
    if (roof.tag == Tag::kVegetation) continue;
    EXPECT_NEAR(roof.point_m.z, 20, 0.01) << x_m;
    ids.insert(roof.id);
  }
  EXPECT_EQ(ids.size(), 1);
  for (const double x_m : {10, 20, 30}) {
    const Sight top = survey.LookDown({x_m, -7, 3.1});
    EXPECT_EQ(top.tag, Tag::kPole);
    EXPECT_NEAR(top.point_m.z, 3, 0.2);
  }
  const Sight wall = survey.Look({150, -11.1, 1.5}, -90);
  EXPECT_EQ(wall.tag, Tag::kWall);
  EXPECT_NEAR(wall.point_m.y, -11.5, 0.01);
  EXPECT_EQ(survey.Look({60, -29.6, 1}, -90).tag, Tag::kVegetation);
}

TEST(LimitsTest, ABadSettingIsNamed) {
  const auto refusal = [](const TownSettings& settings,
                          const std::string& words) {
    ExpectRefusal(TryBuilding(OpenDrive({{}}), settings),
                  absl::StatusCode::kInvalidArgument, words);
  };
  refusal({.mesh_tolerance_m = 0}, "mesh_tolerance_m");
  refusal({.texture_size = 300}, "texture_size is 300");
  refusal({.building_density = 1.5}, "building_density");
  refusal({.tree_density = std::nan("")}, "tree_density");
  refusal({.prop_density = -1}, "prop_density");
  refusal({.parked_vehicle_density = 2}, "parked_vehicle_density");
  refusal({.tree_spacing_m = 0}, "tree_spacing_m");
  refusal({.lamp_spacing_m = 0.001}, "lamp_spacing_m");
  refusal({.hill_height_m = 1e9}, "hill_height_m");
}

TEST(LimitsTest, ATinyFileCannotAskForAHugeTown) {
  const auto refusal = [](const TestRoad& road, const std::string& words) {
    ExpectRefusal(TryBuilding(OpenDrive({road}), kQuick),
                  absl::StatusCode::kResourceExhausted, words);
  };
  refusal({.length_m = 400'000}, "max_road_km is 300");
  refusal({.length_m = 20'000, .shape = R"(<arc curvature="0.05"/>)"},
          "on top of each other");
  refusal(
      {.center_marks = R"(<roadMark sOffset="0" type="solid" width="90"/>)"},
      "a mark is 90 m wide");
  refusal({.right = TestRoad::Lane(-1, "driving", 900)}, R"(road "1")");
  refusal(
      {.length_m = 100'000,
       .center_marks = R"(<roadMark sOffset="0" type="broken"><type name="x">
             <line length="0.02" space="0.02" tOffset="0" sOffset="0" width="0.1"/>
           </type></roadMark>)"},
      "town_paint_strokes");
  refusal({.records = R"(<objects><object id="7" type="building" s="1" t="0"
             length="9000" width="9000" height="9"/></objects>)"},
          R"(object "7")");
  refusal({.records = R"(<objects><object id="7" type="building" s="1" t="30"
             length="9" width="9" height="9"><repeat s="0" length="200"
             distance="0.01"/></object></objects>)"},
          "town_object_detail");
}

TEST(LimitsTest, AHeapOfRoadsTakesTrianglesInStepWithItsRoads) {
  const auto triangles = [](int count) {
    std::vector<TestRoad> roads;
    for (int i = 0; i < count; ++i) {
      roads.push_back(
          {.id = std::to_string(i),
           .length_m = 12,
           .heading_rad = i * 1e-4,
           .center_marks = R"(<roadMark sOffset="0" type="solid"/>)",
           .records =
               R"(<elevationProfile><elevation s="0" b="0" c="0" d="0" a=")" +
               std::to_string(i * 0.002) + R"("/></elevationProfile>)"});
    }
    const Survey survey(OpenDrive(roads), kBare);
    int64_t sum = 0;
    for (const Instance& instance : survey.town().instances())
      sum += instance.model->levels[0].mesh.triangle_count;
    return sum;
  };
  // The terrain is the same for all, and drops out. Quadratic growth gives 4.
  const int64_t middle = triangles(100);
  EXPECT_LT(triangles(200) - middle, 2.5 * (middle - triangles(50)));
}

}  // namespace
}  // namespace roadlens::render
