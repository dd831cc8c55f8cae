// Tests on published maps, which are not part of the project.

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "absl/strings/str_split.h"
#include "core/random.h"
#include "map/ceiling.h"
#include "tests/map/load.h"

namespace roadlens::map {
namespace {

constexpr char kData[] = "../shared/data";

class SharedMapsTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kData)) GTEST_SKIP() << kData << " is absent";
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(kData)) {
      if (file.path().extension() != ".xodr") continue;
      maps_[file.path().stem()] = Value(Map::Load(ReadFile(file.path())));
    }
    ASSERT_FALSE(maps_.empty());
  }

  std::map<std::string, std::shared_ptr<const Map>> maps_;
};

TEST_F(SharedMapsTest, NoGroundIsAboveTheCeilingAndMostIsJustBelowIt) {
  Random random(1);
  int points = 0, close = 0;
  for (const auto& [name, map] : maps_) {
    const Ceiling ceiling;
    for (const Transform& spawn : map->spawn_points()) {
      const Vec3 point_m = spawn.location_m + Vec3(random.Uniform(-8, 8),
                                                   random.Uniform(-8, 8), 0);
      const Ground ground = map->GroundAt(point_m).value();
      if (ground.distance_m > 0) continue;
      const double gap_m = ceiling.HeightM(*map, point_m) - ground.z_m;
      ASSERT_GE(gap_m, 0) << name << " at " << point_m.x << ", " << point_m.y;
      ++points;
      close += gap_m < 0.25;
    }
  }
  EXPECT_GT(close, 0.7 * points);
}

TEST_F(SharedMapsTest, LaneCentresAreReproducedToATenthOfAMillimetre) {
  int count = 0;
  double worst_m = 0;
  for (const auto& [name, map] : maps_) {
    const std::string table =
        ReadFile(std::string(kData) + "/lane-centres/" + name + ".csv");
    for (const absl::string_view row :
         absl::StrSplit(table, '\n', absl::SkipWhitespace())) {
      const std::vector<std::string> cells = absl::StrSplit(row, ',');
      if (cells[0] == "road_id") continue;
      SCOPED_TRACE(name + ": " + std::string(row));
      const LaneRef lane = Value(
          map->FindLane(cells[0], std::stoi(cells[1]), std::stoi(cells[2])));
      const double s_m = std::stod(cells[4]);
      const Vec3 point_m(std::stod(cells[5]), -std::stod(cells[6]),
                         std::stod(cells[7]));
      const Waypoint waypoint = Value(map->WaypointAt({lane, s_m}));
      ASSERT_TRUE(Near(waypoint.transform.location_m, point_m, 1e-4));
      ASSERT_NEAR(waypoint.lane_width_m, std::stod(cells[8]), 1e-4);
      const CertifiedResult result =
          map->CertifiedWaypoint(point_m, {.lane_types = waypoint.lane_type});
      ASSERT_TRUE(result.match) << result.status;
      ASSERT_LE(result.match->distance_upper_m, 1e-4);
      // Lanes may overlap only in a junction.
      if (waypoint.junction < 0) {
        ASSERT_EQ(result.match->waypoint.position.lane, lane);
        ASSERT_NEAR(result.match->waypoint.position.s_m, s_m, 1e-4);
      }
      worst_m =
          std::max({worst_m, result.match->distance_upper_m,
                    glm::distance(waypoint.transform.location_m, point_m)});
      ++count;
    }
  }
  EXPECT_GT(count, 2000);
  std::cout << count << " points, the worst off by " << worst_m << " m\n";
}

// Somewhere on the centre of a lane of `road`, if the lane drawn has a width.
std::optional<Waypoint> AnyCentre(const Map& map, int road, Random& random) {
  const std::vector<Section>& sections = map.roads()[road].sections;
  const int index = random.Below(static_cast<int>(sections.size()));
  const Section& section = sections[index];
  const Lane& lane =
      section.lanes[random.Below(static_cast<int>(section.lanes.size()))];
  const double part = std::clamp(random.Uniform(-0.05, 1.05), 0.0, 1.0);
  const double s_m = std::lerp(section.s_m, section.end_s_m, part);
  if (lane.width_m.At(s_m) < 1e-6) return std::nullopt;
  return Value(map.WaypointAt({{road, index, lane.id}, s_m}));
}

TEST_F(SharedMapsTest, AMillionRandomPointsAreNeverRefused) {
  Random random(3);
  const size_t batch = 1 + 1'000'000 / (4 * maps_.size());
  for (const auto& [name, map] : maps_) {
    for (const CertifiedOptions& options :
         {CertifiedOptions{}, CertifiedOptions{kEveryLane},
          CertifiedOptions{kAnyLane, QueryMode::kNearestIfInside},
          CertifiedOptions{kEveryLane, QueryMode::kContaining}}) {
      // Half are near lanes, and half anywhere within 50 m of the map's box.
      std::vector<Vec3> points_m(batch);
      for (Vec3& point_m : points_m) {
        Box box_m = {map->bounds_m().min - 50.0, map->bounds_m().max + 50.0};
        const int road = random.Below(static_cast<int>(map->roads().size()));
        if (const auto centre = AnyCentre(*map, road, random);
            centre && random.Chance(0.6)) {
          box_m = {};
          box_m.Add(centre->transform.location_m, random.Uniform(0, 4));
        }
        for (int i = 0; i < 3; ++i)
          point_m[i] = random.Uniform(box_m.min[i], box_m.max[i]);
      }
      for (const CertifiedResult& result :
           Value(map->CertifiedWaypoints(points_m, options))) {
        ASSERT_TRUE(result.status.ok()) << name << ": " << result.status;
        if (!result.match) continue;
        ASSERT_LE(
            result.match->distance_upper_m - result.match->distance_lower_m,
            1e-6);
      }
    }
  }
}

TEST_F(SharedMapsTest, JunctionBoxesAreLooseByUnderFiveCentimetres) {
  Random random(4);
  for (const auto& [name, map] : maps_) {
    for (const Junction& junction : map->junctions()) {
      Box seen_m;
      for (const int road : junction.roads) {
        for (int i = 0; i < 2000; ++i) {
          if (const auto centre = AnyCentre(*map, road, random)) {
            seen_m.Add(centre->transform.location_m);
          }
        }
      }
      ASSERT_EQ(seen_m.empty(), junction.box_m.empty());
      for (int axis = 0; axis < 3 && !seen_m.empty(); ++axis) {
        for (const double loose_m :
             {seen_m.min[axis] - junction.box_m.min[axis],
              junction.box_m.max[axis] - seen_m.max[axis]}) {
          EXPECT_TRUE(loose_m >= 0 && loose_m < 0.05)
              << name << ", junction " << junction.id << ": " << loose_m;
        }
      }
    }
  }
}

TEST_F(SharedMapsTest, SpawnPointsStandOnDrivingLanes) {
  for (const auto& [name, map] : maps_) {
    EXPECT_FALSE(map->spawn_points().empty()) << name;
    for (const Transform& spawn : map->spawn_points()) {
      const Transform placed = map->PlaceOnGround(spawn);
      ASSERT_TRUE(Near(placed.location_m, spawn.location_m, 0.01)) << name;
      ASSERT_TRUE(map->CertifiedWaypoint(spawn.location_m,
                                         {.mode = QueryMode::kNearestIfInside})
                      .match);
    }
  }
}

}  // namespace
}  // namespace roadlens::map
