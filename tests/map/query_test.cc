#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/str_format.h"
#include "core/parallel.h"
#include "core/random.h"
#include "tests/map/load.h"

namespace roadlens::map {
namespace {

constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;
constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

LaneRef LaneOf(const LaneMatch& match) { return match.waypoint.position.lane; }

// Every lane of a result, in order.
std::vector<LaneRef> Lanes(const CertifiedResult& result) {
  EXPECT_TRUE(result.status.ok()) << result.status;
  std::vector<LaneRef> lanes;
  if (result.match) lanes.push_back(LaneOf(*result.match));
  for (const LaneMatch& other : result.others) lanes.push_back(LaneOf(other));
  return lanes;
}

std::string LinkedLane(int id, int next) {
  return LaneXml(
      id, absl::StrFormat(
              R"(<link><predecessor id="%d"/><successor id="%d"/></link>)",
              next, next) +
              Poly("width", 0, 4));
}

std::string Successor(const std::string& type, const std::string& id) {
  return absl::StrFormat(
      R"(<link><successor elementType="%s" elementId="%s" contactPoint="start"/></link>)",
      type, id);
}

// Road 1 runs into junction 1, where 10 goes straight on and 11 turns left
// round (100, -10); 12 crosses both from the side. 10 leads on to road 2.
std::string Crossroads() {
  const std::string inside = R"(junction="1")";
  const std::string lane = SectionXml("", LinkedLane(-1, -1));
  return RoadXml{
             .more =
                 Successor("junction", "1") +
                 R"(<signals><signal id="1" s="90" t="-2" zOffset="0"/></signals>)"}
             .Text() +
         RoadXml{"10", 20, inside, GeometryXml("<line/>", 20, 0, 100),
                 "",   "", lane,   Successor("road", "2")}
             .Text() +
         RoadXml{"11",   20,
                 inside, GeometryXml(R"(<arc curvature="0.1"/>)", 20, 0, 100),
                 "",     "",
                 lane}
             .Text() +
         RoadXml{
             "12", 20, inside, GeometryXml("<line/>", 20, 0, 105, -10, kPi / 2),
             "",   "", lane}
             .Text() +
         RoadXml{.id = "2", .plan = GeometryXml("<line/>", 100, 0, 120)}
             .Text() +
         R"(<junction id="1">
           <connection id="0" incomingRoad="1" connectingRoad="10" contactPoint="start">
             <laneLink from="-1" to="-1"/></connection>
           <connection id="1" incomingRoad="1" connectingRoad="11" contactPoint="start">
             <laneLink from="-1" to="-1"/></connection></junction>)";
}

TEST(CertifiedTest, GivesPoseWidthAndOffsetInTheDirectionOfTravel) {
  const auto map = Load(RoadXml{.elevation = Poly("elevation", 0, 0, 1)});
  const LaneMatch match = *map->CertifiedWaypoint({30, -2.5, 30}).match;
  EXPECT_EQ(LaneOf(match), (LaneRef{0, 0, 1}));
  EXPECT_TRUE(Near(match.waypoint.transform.location_m, {30, -2, 30}));
  EXPECT_NEAR(match.waypoint.transform.yaw_deg, 180, 1e-9);
  EXPECT_NEAR(match.waypoint.transform.pitch_deg, -45, 1e-9);
  EXPECT_EQ(match.waypoint.lane_width_m, 4);
  EXPECT_NEAR(match.lateral_offset_m, 0.5, 1e-9);
  EXPECT_FALSE(
      map->CertifiedWaypoint({0, 0, 0}, {.lane_types = kLaneSidewalk}).match);
}

TEST(CertifiedTest, TheFirstOfTiedLanesWinsUnlessAHeadingIsGiven) {
  const auto map = Load(RoadXml());
  const LaneRef right = {0, 0, -1};
  const LaneRef left = {0, 0, 1};
  EXPECT_EQ(Lanes(map->CertifiedWaypoint({50, 0, 0})),
            (std::vector{right, left}));
  EXPECT_EQ(Lanes(map->CertifiedWaypoint({50, 0, 0}, {}, -170)),
            (std::vector{left, right}));
  EXPECT_EQ(Lanes(map->CertifiedWaypoint({50, 1e-6, 0}, {}, -170)),
            std::vector{right});
}

TEST(CertifiedTest, AWideLaneContainsAPointThatIsNearerToItsNeighbour) {
  const auto map = Load(
      RoadXml{.lanes = SectionXml("", LaneXml(-1, Poly("width", 0, 6)) +
                                          LaneXml(-2, Poly("width", 0, 1)))});
  const Vec3 point_m(50, 5.8, 0);
  EXPECT_EQ(LaneOf(*map->CertifiedWaypoint(point_m).match).lane, -2);
  EXPECT_TRUE(Lanes(map->CertifiedWaypoint(
                        point_m, {.mode = QueryMode::kNearestIfInside}))
                  .empty());
  const CertifiedOptions containing = {.mode = QueryMode::kContaining};
  EXPECT_EQ(Lanes(map->CertifiedWaypoint(point_m, containing)),
            (std::vector<LaneRef>{{0, 0, -1}}));
  EXPECT_TRUE(map->CertifiedWaypoint({100, 3, 0}, containing).match);
  EXPECT_TRUE(
      Lanes(map->CertifiedWaypoint({100.01, 3, 0}, containing)).empty());
  EXPECT_TRUE(
      Lanes(map->CertifiedWaypoint({50, 6 - 1e-6, 0}, containing)).empty());
}

TEST(CertifiedTest, StackedLanesAreListedNearestFirst) {
  const auto map =
      Load(RoadXml().Text() +
           RoadXml{.id = "2", .elevation = Poly("elevation", 0, 6)}.Text());
  const CertifiedResult result =
      map->CertifiedWaypoint({50, 2, 5}, {.mode = QueryMode::kContaining});
  EXPECT_EQ(Lanes(result), (std::vector<LaneRef>{{1, 0, -1}, {0, 0, -1}}));
  EXPECT_NEAR(result.others.at(0).distance_lower_m, 5, 1e-6);
}

TEST(CertifiedTest, APointAboveAJointOnASlopeIsInside) {
  const auto map =
      Load(RoadXml{.elevation = Poly("elevation", 0, 0, 0.1),
                   .lanes = SectionXml("", LinkedLane(-1, -1)) +
                            SectionXml("", LinkedLane(-1, -1), 50)});
  EXPECT_EQ(Lanes(map->CertifiedWaypoint(
                {49.9, 2, 7}, {.mode = QueryMode::kNearestIfInside})),
            (std::vector<LaneRef>{{0, 1, -1}}));
}

TEST(CertifiedTest, AWinnerWithoutADirectionIsAnError) {
  // Lane 1's centre stays at the centre of the arc.
  const auto map = Load(RoadXml{
      .length = 3, .plan = GeometryXml(R"(<arc curvature="0.5"/>)", 3)});
  const CertifiedResult result = map->CertifiedWaypoint({0, -2, 0});
  EXPECT_TRUE(
      Fails(result.status, absl::StatusCode::kFailedPrecondition, "lane 1"));
  EXPECT_FALSE(result.match);
}

TEST(CertifiedTest, ABadPointSparesTheRestOfItsBatch) {
  const auto map = Load(RoadXml());
  const Vec3 points_m[] = {{NAN, 0, 0}, {1, 2, 0}, {9e8, 0, 0}};
  const auto results = Value(map->CertifiedWaypoints(points_m));
  EXPECT_TRUE(Fails(results[0].status, kInvalid, "nan"));
  EXPECT_TRUE(results[1].match);
  EXPECT_TRUE(
      Fails(results[2].status, absl::StatusCode::kOutOfRange, "tolerance_m"));
  EXPECT_TRUE(
      Fails(map->CertifiedWaypoints(points_m, {.tolerance_m = 0}).status(),
            kInvalid, "tolerance_m"));
  const double one_yaw[] = {0};
  EXPECT_TRUE(Fails(map->CertifiedWaypoints(points_m, {}, one_yaw).status(),
                    kInvalid, "yaws"));
}

TEST(CertifiedTest, ABatchIsIndependentOfThreadCount) {
  const auto map = Load(Crossroads());
  std::vector<Vec3> points_m(2000);
  for (size_t i = 0; i < points_m.size(); ++i)
    points_m[i] = {95 + i % 45, 20 - 0.02 * i, 0};
  std::vector<CertifiedResult> results;
  WithThreads(7, [&] { results = Value(map->CertifiedWaypoints(points_m)); });
  for (size_t i = 0; i < points_m.size(); ++i) {
    const CertifiedResult alone = map->CertifiedWaypoint(points_m[i]);
    ASSERT_EQ(results[i].match->waypoint.position,
              alone.match->waypoint.position);
    ASSERT_EQ(results[i].work, alone.work);
  }
}

TEST(BudgetTest, EachBuildLimitRefusesOneLessThanEnoughFreshOrCached) {
  const std::string text = MapXml(Crossroads());
  const auto map = Value(Map::Load(text));
  EXPECT_EQ(Value(Map::Load(text, map->work()))->work(), map->work());
  EXPECT_TRUE(map->CheckBudget(map->work()).ok());
  for (const auto& [counter, name] : BuildWork::kResources) {
    // Every smaller budget, so that every charge is the one refused.
    for (int64_t limit = -1; limit < map->work().*counter; ++limit) {
      BuildWork budget = kDefaultBuildBudget;
      budget.*counter = limit;
      const absl::Status status = Map::Load(text, budget).status();
      ASSERT_TRUE(Fails(status, limit < 0 ? kInvalid : kExhausted, name));
      ASSERT_EQ(map->CheckBudget(budget), status);
    }
  }
}

TEST(BudgetTest, NeitherThreadsNorASufficientBudgetChangeTheMap) {
  const std::string text = ReadFile("tests/map/fuzz_seed.xodr");
  std::shared_ptr<const Map> first;
  std::shared_ptr<const Map> second;
  WithThreads(1, [&] { first = Value(Map::Load(text)); });
  WithThreads(7, [&] { second = Value(Map::Load(text, first->work())); });
  EXPECT_EQ(first->work(), second->work());
  EXPECT_EQ(first->repairs().size(), second->repairs().size());
  EXPECT_EQ(first->spawn_points(), second->spawn_points());
  EXPECT_EQ(first->junctions()[0].box_m.max, second->junctions()[0].box_m.max);
  for (size_t i = 0; i < first->signals().size(); ++i) {
    EXPECT_EQ(first->signals()[i].position_m, second->signals()[i].position_m);
  }
}

TEST(BudgetTest, EachQueryLimitRefusesOneLessThanEnough) {
  const auto map = Load(Crossroads());
  const Vec3 point_m(102, 1.5, 0);
  for (const QueryMode mode : {QueryMode::kNearest, QueryMode::kNearestIfInside,
                               QueryMode::kContaining}) {
    const CertifiedResult full =
        map->CertifiedWaypoint(point_m, {.mode = mode});
    const CertifiedResult exact =
        map->CertifiedWaypoint(point_m, {.mode = mode, .budget = full.work});
    ASSERT_TRUE(exact.match) << exact.status;
    EXPECT_EQ(exact.match->waypoint.position, full.match->waypoint.position);
    EXPECT_EQ(exact.match->distance_lower_m, full.match->distance_lower_m);
    for (const auto& [counter, name] : QueryWork::kResources) {
      ASSERT_GT(full.work.*counter, 0);
      for (int64_t limit = -1; limit < full.work.*counter; ++limit) {
        CertifiedOptions options = {.mode = mode};
        options.budget.*counter = limit;
        const CertifiedResult result = map->CertifiedWaypoint(point_m, options);
        ASSERT_TRUE(
            Fails(result.status, limit < 0 ? kInvalid : kExhausted, name));
        ASSERT_FALSE(result.match);
      }
    }
  }
}

TEST(BudgetTest, ALedgerNeitherOverflowsNorRecovers) {
  QueryLedger ledger(kUnlimitedQuery);
  EXPECT_TRUE(ledger.Charge(&QueryWork::terms, INT64_MAX));
  EXPECT_FALSE(ledger.Charge(&QueryWork::terms, UINT64_MAX));
  EXPECT_FALSE(ledger.Charge(&QueryWork::steps, 0));
  EXPECT_TRUE(Fails(ledger.status(), kExhausted, "max_terms"));
}

TEST(BudgetTest, HiddenWorkIsCharged) {
  // Each outer lane inherits all the breakpoints of the innermost.
  std::string widths;
  std::string lanes;
  for (int i = 0; i < 400; ++i) {
    widths += Poly("width", i * 0.25, 1 + i % 2);
    lanes += LaneXml(-2 - i);
  }
  const RoadXml roads[] = {
      {.lanes = SectionXml("", LaneXml(-1, widths) + lanes)},
      {.plan = GeometryXml(R"(<spiral curvStart="0" curvEnd="1e7"/>)", 100)},
      {.length = 9e7},
      {.length = 9e7,
       .lanes = SectionXml("", LaneXml(-1, Poly("width", 0, 0)))},
      {.more = R"(<objects><object id="1" s="0" t="0"><repeat s="0" length="100"
                  distance="1e-300"/></object></objects>)"}};
  for (const RoadXml& road : roads) {
    BuildWork budget = kDefaultBuildBudget;
    budget.steps = 100'000;
    EXPECT_TRUE(Fails(Map::Load(MapXml(road.Text()), budget).status(),
                      kExhausted, "max_"));
  }
}

std::vector<LanePosition> Stepped(const Map& map, const LanePosition& from,
                                  Step step, double distance_m = 0) {
  std::vector<LanePosition> positions;
  for (const Waypoint& waypoint :
       Value(map.StepWaypoint(from, step, distance_m))) {
    positions.push_back(waypoint.position);
  }
  return positions;
}

using Positions = std::vector<LanePosition>;

TEST(StepTest, TakesEveryBranchInCarlasOrder) {
  const auto map = Load(Crossroads());
  const LanePosition start = {{0, 0, -1}, 90};
  // CARLA visits the connections of a small junction last first.
  EXPECT_EQ(Stepped(*map, start, Step::kNext, 15),
            (Positions{{{2, 0, -1}, 5}, {{1, 0, -1}, 5}}));
  EXPECT_EQ(Stepped(*map, start, Step::kNext, 40),
            (Positions{{{4, 0, -1}, 10}}));
  EXPECT_EQ(Stepped(*map, {{4, 0, -1}, 10}, Step::kPrevious, 40),
            Positions{start});
  EXPECT_EQ(Stepped(*map, start, Step::kPrevious, 91), Positions{});
  EXPECT_EQ(Stepped(*map, start, Step::kLeft), (Positions{{{0, 0, 1}, 90}}));
  EXPECT_EQ(Stepped(*map, start, Step::kRight), Positions{});
}

TEST(StepTest, LeftHandTrafficRunsTheOtherWay) {
  const auto map = Load(RoadXml{.attributes = R"(rule="LHT")"});
  EXPECT_EQ(Stepped(*map, {{0, 0, 1}, 10}, Step::kNext, 5),
            (Positions{{{0, 0, 1}, 15}}));
  EXPECT_EQ(Stepped(*map, {{0, 0, 1}, 10}, Step::kRight),
            (Positions{{{0, 0, -1}, 10}}));
}

TEST(StepTest, ADirectJunctionServesBothDirections) {
  const auto map = Load(
      RoadXml{.more = Successor("junction", "2")}.Text() +
      RoadXml{
          .id = "2",
          .more =
              R"(<link><predecessor elementType="junction" elementId="2"/></link>)"}
          .Text() +
      R"(<junction id="2" type="direct"><connection id="0" incomingRoad="1" linkedRoad="2"
         contactPoint="start"><laneLink from="-1" to="-1"/><laneLink from="1" to="1"/>
         </connection></junction>)");
  EXPECT_EQ(Stepped(*map, {{0, 0, -1}, 90}, Step::kNext, 15),
            (Positions{{{1, 0, -1}, 5}}));
  EXPECT_EQ(Stepped(*map, {{1, 0, 1}, 10}, Step::kNext, 15),
            (Positions{{{0, 0, 1}, 95}}));
}

TEST(StepTest, LanesThatMeetHeadOnAreNotJoined) {
  const RoadXml first = {.lanes = SectionXml("", LinkedLane(-1, 1)),
                         .more = Successor("road", "2")};
  const auto next = [&](const std::string& plan) {
    const auto map =
        Load(first.Text() + RoadXml{.id = "2", .plan = plan}.Text());
    return Stepped(*map, {{0, 0, -1}, 90}, Step::kNext, 15);
  };
  EXPECT_EQ(next(GeometryXml("<line/>", 100, 0, 100)), Positions{});
  // Here only the contact point is wrong.
  EXPECT_EQ(next(GeometryXml("<line/>", 100, 0, 200, 0, kPi)),
            (Positions{{{1, 0, 1}, 95}}));
}

TEST(StepTest, ARingIsFollowedOnlyAsFarAsTheBudgetGoes) {
  const auto map = Load(RoadXml{.lanes = SectionXml("", LinkedLane(-1, -1)),
                                .more = Successor("road", "1")});
  const LanePosition start = {{0, 0, -1}, 0};
  EXPECT_EQ(Stepped(*map, start, Step::kNext, 1025),
            (Positions{{{0, 0, -1}, 25}}));
  EXPECT_TRUE(Fails(map->StepWaypoint(start, Step::kNext, 1e300).status(),
                    kExhausted, "max_steps"));
  EXPECT_TRUE(Fails(map->StepWaypoint(start, Step::kNext, -1).status(),
                    kInvalid, "distance_m is -1"));
  EXPECT_TRUE(
      Fails(map->WaypointAt({{0, 0, -1}, 101}).status(), kInvalid, "s is 101"));
  EXPECT_TRUE(Fails(map->FindLane("1", 0, 3).status(),
                    absl::StatusCode::kNotFound, "lane 3"));
}

TEST(CarlaWaypointTest, CutsAWideningStraightLaneIntoOneChord) {
  // The centre bows from y = 1 out to 2.25 and back.
  const auto map = Load(RoadXml{
      .lanes = SectionXml("", LaneXml(-1, Poly("width", 0, 2, 0.1, -0.001)))});
  const Waypoint waypoint = *map->CarlaWaypoint({10, 20, 0});
  EXPECT_NEAR(waypoint.position.s_m, 10, 1e-6);
  EXPECT_NEAR(waypoint.transform.yaw_deg, RadToDeg(0.04), 1e-6);
  EXPECT_FALSE(map->CarlaWaypoint({10, 20, 0}, kLaneDriving, false));
}

TEST(GroundTest, TakesTheLevelNearestToTheHint) {
  const auto map = Load(
      RoadXml{
          .lanes = SectionXml(
              "", LaneXml(-1) + LaneXml(-2, Poly("width", 0, 2), "sidewalk"))}
          .Text() +
      RoadXml{.id = "2", .elevation = Poly("elevation", 0, 1, 0.1)}.Text());
  EXPECT_EQ(map->GroundAt({50, 2, 2.9})->z_m, 0);
  EXPECT_EQ(map->GroundAt({50, 5, 9})->z_m, 0.1524);
  EXPECT_NEAR(map->GroundAt({50, 9, 0})->distance_m, 3, 1e-9);
  const double slope_deg = RadToDeg(std::atan(0.1));
  const Transform uphill = map->PlaceOnGround({{50, 2, 3.1}});
  EXPECT_TRUE(Near(uphill.location_m, {50, 2, 6}));
  EXPECT_NEAR(uphill.pitch_deg, slope_deg, 1e-6);
  // Facing +y, the right side is the lower one.
  const Transform across =
      map->PlaceOnGround({.location_m = {50, 2, 6}, .yaw_deg = 90});
  EXPECT_NEAR(across.pitch_deg, 0, 1e-6);
  EXPECT_NEAR(across.roll_deg, slope_deg, 1e-6);
}

TEST(GroundTest, ABusLaneWinsOverASidewalkAcrossIt) {
  const auto one_lane = [](const std::string& type) {
    return RoadXml{
        .id = type,
        .lanes = SectionXml("", LaneXml(-1, Poly("width", 0, 4), type))}
        .Text();
  };
  const auto map = Load(one_lane("sidewalk") + one_lane("bus"));
  EXPECT_EQ(map->GroundAt({50, 2, 1})->z_m, 0);
}

// GroundAt asks the tree, and PlaceOnGround a grid where it can.
TEST(GroundTest, PlacingAgreesWithTheGroundEverywhere) {
  const std::string lanes =
      SectionXml(LaneXml(1, Poly("width", 0, 1, 0.04)),
                 LaneXml(-1) + LaneXml(-2, Poly("width", 0, 2), "sidewalk"));
  const std::string roads =
      RoadXml{.id = "bend",
              .plan = GeometryXml(R"(<arc curvature="0.03"/>)", 100),
              .lanes = lanes}
          .Text() +
      RoadXml{.id = "ramp",
              .elevation = Poly("elevation", 0, 0) +
                           Poly("elevation", 30, 0, 0.1) +
                           Poly("elevation", 70, 4),
              .lanes = lanes}
          .Text() +
      RoadXml{.id = "bridge",
              .plan = GeometryXml("<line/>", 100, 0, 20, -20, 1),
              .elevation = Poly("elevation", 0, 6)}
          .Text() +
      RoadXml{.id = "banked",
              .plan = GeometryXml("<line/>", 100, 0, 0, 45),
              .lateral = Poly("superelevation", 0, 0.1)}
          .Text();
  std::string heap;  // Too many for one cell.
  for (int i = 0; i < 70; ++i) {
    heap += RoadXml{.id = std::to_string(i),
                    .length = 9,
                    .plan = GeometryXml("<line/>", 9, 0, 80, 20),
                    .elevation = Poly("elevation", 0, i)}
                .Text();
  }
  const auto map = Load(roads + heap);
  Random random(1);
  for (int i = 0; i < 50'000; ++i) {
    const Vec3 point_m{random.Uniform(-10, 110), random.Uniform(-75, 30),
                       random.Uniform(-1, 8)};
    const Ground ground = map->GroundAt(point_m).value();
    const Pose placed = ToPose(map->PlaceOnGround({point_m}));
    ASSERT_TRUE(Near(placed.position_m, {Vec2(point_m), ground.z_m}));
    ASSERT_TRUE(Near(placed.rotation[2], ground.normal, 1e-6));
  }
}

TEST(GroundTest, AGapAtAJointDoesNotDropThroughABridge) {
  const auto map = Load(
      RoadXml{.id = "low", .length = 200}.Text() +
      RoadXml{.id = "a", .elevation = Poly("elevation", 0, 0, 0.08)}.Text() +
      RoadXml{.id = "b",
              .plan = GeometryXml("<line/>", 100, 0, 100.06),
              .elevation = Poly("elevation", 0, 8, 0.08)}
          .Text());
  const Transform placed = map->PlaceOnGround({{100.03, 2, 8}});
  EXPECT_NEAR(placed.location_m.z, 8, 1e-9);
  EXPECT_NEAR(placed.pitch_deg, RadToDeg(std::atan(0.08)), 1e-6);
}

TEST(StepTest, LinksPassOverAReplacedSection) {
  const auto linked = [](double s_m) {
    return SectionXml(LinkedLane(1, 1), LinkedLane(-1, -1), s_m);
  };
  const auto map =
      Load(RoadXml{.lanes = linked(0) + SectionXml("", "", 50) + linked(50)});
  EXPECT_EQ(Stepped(*map, {{0, 0, -1}, 45}, Step::kNext, 10),
            (Positions{{{0, 2, -1}, 55}}));
  EXPECT_EQ(Stepped(*map, {{0, 2, 1}, 55}, Step::kNext, 10),
            (Positions{{{0, 0, 1}, 45}}));
}

TEST(StepTest, LanesWhoseIdsSkipANumberAreNeighbours) {
  const auto map =
      Load(RoadXml{.lanes = SectionXml("", LaneXml(-1) + LaneXml(-3))});
  EXPECT_EQ(Stepped(*map, {{0, 0, -1}, 5}, Step::kRight),
            (Positions{{{0, 0, -3}, 5}}));
  EXPECT_EQ(map->repairs().size(), 1);
}

TEST(JunctionTest, EnclosesItsLanesAndListsThoseThatCross) {
  const Junction junction = Load(Crossroads())->junctions().at(0);
  EXPECT_EQ(junction.crossings,
            (std::vector<std::pair<int, int>>{{1, 3}, {2, 3}}));
  EXPECT_TRUE(Near(junction.box_m.min, {100, -10 + 12 * std::cos(2), 0}, 0.05));
  EXPECT_TRUE(Near(junction.box_m.max, {120, 10, 0}, 0.05));
}

}  // namespace
}  // namespace roadlens::map
