#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "map/surface.h"
#include "tests/map/load.h"

namespace roadlens::map {
namespace {

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

Vec3 Centre(const Map& map, int lane, double s_m, int section = 0) {
  return Value(map.WaypointAt({{0, section, lane}, s_m})).transform.location_m;
}

Vec3 ReferencePoint(const std::string& curve, double length_m, double s_m) {
  const auto map =
      Load(RoadXml{.length = length_m, .plan = GeometryXml(curve, length_m)});
  return CrossSection(map->roads()[0], s_m).RoadPoint(0);
}

// Loads `road`, which must need a repair that mentions `text`.
std::shared_ptr<const Map> Repaired(const RoadXml& road,
                                    const std::string& text) {
  auto map = Load(road);
  std::string all;
  for (const Repair& repair : map->repairs()) {
    absl::StrAppend(&all, repair.road_id == road.id ? repair.message : "",
                    "\n");
  }
  EXPECT_TRUE(absl::StrContains(all, text)) << all << "lacks " << text;
  return map;
}

std::string Edited(const std::string& from, const std::string& to) {
  return absl::StrReplaceAll(MapXml(RoadXml().Text()), {{from, to}});
}

std::string RightLane(const std::string& content) {
  return SectionXml("", LaneXml(-1, content));
}

TEST(GeometryTest, AnArcTurnsLeftForPositiveCurvature) {
  EXPECT_TRUE(Near(ReferencePoint(R"(<arc curvature="0.1"/>)", 20, 5 * kPi),
                   {10, -10, 0}));
  EXPECT_TRUE(
      Near(ReferencePoint(R"(<arc curvature="1e-14"/>)", 20, 20), {20, 0, 0}));
}

TEST(GeometryTest, ASpiralEndsAtTheTabulatedFresnelIntegrals) {
  // C(1) and S(1), scaled by 100 m.
  EXPECT_TRUE(
      Near(ReferencePoint(
               R"(<spiral curvStart="0" curvEnd="0.031415926535897934"/>)", 100,
               100),
           {77.98934003768229, -43.82591473903548, 0}));
}

TEST(GeometryTest, SIsArcLengthOnEveryCubic) {
  // v = u^2 / 20 from u = 0 to 10, then on to 20.
  const auto arc = [](double slope) {
    return 5 * (slope * std::hypot(1, slope) + std::asinh(slope));
  };
  const std::string zeros =
      R"(<paramPoly3 aU="0" cU="0" dU="0" aV="0" bV="0" dV="0" )";
  for (const std::string& curve :
       {std::string(R"(<poly3 a="0" b="0" c="0.05" d="0"/>)"),
        zeros + R"(bU="20" cV="20" pRange="normalized"/>)",
        zeros + R"(bU="20" cV="20"/>)",
        zeros + absl::StrFormat(R"(bU="%.17g" cV="%.17g" pRange="arcLength"/>)",
                                20 / arc(2), 20 / arc(2) / arc(2))}) {
    EXPECT_TRUE(Near(ReferencePoint(curve, arc(2), arc(1)), {10, -5, 0}))
        << curve;
  }
}

TEST(GeometryTest, ACubicThatStartsFromRestIsStillALane) {
  const auto map = Load(
      RoadXml{.plan = GeometryXml(
                  R"(<paramPoly3 aU="0" bU="0" cU="300" dU="-200" aV="0" bV="0"
                             cV="0" dV="0" pRange="normalized"/>)",
                  100)});
  for (const double x_m : {0.0, 1e-3, 30.0, 100.0}) {
    EXPECT_TRUE(Near(Centre(*map, -1, x_m), {x_m, 2, 0}, 1e-6));
    const CertifiedResult result = map->CertifiedWaypoint({x_m, 3, 0});
    ASSERT_TRUE(result.match) << result.status;
    EXPECT_NEAR(result.match->distance_upper_m, 1, 1e-6);
  }
}

TEST(GeometryTest, TheHeaderOffsetTurnsAndMovesTheMap) {
  const auto map = Value(Map::Load(MapXml(
      RoadXml().Text(),
      R"(<header><offset x="1000" y="2000" z="5" hdg="1.5707963267948966"/></header>)")));
  EXPECT_TRUE(Near(Centre(*map, -1, 10), {1002, -2010, 5}));
}

TEST(SurfaceTest, LevelLanesLeaveTheSuperelevation) {
  const std::string level = R"(<lane id="2" type="sidewalk" level="true">)" +
                            Poly("width", 0, 2) + "</lane>";
  const auto map =
      Load(RoadXml{.lateral = Poly("superelevation", 0, kPi / 6),
                   .lanes = SectionXml(level + LaneXml(1), LaneXml(-1))});
  const double cos = std::sqrt(0.75);
  EXPECT_TRUE(Near(Centre(*map, -1, 10), {10, 2 * cos, -1}));
  EXPECT_TRUE(Near(Centre(*map, 2, 10), {10, -4 * cos - 1, 2}));
  EXPECT_NEAR(Value(map->WaypointAt({{0, 0, -1}, 10})).transform.roll_deg, 30,
              1e-9);
  const CrossSection across(map->roads()[0], 10.0);
  EXPECT_TRUE(Near(across.DrawnPoint(5), {10, -4 * cos - 1, 2 + 0.1524}));
  EXPECT_TRUE(Near(across.DrawnNormal(across.LaneAt(-1), -1), {0, 0.5, cos}));
}

TEST(SurfaceTest, AShapeIsBlendedAlongSAndFollowedAcrossItsRecords) {
  // A roof with its ridge at t = 0 that flattens; the lane drifts over it.
  const auto map = Load(RoadXml{
      .lateral = R"(<shape s="0" t="-10" a="0" b="0.1" c="0" d="0"/>
                    <shape s="0" t="0" a="1" b="-0.1" c="0" d="0"/>
                    <shape s="100" t="-10" a="0" b="0" c="0" d="0"/>)",
      .lanes =
          Poly("laneOffset", 0, 0, 0.05) + RightLane(Poly("width", 0, 4))});
  for (const Vec3& centre_m :
       {Vec3(20, 1, 0.72), Vec3(40, 0, 0.6), Vec3(60, -1, 0.36)}) {
    EXPECT_TRUE(Near(Centre(*map, -1, centre_m.x), centre_m));
    EXPECT_NEAR(map->GroundAt(centre_m)->z_m, centre_m.z, 1e-9);
    EXPECT_LT(map->CertifiedWaypoint(centre_m).match->distance_upper_m, 1e-6);
  }
}

