// Roads, paint, ground and structures. OpenDRIVE's y is the world's -y, so the
// right lanes of a road along x have positive y.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <string>

#include "core/random.h"
#include "render/town/polygon.h"
#include "tests/render/town/survey.h"

namespace roadlens::render {
namespace {

std::string Mark(const std::string& type) {
  return R"(<roadMark sOffset="0" color="white" width="0.2" type=")" + type +
         R"("/>)";
}

std::string Objects(const std::string& objects) {
  return "<objects>" + objects + "</objects>";
}

// A left turn of radius 60 m that climbs over a crest, banked by 0.05 rad.
TestRoad BankedCrest() {
  return {.length_m = 150,
          .shape = R"(<arc curvature="0.0166666666666667"/>)",
          .center_marks = Mark("solid"),
          .records = R"(
    <elevationProfile><elevation s="0" a="0" b="0.15" c="-0.001" d="0"/>
    </elevationProfile><lateralProfile>
    <superelevation s="0" a="0.05" b="0" c="0" d="0"/></lateralProfile>)"};
}

Vec3 OnBankedCrest(double s_m, double t_m) {
  const double radius_m = 60 - t_m * std::cos(0.05);
  return {radius_m * std::sin(s_m / 60), radius_m * std::cos(s_m / 60) - 60,
          0.15 * s_m - 0.001 * s_m * s_m + t_m * std::sin(0.05)};
}

TEST(PolygonTest, SquaresOverlapInTheirSharedCorner) {
  EXPECT_DOUBLE_EQ(
      std::abs(SignedArea(Intersect(Square({0, 0}, 2), Square({3, 2}, 2)))), 2);
  EXPECT_FALSE(Overlap(Square({0, 0}, 2), Square({4, 0}, 2)));
}

TEST(PolygonTest, TrianglesCoverAStarExactlyOnce) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Random random(seed);
    const int corners = 4 + random.Below(30);
    const double step_rad = 2 * kPi / corners * (random.Chance(0.5) ? 1 : -1);
    Polygon star;
    for (int i = 0; i < corners; ++i) {
      star.push_back(random.Uniform(1, 10) *
                     Vec2(std::cos(i * step_rad), std::sin(i * step_rad)));
    }
    double wedges_m2 = 0;
    for (int i = 0; i < corners; ++i) {
      wedges_m2 += glm::length(star[i]) * glm::length(star[(i + 1) % corners]) *
                   std::abs(std::sin(step_rad)) / 2;
    }
    double triangles_m2 = 0;
    for (const auto& [a, b, c] : Triangulate(star)) {
      triangles_m2 += std::abs(SignedArea({star[a], star[b], star[c]}));
    }
    RC_ASSERT(std::abs(triangles_m2 - wedges_m2) < 1e-9);
  }));
}

