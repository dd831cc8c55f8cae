// Holds the certified bounds against tests/map/oracle.h.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "core/random.h"
#include "map/lane_index.h"
#include "map/reader.h"
#include "tests/map/load.h"
#include "tests/map/oracle.h"

namespace roadlens::map {
namespace {

// Covers the oracle's own error.
constexpr double kOracleM = 2e-12;

// Checks `property` on generators with random seeds.
void ForSeeds(const std::function<void(Random&)>& property) {
  EXPECT_TRUE(rc::check([&] {
    Random random(*rc::gen::noShrink(
        rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
    property(random);
    RC_ASSERT(!testing::Test::HasFailure());
  }));
}

// Stays within `size` of `a` for 100 m.
Terms Wander(Random& random, double a, double size) {
  const auto term = [&](double scale) {
    return random.Uniform(-size, size) / 3 / scale;
  };
  return {a, term(1e2), term(1e4), term(1e6)};
}

OracleCurve AnyCurve(Random& random) {
  const double length = random.Uniform(5, 33);
  const double bend = random.Uniform(-0.15, 0.15);
  const auto term = [&](double size) {
    return length * random.Uniform(-size, size);
  };
  OracleCurve curve = {length};
  switch (random.Below(4)) {
    case 0:
      curve = {length, bend, bend};
      break;
    case 1:
      curve = {length, bend, random.Uniform(-0.15, 0.15)};
      break;
    case 2:
      curve.u = {0, length, term(0.2), term(0.1)};
      curve.v = {0, term(0.1), term(0.8), term(0.4)};
      break;
    default:
      break;
  }
  curve.jump = random.Chance(0.3) ? 0.06 : 0;
  return curve;
}

OracleSpec AnyRoad(Random& random, double x = 0, double y = 0) {
  return {x + random.Uniform(-10, 10),
          y + random.Uniform(-10, 10),
          random.Uniform(-3, 3),
          {AnyCurve(random), AnyCurve(random), AnyCurve(random)},
          Wander(random, 0, 10),
          random.Chance(0.5) ? Terms{} : Wander(random, 0.1, 0.6),
          Wander(random, 1, 3),
          {Wander(random, 3.5, 3), Wander(random, 2, 1.5)}};
}

Vec3 Rounded(const std::array<Real, 3>& point) {
  return {point[0], point[1], point[2]};
}

class Scene {
 public:
  explicit Scene(const std::vector<OracleSpec>& specs) {
    std::string content;
    for (const OracleSpec& spec : specs) {
      content += roads_.emplace_back(spec).Xml(std::to_string(roads_.size()));
    }
    map_ = Load(content);
  }

  void Check(const Vec3& point_m, double tolerance_m = 1e-6) const {
    const CertifiedResult result =
        map_->CertifiedWaypoint(point_m, {.tolerance_m = tolerance_m});
    ASSERT_TRUE(result.match) << result.status;
    Real least_m = INFINITY;
    for (const OracleRoad& road : roads_) {
      for (int lane = -road.lanes(); lane < 0; ++lane) {
        least_m = std::min(least_m, road.LeastDistance(lane, point_m));
      }
    }
    const LaneMatch& match = *result.match;
    EXPECT_LE(match.distance_lower_m, least_m + kOracleM);
    EXPECT_LE(least_m, match.distance_upper_m + kOracleM);
    EXPECT_LE(match.distance_upper_m - match.distance_lower_m, tolerance_m);
    const auto [lane, s_m] = match.waypoint.position;
    EXPECT_LE(roads_[lane.road].DistanceAt(lane.lane, s_m, point_m),
              match.distance_upper_m + kOracleM);
  }

  // On a lane's centre, beside it, and far from it.
  void CheckAround(Random& random, double tolerance_m = 1e-6) const {
    for (const double reach_m : {0.0, 3.0, 30.0, 500.0}) {
      const OracleRoad& road =
          roads_[random.Below(static_cast<int>(roads_.size()))];
      const Vec3 away{random.Uniform(-1, 1), random.Uniform(-1, 1),
                      random.Uniform(-0.3, 0.3)};
      Check(Rounded(road.Point(-1, random.Uniform(0, road.length()))) +
                reach_m * away,
            tolerance_m);
    }
  }

  const Map& map() const { return *map_; }
  const OracleRoad& road() const { return roads_[0]; }

 private:
  std::vector<OracleRoad> roads_;
  std::shared_ptr<const Map> map_;
};

TEST(ProofTest, BoundsHoldOnEveryKindOfCurveAtEveryTolerance) {
  ForSeeds([](Random& random) {
    Scene({AnyRoad(random)})
        .CheckAround(random, std::pow(10, -random.Below(9)));
  });
}

TEST(ProofTest, BoundsHoldAtUtmCoordinates) {
  ForSeeds([](Random& random) {
    const Scene scene({AnyRoad(random, 691'234.5, 5'334'567.8)});
    scene.CheckAround(random);
    scene.Check({0, 0, 0});
  });
}

TEST(ProofTest, BoundsHoldBetweenTheArmsOfAHairpin) {
  ForSeeds([](Random& random) {
    const double radius_m = random.Uniform(0.5, 8);
    const Scene scene(
        {{.curves = {{30}, {kPi * radius_m, 1 / radius_m, 1 / radius_m}, {30}},
          .widths = {{3}}}});
    for (const double off_m : {0.0, 1e-7, -1e-5, 0.1}) {
      scene.Check({random.Uniform(0, 32), -radius_m + off_m, 0});
    }
  });
}

TEST(ProofTest, BoundsHoldAtAnArcsOwnCentre) {
  ForSeeds([](Random& random) {
    const double radius_m = std::pow(10, random.Uniform(0.5, 2.7));
    const Scene scene({{.curves = {{6 * radius_m, 1 / radius_m, 1 / radius_m}},
                        .widths = {{3}}}});
    for (const double off_m : {0.0, 1e-6, 1e-3}) {
      scene.Check({off_m, -radius_m, random.Uniform(0, 5)});
    }
  });
}

TEST(ProofTest, BoundsHoldInsideAWindingSpiral) {
  ForSeeds([](Random& random) {
    OracleSpec spec = {.curves = {{80, random.Uniform(-0.1, 0.1), 0.3}},
                       .widths = {{1}}};
    if (random.Chance(0.5)) {
      std::swap(spec.curves[0].start_curvature, spec.curves[0].end_curvature);
    }
    Scene({spec}).CheckAround(random);
  });
}

TEST(ProofTest, BoundsHoldOnStackedRoads) {
  ForSeeds([](Random& random) {
    std::vector<OracleSpec> specs(3, AnyRoad(random));
    specs[1].elevation[0] += std::pow(10, -random.Below(8));
    specs[2].elevation[0] += 5;
    Scene(specs).CheckAround(random);
  });
}

TEST(ProofTest, BoundsHoldOnOverlappingJunctionLanes) {
  ForSeeds([](Random& random) {
    std::vector<OracleSpec> fan(5, {.widths = {{3.5}}});
    for (OracleSpec& spec : fan) spec.curves = {AnyCurve(random)};
    const Scene scene(fan);
    scene.CheckAround(random);
    scene.Check({random.Uniform(0, 0.1), 1.75, 0});
  });
}

TEST(ProofTest, SegmentsEncloseTheCentreAndItsRounding) {
  ForSeeds([](Random& random) {
    const OracleRoad road(AnyRoad(random, random.Chance(0.3) ? 5e6 : 0));
    BuildLedger ledger(kDefaultBuildBudget);
    Network network = Value(ReadOpenDrive(MapXml(road.Xml("1")), ledger));
    const LaneIndex index = Value(LaneIndex::Build(network, ledger));
    for (const Segment& segment : index.segments) {
      const LanePiece& piece = index.pieces[segment.piece];
      const double part = random.Uniform(0.01, 0.99);
      const double s_m = segment.SAt(part);
      const CentrePoint centre = piece.centre.At(s_m);
      const int lane = piece.lane.lane;
      EXPECT_LE(road.DistanceAt(lane, s_m, centre.point_m),
                segment.bounds.point_error_m);
      EXPECT_LE(road.DistanceAt(
                    lane, s_m,
                    glm::mix(segment.chord.from_m, segment.chord.to_m, part)),
                segment.slack_m + 1e-8);
      EXPECT_LE(glm::length(centre.accel), segment.bounds.max_accel + 1e-15);
      const Real step_m = 1e-4;
      const auto before = road.Point(lane, s_m - step_m);
      const auto after = road.Point(lane, s_m + step_m);
      for (int axis = 0; axis < 3; ++axis) {
        EXPECT_NEAR(centre.velocity[axis],
                    (after[axis] - before[axis]) / (2 * step_m), 1e-7);
      }
    }
  });
}

TEST(ProofTest, ContainmentChangesAtTheEdgeOfACurvedTaperingLane) {
  ForSeeds([](Random& random) {
    const Scene scene({{.curves = {{40, 0.03, -0.03}},
                        .elevation = Wander(random, 0, 10),
                        .roll = Wander(random, 0.1, 0.3),
                        .offset = Wander(random, 0, 6),
                        .widths = {Wander(random, 4, 3)}}});
    const double s_m = random.Uniform(0, 40);
    const double edge = random.Chance(0.5) ? 1 : -1;
    for (const double inset : {-1e-3, 0.0, 3e-7, 3e-6, 0.5}) {
      const Vec3 point_m =
          Rounded(scene.road().Point(-1, s_m, edge * (1 - inset))) +
          Vec3(0, 0, random.Uniform(-9, 9));
      for (const QueryMode mode :
           {QueryMode::kNearestIfInside, QueryMode::kContaining}) {
        const CertifiedResult result =
            scene.map().CertifiedWaypoint(point_m, {.mode = mode});
        EXPECT_TRUE(result.status.ok()) << result.status;
        EXPECT_EQ(result.match.has_value(), inset > 1e-6) << inset;
      }
    }
  });
}

}  // namespace
}  // namespace roadlens::map