TEST(SurfaceTest, BordersAndHeightsPlaceALane) {
  const auto map = Load(RoadXml{
      .lanes = SectionXml(
          "",
          LaneXml(-1) +
              LaneXml(
                  -2,
                  Poly("border", 0, -5, -0.02) +
                      R"(<height sOffset="0" inner="0.1" outer="0.3"/>)"))});
  EXPECT_TRUE(Near(Centre(*map, -2, 50), {50, 5, 0.2}));
  EXPECT_NEAR(map->GroundAt({50, 5.5, 0})->z_m, 0.25, 1e-9);
}

TEST(SurfaceTest, ASingleSidedSectionKeepsTheOtherSide) {
  const auto map = Load(RoadXml{
      .lanes = SectionXml(LaneXml(1, Poly("width", 0, 2, 0.02)), LaneXml(-1)) +
               R"(<laneSection s="50" singleSide="true"><right>)" +
               LaneXml(-1) + "</right></laneSection>"});
  EXPECT_TRUE(Near(Centre(*map, 1, 100, 1), {100, -2, 0}));
  EXPECT_EQ(map->network().lane({0, 1, 1}).successors.size(), 1);
}

TEST(ReaderTest, ReadsMarksAndSpeeds) {
  const auto map = Load(RoadXml{
      .lanes = RightLane(Poly("width", 0, 4) + R"(<unknown/>
          <roadMark sOffset="0" type="solid broken" color="yellow" width="0.2"/>
          <roadMark sOffset="40" type="broken"><type><line length="2" space="4"
            tOffset="0.1" sOffset="1"/></type></roadMark>)"),
      .more = R"(<type s="0" type="Motorway"><speed max="no limit"/></type>
          <type s="50" type="town"><speed max="36" unit="km/h"/></type>)"});
  const Lane& lane = map->network().lane({0, 0, -1});
  ASSERT_EQ(lane.marks.size(), 2);
  const MarkLine inside = lane.marks[0].lines.at(0);
  EXPECT_EQ(
      std::tuple(inside.gap_m, inside.t_offset_m, inside.end_s_m, inside.color),
      std::tuple(0.0, 0.2, 40.0, MarkColor::kYellow));
  EXPECT_GT(lane.marks[0].lines.at(1).gap_m, 0);
  const MarkLine own = lane.marks[1].lines.at(0);
  EXPECT_EQ(std::tuple(own.s_m, own.dash_m, own.gap_m),
            std::tuple(41.0, 2.0, 4.0));
  EXPECT_EQ(map->roads()[0].types.at(0).type, "motorway");
  EXPECT_FALSE(map->roads()[0].types[0].max_speed_mps);
  EXPECT_EQ(map->roads()[0].types.at(1).max_speed_mps, 10);
  EXPECT_TRUE(map->repairs().empty());
}

TEST(RepairTest, RecordsAreSortedAndTheLastOfEqualStartsWins) {
  const RoadXml road = {.elevation = Poly("elevation", 50, 1) +
                                     Poly("elevation", 0, 2) +
                                     Poly("elevation", 50, 3)};
  Repaired(road, "out of order");
  const auto map = Repaired(road, "given twice");
  EXPECT_EQ(Centre(*map, -1, 10).z, 2);
  EXPECT_EQ(Centre(*map, -1, 60).z, 3);
}

TEST(RepairTest, StartsOutsideTheRoadKeepTheirMeaning) {
  const RoadXml road = {.elevation = Poly("elevation", -5, 0, 1) +
                                     Poly("elevation", 103, 9)};
  Repaired(road, "too early");
  EXPECT_EQ(Centre(*Repaired(road, "past the end"), -1, 100).z, 105);
  const auto late =
      Repaired({.elevation = Poly("elevation", 20, 7, 1)}, "starts late");
  EXPECT_EQ(Centre(*late, -1, 0).z, 7);
  const std::string sections =
      SectionXml("", LaneXml(-1), -2) + SectionXml("", LaneXml(-1), 104);
  EXPECT_EQ(Repaired({.lanes = sections}, "off the road")
                ->roads()[0]
                .sections[0]
                .end_s_m,
            100);
}

TEST(RepairTest, TheGeometryDecidesTheLength) {
  const std::string plan =
      GeometryXml("<line/>", 0) + GeometryXml("<line/>", 60);
  Repaired({.plan = plan}, "has no length");
  EXPECT_EQ(Repaired({.plan = plan}, "length is 100")->roads()[0].length_m, 60);
  const auto map = Repaired(
      {.plan = GeometryXml("<line/>", 60) + GeometryXml("<line/>", 40, 0, 60)},
      "renumbered");
  EXPECT_TRUE(Near(Centre(*map, -1, 70), {70, 2, 0}));
}

TEST(RepairTest, AGeometryThatStartsEarlyKeepsItsOrigin) {
  const auto map =
      Repaired({.plan = GeometryXml("<line/>", 105, -5, -5)}, "too early");
  EXPECT_EQ(map->roads()[0].length_m, 100);
  EXPECT_TRUE(Near(Centre(*map, -1, 0), {0, 2, 0}));
}

TEST(SpawnTest, KeepsClearOfAShortStretchOfNoWidth) {
  const auto map = Load(
      RoadXml{.lanes = RightLane(Poly("width", 0, 3.5) + Poly("width", 13, 0) +
                                 Poly("width", 16, 3.5))});
  EXPECT_EQ(map->spawn_points().at(0).location_m.x, 37.5);
}

TEST(RepairTest, TinyRoadsAndSectionsAreLanesToo) {
  const auto sliver =
      Load(RoadXml{.lanes = SectionXml("", LaneXml(-1, Poly("width", 0, 8))) +
                            SectionXml("", LaneXml(-1), 1e-9)});
  EXPECT_EQ(sliver->CertifiedWaypoint({0, 4, 0}).match->waypoint.lane_width_m,
            8);
  EXPECT_TRUE(
      Load(RoadXml{.length = 1e-3})->CertifiedWaypoint({5, 5, 0}).match);
  EXPECT_FALSE(Load(RoadXml{.length = 0})->CertifiedWaypoint({5, 5, 0}).match);
}

TEST(RepairTest, AWidthBelowZeroIsZeroForTheLanesOutsideIt) {
  const auto map =
      Repaired({.lanes = SectionXml(
                    "", LaneXml(-1, Poly("width", 0, 4, -0.1)) + LaneXml(-2))},
               "lane -1: width falls to -6 m");
  EXPECT_TRUE(Near(Centre(*map, -2, 20), {20, 4, 0}));
  EXPECT_TRUE(Near(Centre(*map, -2, 90), {90, 2, 0}));
  EXPECT_EQ(
      map->CertifiedWaypoint({90, 0, 0}).match->waypoint.position.lane.lane,
      -2);
  for (const Transform& spawn : map->spawn_points()) {
    EXPECT_TRUE(spawn.location_m.y >= 2 || spawn.location_m.x < 18);
  }
}

TEST(RepairTest, SmallSlipsAreListed) {
  const std::string width = Poly("width", 0, 4);
  const auto old = Repaired(
      {.lanes = RightLane(
           width + R"(<height sOffset="0" heightInner="1" heightOuter="3"/>)")},
      "heightInner");
  EXPECT_EQ(Centre(*old, -1, 5).z, 2);
  const auto solid = Repaired(
      {.lanes = RightLane(
           width + R"(<roadMark sOffset="0" type="solid"><type><line length="0"
           space="0" tOffset="0" sOffset="0"/></type></roadMark>)")},
      "no dash and no gap");
  EXPECT_EQ(solid->network().lane({0, 0, -1}).marks[0].lines.at(0).gap_m, 0);
  const RoadXml centre = {.lanes = R"(<laneSection s="0"><center>)" +
                                   LaneXml(0) + "</center><right>" +
                                   LaneXml(-1) + "</right></laneSection>"};
  Repaired(centre, "centre lane has type");
  EXPECT_EQ(Centre(*Repaired(centre, "centre lane has a width"), -1, 0).y, 2);
  Repaired(
      {.more = R"(<link><successor elementType="road" elementId="9"/></link>)"},
      R"(successor road "9" does not exist)");
  EXPECT_EQ(Value(Map::Load(Edited("<header/>", "")))->repairs().size(), 1);
  const auto paths = Value(Map::Load(Edited("driving", "sidewalk")));
  EXPECT_EQ(paths->repairs().size(), 1);
  EXPECT_TRUE(paths->spawn_points().empty());
}

TEST(RefusalTest, NamesLineRoadLaneFieldAndValue) {
  for (const std::string value : {"3,5", "nan", "inf", "1e999", "", "4 m"}) {
    EXPECT_TRUE(Fails(
        Map::Load(Edited(R"(a="4")", "a=\"" + value + "\"")).status(), kInvalid,
        R"(line 5, road "1", section 0, lane -1: width.a is ")" + value));
  }
  EXPECT_TRUE(Fails(Map::Load(Edited(R"(hdg="0")", "")).status(), kInvalid,
                    "geometry.hdg is missing"));
  EXPECT_TRUE(Fails(Map::Load(Edited(R"( d="0")", R"( d="1e300")")).status(),
                    kInvalid, "1e+300"));
}

TEST(RefusalTest, DuplicateIdsAndEmptyFiles) {
  const std::string road = RoadXml().Text();
  const std::pair<std::string, std::string> cases[] = {
      {MapXml(road + road), R"(road.id is "1")"},
      {MapXml(road + R"(<junction id="1"/><junction id="1"/>)"),
       R"(junction.id is "1")"},
      {Edited(R"(lane id="1")", R"(lane id="-1")"), R"(lane.id is "-1")"},
      {MapXml(""), "no roads"},
      {"<html/>", "root element"},
      {MapXml(road, R"(<header revMajor="x"/>)"), R"(header.revMajor is "x")"},
      {"", "not well-formed"},
      {MapXml(road).substr(0, MapXml(road).find("<line")), "line 3"}};
  for (const auto& [text, message] : cases) {
    EXPECT_TRUE(Fails(Map::Load(text).status(), kInvalid, message));
  }
}

TEST(ReaderTest, EncodingsChangeNeitherTextNorLineNumbers) {
  const auto encodings = [](const std::string& latin1) {
    std::string utf16 = "\xff\xfe";
    for (const char c : latin1) utf16 += {c, '\0'};
    return std::vector{
        R"(<?xml version="1.0" encoding="ISO-8859-1"?>)" + latin1, utf16,
        "\xef\xbb\xbf" +
            absl::StrReplaceAll(latin1, {{"\xdf", "ß"}, {"\n", "\r\n"}})};
  };
  const std::string good =
      MapXml(RoadXml{.id = std::string(99, '\xdf')}.Text());
  for (const std::string& text : encodings(good)) {
    EXPECT_EQ(Value(Map::Load(text))->roads()[0].id.substr(0, 2), "ß");
  }
  for (const std::string& text :
       encodings(absl::StrReplaceAll(good, {{"a=\"4", "a=\"x"}}))) {
    EXPECT_TRUE(Fails(Map::Load(text).status(), kInvalid, "line 5,"));
  }
}

std::string SignalXml(const std::string& attributes,
                      const std::string& content = "") {
  return "<signal " + attributes + ">" + content + "</signal>";
}

TEST(SignalTest, AStandardSignalFacesAgainstItsOrientation) {
  const auto map = Repaired(
      {.more =
           "<signals>" +
           SignalXml(
               R"(id="a" s="90" t="-6" zOffset="2" type="274" value="50" orientation="+")") +
           SignalXml(
               R"(id="a" s="10" t="6" zOffset="3" type="1000002" orientation="-"
                            hOffset="1.5707963267948966")") +
           "</signals>"},
      R"(signal id "a" is repeated)");
  const Signal& sign = map->signals().at(0);
  EXPECT_EQ(std::tuple(sign.kind, sign.speed_limit),
            std::tuple(SignalKind::kSpeedLimit, 50));
  EXPECT_TRUE(Near(sign.position_m, {90, 6, 2}));
  EXPECT_NEAR(std::abs(sign.facing_yaw_deg), 180, 1e-9);
  EXPECT_EQ(sign.mount_height_m, 2);
  ASSERT_EQ(sign.lanes.size(), 1);
  EXPECT_EQ(sign.lanes[0].lane.lane, -1);
  const Signal& head = map->signals().at(1);
  EXPECT_EQ(std::tuple(head.handle, head.kind),
            std::tuple("a#2", SignalKind::kPedestrianLight));
  EXPECT_NEAR(head.facing_yaw_deg, -90, 1e-9);
}

TEST(SignalTest, ACarlaLightFacesTheLanesThatReferToIt) {
  const RoadXml road = {
      .more =
          "<signals>" +
          SignalXml(
              R"(id="7" s="50" t="9" zOffset="-0.45" type="1000001" orientation="+")",
              R"(<validity fromLane="0" toLane="0"/>)") +
          R"(<signalReference id="7" s="60" t="0" orientation="+"/></signals>)"};
  const auto map = Value(Map::Load(
      MapXml(road.Text() +
                 R"(<controller id="c"><control signalId="7"/></controller>)",
             R"(<header vendor="VectorZero"/>)")));
  const Signal& light = map->signals().at(0);
  ASSERT_EQ(light.lanes.size(), 1);
  EXPECT_EQ(light.lanes[0].lane.lane, 1);
  EXPECT_NEAR(light.facing_yaw_deg, 0, 1e-9);
  EXPECT_TRUE(Near(light.foot_m, {50.25, -9, 0}));
  EXPECT_FALSE(light.mount_height_m);
  EXPECT_EQ(map->controllers().at(0).signals, std::vector{0});
}

TEST(SignalTest, ASignOnALaneMovesRightInFifthsOfItsWidth) {
  const std::string place = R"(s="50" t="-2.5" zOffset="0" orientation="+" )";
  const auto map = Load(RoadXml{
      .more = "<signals>" + SignalXml(place + R"(id="1" type="206")") +
              SignalXml(place + R"(id="2" type="206" name="STATIC")") +
              SignalXml(place + R"(id="3" type="294")") + "</signals>"});
  // From 0.5 m off the centre to 2.9 m, which is over 0.7 widths.
  EXPECT_TRUE(Near(map->signals()[0].position_m, {50, 4.9, 0}));
  EXPECT_TRUE(Near(map->signals()[1].position_m, {50, 2.5, 0}));
  EXPECT_TRUE(Near(map->signals()[2].position_m, {50, 2.5, 0}));
}

TEST(SignalTest, TheFirstSpawnPointApproachesALight) {
  const auto map = Load(RoadXml{
      .more =
          "<signals>" +
          SignalXml(
              R"(id="1" s="30" t="6" zOffset="3" type="1000001" orientation="-")") +
          "</signals>"});
  EXPECT_TRUE(Near(map->spawn_points().at(0).location_m, {62.5, -2, 0}));
}

TEST(ObjectTest, RepeatsAndOutlinesAreInTheWorldFrame) {
  const auto map =
      Load(RoadXml{.elevation = Poly("elevation", 0, 3), .more = R"(<objects>
      <object id="t" type="tree" s="0" t="0"><repeat s="10" length="500" distance="40"
        tStart="8" tEnd="8" heightStart="4" heightEnd="54"/></object>
      <object id="c" type="crosswalk" s="20" t="1" hdg="1.5707963267948966"><outline>
        <cornerLocal u="4" v="1" z="0"/><cornerRoad s="22" t="-4" dz="1"/>
        <cornerLocal u="0" v="3" z="0"/><cornerLocal u="4" v="1" z="0"/></outline></object>
      <object id="r" type="barrier" s="0" t="-5" height="1"><repeat s="0" length="9"
        distance="0"/></object>
      <tunnel id="u" s="60" length="70" type="standard"/></objects>)"});
  const std::vector<Object>& objects = map->objects();
  ASSERT_EQ(objects.size(), 5);
  EXPECT_TRUE(Near(objects[2].transform.location_m, {90, -8, 3}));
  EXPECT_NEAR(objects[2].height_m, 12, 1e-9);
  const std::vector<Corner>& corners = objects[3].outlines.at(0).corners;
  ASSERT_EQ(corners.size(), 3);
  EXPECT_TRUE(Near(corners[0].position_m, {19, -5, 3}));
  EXPECT_TRUE(Near(corners[1].position_m, {22, 4, 4}));
  EXPECT_TRUE(Near(objects[4].path.back().position_m, {9, 5, 3}));
  EXPECT_EQ(map->roads()[0].tunnels.at(0).end_s_m, 100);
}

}  // namespace
}  // namespace roadlens::map