TEST(RoadTest, AFlatStreetIsExactEvenAtUtmCoordinates) {
  const Vec2 start_m(500'000, 5'400'000);
  const Survey survey(OpenDrive({{.start_m = start_m,
                                  .right = TestRoad::Lane(-1, "driving", 3.5) +
                                           TestRoad::Lane(-2, "sidewalk", 2)}}),
                      kBare);
  const auto at = [&](double y_m) {
    return survey.LookDown({start_m.x + 77, y_m - start_m.y, 2});
  };
  EXPECT_EQ(at(3.49).tag, Tag::kRoad);
  EXPECT_NEAR(at(3.49).point_m.z, 0, 1e-4);
  EXPECT_EQ(at(3.51).tag, Tag::kSidewalk);
  EXPECT_NEAR(at(3.51).point_m.z, 0.1524, 1e-4);
  EXPECT_EQ(at(5.6).tag, Tag::kTerrain);
  EXPECT_EQ(at(-3.6).tag, Tag::kTerrain);
  const Sight kerb = survey.Look({start_m.x + 77, -start_m.y, 0.08}, 90);
  EXPECT_EQ(kerb.tag, Tag::kSidewalk);
  EXPECT_NEAR(kerb.point_m.y, 3.5 - start_m.y, 1e-3);
}

TEST(RoadTest, ABankedCrestIsWithinTwoCentimetresAndNeverUnderGrass) {
  const Survey survey(OpenDrive({BankedCrest()}), kQuick);
  EXPECT_TRUE(rc::check([&](uint64_t seed) {
    Random random(seed);
    const double side = random.Chance(0.5) ? 1 : -1;
    const double s_m = random.Uniform(0.1, 149.9);
    const Vec3 road_m = OnBankedCrest(s_m, side * random.Uniform(0.15, 3.45));
    const Sight sight = survey.LookDown(road_m + Vec3(0, 0, 4));
    RC_ASSERT(sight.tag == Tag::kRoad);
    RC_ASSERT(std::abs(sight.point_m.z - road_m.z) < 0.02);
  }));
}

TEST(RoadTest, AFinerToleranceGivesATruerRoad) {
  TownSettings settings = kBare;
  settings.mesh_tolerance_m = 0.002;
  const Survey survey(OpenDrive({BankedCrest()}), settings);
  for (double s_m = 1; s_m < 150; s_m += 1.7) {
    const Vec3 road_m = OnBankedCrest(s_m, 2);
    EXPECT_NEAR(survey.LookDown(road_m + Vec3(0, 0, 2)).point_m.z, road_m.z,
                0.003);
  }
}

TEST(RoadTest, ASidewalkAcrossAnotherRoadGivesWayToIt) {
  const Survey survey(
      OpenDrive({{.right = TestRoad::Lane(-1, "driving", 3.5) +
                           TestRoad::Lane(-2, "sidewalk", 2)},
                 {.id = "2", .start_m = {100, -100}, .heading_rad = kPi / 2}}),
      kBare);
  EXPECT_EQ(survey.LookDown({101, 4.5, 2}).tag, Tag::kRoad);
  EXPECT_NEAR(survey.LookDown({50, 4.5, 2}).point_m.z, 0.1524, 1e-4);
}

TEST(RoadTest, ANarrowGapBetweenRoadsIsPavedAndAWideOneIsNot) {
  const auto between = [](double gap_m) {
    return Survey(OpenDrive({{}, {.id = "2", .start_m = {0, 7 + gap_m}}}),
                  kBare)
        .LookDown({100, -3.5 - gap_m / 2, 2})
        .tag;
  };
  EXPECT_EQ(between(1), Tag::kRoad);
  EXPECT_EQ(between(4), Tag::kTerrain);
}

TEST(RoadTest, ABareCornerIsRoadBetweenParkingLanesAndSidewalkBetweenWalks) {
  // One lane turns right around (0, -7), from a street that ends at the origin
  // to one that starts at (7, -7).
  const auto corner = [](const std::string& second) {
    const std::string right = TestRoad::Lane(-1, "driving", 3.5) +
                              TestRoad::Lane(-2, second, 3.4) +
                              TestRoad::Lane(-3, "sidewalk", 2);
    const TestRoad turn = {.id = "3",
                           .length_m = 7 * kPi / 2,
                           .shape = R"(<arc curvature="-0.142857142857"/>)",
                           .records = R"(<link>
          <predecessor elementType="road" elementId="1" contactPoint="end"/>
          <successor elementType="road" elementId="2" contactPoint="start"/>
          </link>)",
                           .junction = "9"};
    return Survey(OpenDrive({{.start_m = {-200, 0}, .right = right},
                             {.id = "2",
                              .start_m = {7, -7},
                              .heading_rad = -kPi / 2,
                              .right = right},
                             turn}),
                  kBare)
        .LookDown({1.8, 5.2, 2})
        .tag;
  };
  EXPECT_EQ(corner("parking"), Tag::kRoad);
  EXPECT_EQ(corner("sidewalk"), Tag::kSidewalk);
}

TEST(GroundTest, NoSkyShowsThroughItAndItReachesTheFarPlane) {
  const Survey survey(OpenDrive({BankedCrest()}), kBare);
  for (const double height_m : {12.0, 60.0, 400.0}) {
    EXPECT_EQ(
        survey.View({{40, -50, height_m}, -90, 17}, 512, 256).Count(Tag::kSky),
        0);
  }
  for (int yaw_deg = 0; yaw_deg < 360; yaw_deg += 30) {
    const Vec2 out(std::cos(DegToRad(yaw_deg)), std::sin(DegToRad(yaw_deg)));
    EXPECT_EQ(survey.LookDown({1000.0 * out, 100}).tag, Tag::kTerrain);
  }
}

TEST(PaintTest, ALineStaysOnTopOfABankedCrest) {
  const Survey survey(OpenDrive({BankedCrest()}), kBare);
  for (double s_m = 0.5; s_m < 150; s_m += 0.9) {
    const Vec3 line_m = OnBankedCrest(s_m, 0);
    ASSERT_EQ(survey.LookDown(line_m + Vec3(0, 0, 2)).tag, Tag::kRoadLine)
        << s_m;
  }
}

