#include "client/cpp/traffic/traffic.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

#include "tests/bench/scene/drive.h"
#include "tests/bench/scene/map_lanes.h"

namespace roadlens::traffic {
namespace {

constexpr double kStepS = 0.1;

struct Moment {
  std::vector<RoadUser> users;
  std::vector<LightColor> colors;
};

std::vector<Moment> Record(const map::Map& map, const TrafficOptions& options,
                           double duration_s) {
  bench::MapLanes lanes(map);
  Traffic traffic = Traffic::Create(lanes.Network(), lanes, options).value();
  std::vector<Moment> moments;
  while (moments.size() * kStepS < duration_s) {
    EXPECT_TRUE(traffic.Step(kStepS).ok());
    moments.push_back({traffic.Users(), traffic.LightColors()});
  }
  return moments;
}

Vec2 Forward(const RoadUser& user) {
  return {std::cos(DegToRad(user.yaw_deg)), std::sin(DegToRad(user.yaw_deg))};
}

// By separating axes.
bool Overlap(const RoadUser& a, const RoadUser& b) {
  const Vec3 offset_m = a.position_m - b.position_m;
  if (glm::length(offset_m) > 15 || std::abs(offset_m.z) > 3) return false;
  const auto side = [](const Vec2& v) { return Vec2(-v.y, v.x); };
  for (const Vec2& axis :
       {Forward(a), side(Forward(a)), Forward(b), side(Forward(b))}) {
    double reach_m = 0;
    for (const RoadUser& user : {a, b}) {
      reach_m +=
          user.extent_m.x * std::abs(glm::dot(axis, Forward(user))) +
          user.extent_m.y * std::abs(glm::dot(axis, side(Forward(user))));
    }
    if (std::abs(glm::dot(axis, Vec2(offset_m))) > reach_m) return false;
  }
  return true;
}

class TownTrafficTest : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Towns, TownTrafficTest,
                         testing::Values("Demo", "Town01", "Town03", "Town04",
                                         "Town10HD"),
                         [](const auto& info) { return info.param; });

TEST_P(TownTrafficTest, VehiclesKeepMovingAndNeverTouch) {
  const auto map = bench::LoadTown(GetParam());
  if (!map) GTEST_SKIP() << bench::kSharedTowns << " is absent";
  const std::vector<Moment> moments =
      Record(*map, {.seed = 2, .vehicles = 50, .walkers = 0}, 200);
  ASSERT_EQ(moments[0].users.size(), 50U);
  std::vector<double> travelled_m(50);
  for (size_t tick = 1; tick < moments.size(); ++tick) {
    const std::vector<RoadUser>& users = moments[tick].users;
    for (size_t i = 0; i < users.size(); ++i) {
      const double moved_m = glm::distance(
          users[i].position_m, moments[tick - 1].users[i].position_m);
      ASSERT_TRUE(users[i].teleported || moved_m < 14 * kStepS);
      if (!users[i].teleported) travelled_m[i] += moved_m;
      for (size_t j = 0; j < i; ++j) {
        ASSERT_FALSE(Overlap(users[i], users[j]))
            << users[i].blueprint << " " << i << " and " << users[j].blueprint
            << " " << j << " at tick " << tick;
      }
    }
  }
  EXPECT_GT(*std::ranges::min_element(travelled_m), 150);
}

TEST(TrafficTest, NobodyPassesALightThatHasBeenRedForASecond) {
  const auto map = bench::LoadTown("Demo");
  const std::vector<Light> lights = bench::MapLanes(*map).Network().lights;
  const std::vector<Moment> moments = Record(*map, {.walkers = 0}, 120);
  int passes = 0;
  for (size_t light = 0; light < lights.size(); ++light) {
    const map::GovernedLane& stop =
        map->signals()[std::stoi(lights[light].id)].lanes.at(0);
    const Pose to_line = Inverse(
        ToPose(map->WaypointAt({stop.lane, stop.s_m}).value().transform));
    const auto nose_m = [&](const RoadUser& user) {
      return to_line *
             (user.position_m + Vec3(Forward(user) * user.extent_m.x, 0));
    };
    for (size_t tick = 10; tick < moments.size(); ++tick) {
      for (size_t i = 0; i < moments[tick].users.size(); ++i) {
        const Vec3 now_m = nose_m(moments[tick].users[i]);
        if (now_m.x < 0 || std::abs(now_m.y) > 1 ||
            nose_m(moments[tick - 1].users[i]).x >= 0)
          continue;
        ++passes;
        EXPECT_FALSE(moments[tick].colors[light] == LightColor::kRed &&
                     moments[tick - 10].colors[light] == LightColor::kRed)
            << tick;
      }
    }
  }
  EXPECT_GT(passes, 40);
}

TEST(TrafficTest, AJunctionsControllersTakeTurns) {
  const Light lights[] = {{"a", "1", "j"}, {"b", "1", "j"}, {"c", "2", "j"}};
  const LightPlan plan(lights);
  std::set<LightColor> seen;
  for (int time_s = 0; time_s < 100; ++time_s) {
    EXPECT_EQ(plan.Color(0, time_s), plan.Color(1, time_s));
    EXPECT_TRUE(plan.Color(0, time_s) == LightColor::kRed ||
                plan.Color(2, time_s) == LightColor::kRed);
    seen.insert(plan.Color(2, time_s));
  }
  EXPECT_EQ(seen.size(), 3U);
}

TEST(TrafficTest, LampsShowBrakingAndTurns) {
  const std::vector<Moment> moments =
      Record(*bench::LoadTown("Demo"), {.walkers = 0}, 60);
  std::map<uint32_t, int> checked;
  for (size_t tick = 2; tick < moments.size(); ++tick) {
    for (size_t i = 0; i < moments[tick].users.size(); ++i) {
      const auto at = [&](int ago) { return moments[tick - ago].users[i]; };
      const double slowing_mps2 =
          (glm::distance(at(2).position_m, at(1).position_m) -
           glm::distance(at(1).position_m, at(0).position_m)) /
          (kStepS * kStepS);
      const double turn_deg =
          std::remainder(at(0).yaw_deg - at(1).yaw_deg, 360);
      const double moved_m = glm::distance(at(1).position_m, at(0).position_m);
      // Only the junctions of the demo town turn by over 3.5 degrees a metre.
      const bool turning = moved_m > 0.1 && std::abs(turn_deg) > 3.5 * moved_m;
      const uint32_t lamps = at(0).light_state;
      if (turning && (lamps & (kLeftBlinker | kRightBlinker)) != 0) {
        const uint32_t blinker = turn_deg > 0 ? kRightBlinker : kLeftBlinker;
        ASSERT_EQ(lamps & (kLeftBlinker | kRightBlinker), blinker);
        ++checked[blinker];
      }
      if (std::abs(slowing_mps2) > 1.5 && turn_deg == 0) {
        ASSERT_EQ((lamps & kBrake) != 0, slowing_mps2 > 0);
        ++checked[lamps & kBrake];
      }
    }
  }
  EXPECT_EQ(checked.size(), 4U);
}

TEST(TrafficTest, WalkersStayOnSidewalksAndTheSeedDecidesEverything) {
  const auto map = bench::LoadTown("Demo");
  const auto last = [&](uint64_t seed) {
    return Record(*map, {.seed = seed}, 40).back().users;
  };
  const std::vector<RoadUser> users = last(5);
  EXPECT_EQ(std::ranges::count(users, true, &RoadUser::walker), 40);
  for (const RoadUser& user : users) {
    const map::CertifiedOptions inside{
        .lane_types = user.walker ? map::kLaneSidewalk : map::kLaneDriving,
        .mode = map::QueryMode::kNearestIfInside};
    EXPECT_TRUE(map->CertifiedWaypoint(user.position_m, inside).match)
        << user.id;
  }
  EXPECT_TRUE(std::ranges::equal(users, last(5), {}, &RoadUser::position_m,
                                 &RoadUser::position_m));
  EXPECT_FALSE(std::ranges::equal(users, last(6), {}, &RoadUser::position_m,
                                  &RoadUser::position_m));
}

}  // namespace
}  // namespace roadlens::traffic