TEST(PaintTest, DashesKeepTheFilesPattern) {
  const Survey survey(OpenDrive({{.center_marks = R"(
    <roadMark sOffset="0" type="broken" color="yellow"><type name="x" width="0.2">
      <line length="4" space="8" tOffset="0.5" sOffset="2" width="0.2"/>
    </type></roadMark>)"}}),
                      kBare);
  for (double x_m = 0.25; x_m < 100; x_m += 0.5) {
    const bool dash = std::fmod(x_m + 10, 12) < 4;
    EXPECT_EQ(survey.LookDown({x_m, -0.5, 2}).tag,
              dash ? Tag::kRoadLine : Tag::kRoad)
        << x_m;
  }
}

TEST(PaintTest, EveryMarkTypeIsDrawn) {
  // A square 40 m across, from above.
  const auto labels = [](const std::string& type) {
    return Survey(OpenDrive({{.center_marks = Mark(type)}}), kBare)
        .View({{100, 0, 40}, -90}, 1024, 1024);
  };
  const double solid = labels("solid").Count(Tag::kRoadLine);
  EXPECT_NEAR(solid, 1024 * 1024 * 0.2 / 40, 1024);
  const double broken = labels("broken").Count(Tag::kRoadLine) / solid;
  EXPECT_GT(broken, 0.15);
  EXPECT_LT(broken, 0.7);
  const auto share = [&](const char* type) {
    return labels(type).Count(Tag::kRoadLine) / solid;
  };
  EXPECT_NEAR(share("solid solid"), 2, 0.4);
  EXPECT_NEAR(share("solid broken"), 1 + broken, 0.3);
  EXPECT_NEAR(share("broken solid"), 1 + broken, 0.3);
  EXPECT_NEAR(share("broken broken"), 2 * broken, 0.2);
  EXPECT_GT(share("botts dots"), 0);
  EXPECT_GT(labels("curb").Count(Tag::kSidewalk), 0);
  const Labels none = labels("none");
  EXPECT_EQ(none.Count(Tag::kRoadLine) + none.Count(Tag::kSidewalk), 0);
  EXPECT_GT(labels("grass").Count(Tag::kTerrain), none.Count(Tag::kTerrain));
}

TEST(PaintTest, CrosswalksStopLinesAndArrowsLieWhereTheMapPutsThem) {
  const Survey survey(OpenDrive({{.records = Objects(R"(
    <object id="1" type="crosswalk" s="50" t="0" hdg="1.5708" length="7" width="3"/>
    <object id="2" type="-1" name="StopLine" s="70" t="0"><outline>
      <cornerLocal u="0" v="0" z="0"/><cornerLocal u="0" v="-3.5" z="0"/>
    </outline></object>
    <object id="3" type="roadMark" subtype="arrowLeft" s="90" t="-1.75"/>)")}}),
                      kBare);
  const auto painted = [&](double x_m, double y_m) {
    return survey.LookDown({x_m, y_m, 2}).tag == Tag::kRoadLine;
  };
  int stripes = 0;
  for (double y_m = -3.4; y_m < 3.4; y_m += 0.1) {
    stripes += painted(51.2, y_m) && !painted(51.2, y_m + 0.1);
    EXPECT_FALSE(painted(51.7, y_m));
  }
  EXPECT_GE(stripes, 5);
  EXPECT_TRUE(painted(70, 3));
  EXPECT_FALSE(painted(70, -1));
  EXPECT_TRUE(painted(89, 1.75));
  EXPECT_TRUE(painted(90.5, 1));  // Its head points to the driver's left.
  EXPECT_FALSE(painted(90.5, 2.5));
}

TEST(StructureTest, ARoadOverAnotherGetsADeckAndLeavesTheWayClear) {
  const Survey survey(OpenDrive({{},
                                 {.id = "2",
                                  .start_m = {100, -100},
                                  .heading_rad = kPi / 2,
                                  .records = R"(<elevationProfile>
        <elevation s="0" a="7" b="0" c="0" d="0"/></elevationProfile>)"}}),
                      kQuick);
  const Sight deck = survey.Look({100, 1.75, 1}, 0, 90);
  EXPECT_EQ(deck.tag, Tag::kBridge);
  EXPECT_GT(deck.point_m.z, 5);
  for (double y_m = -3.25; y_m < 3.5; y_m += 0.5) {
    EXPECT_GT(survey.Look({60, y_m, 0.3}, 0).point_m.x, 199) << y_m;
  }
  EXPECT_EQ(survey.Look({100, 0, 7.5}, 0).tag, Tag::kBridge);  // The parapet.
}

TEST(StructureTest, ATunnelHasWallsACeilingAndLampsThatBurnByDay) {
  const Survey survey(
      OpenDrive(
          {{.records = Objects(
                R"(<tunnel id="1" s="60" length="80" type="standard"/>)")}}),
      kBare);
  const Labels inside = survey.View({{100, 0, 1.7}, 45, 90});
  EXPECT_EQ(inside.Count(Tag::kSky), 0);
  EXPECT_NEAR(survey.Look({100, 0, 1.7}, 90).point_m.y, 3.5, 0.01);
  EXPECT_EQ(survey.Look({100, 2, 1.7}, 0, 90).tag, Tag::kWall);
  EXPECT_EQ(survey.Look({50, 2, 1.7}, 0, 90).tag, Tag::kSky);
  EXPECT_GT(survey.Look({20, 2, 4}, 0).point_m.x, 199);
  ASSERT_FALSE(survey.town().lamps().empty());
  EXPECT_FALSE(survey.town().lamps().front().night_only);
}

TEST(StructureTest, AMotorwayGetsRailsAndNoBuildings) {
  const Survey survey(
      OpenDrive({{.records = R"(<type s="0" type="motorway"/>)"}}), kQuick);
  EXPECT_EQ(survey.CountInstances(Tag::kBuilding), 0);
  EXPECT_EQ(survey.Look({101, 0, 0.6}, 90).tag, Tag::kGuardRail);
  EXPECT_EQ(survey.Look({101, 0, 0.6}, -90).tag, Tag::kGuardRail);
}

}  // namespace
}  // namespace roadlens::render
