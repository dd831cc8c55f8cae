// Lamps, street furniture and parked vehicles.

#include <algorithm>
#include <array>
#include <cmath>

#include "render/actors/actors.h"
#include "render/town/roads.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

constexpr double kTunnelLampSpacingM = 14;

bool HasRoom(const Polygon& plan, const Scenery& scenery) {
  return !scenery.solids.Touch(plan) &&
         !scenery.site().pavement.Touches(plan, {kCarriageway});
}

void TryStreetLamp(const Kerbside& at, Claims& lit, Scenery& scenery) {
  const Site& site = scenery.site();
  if (!at.on_ground || at.district == District::kRural) return;
  const double offset_m =
      at.sidewalk_m > 0 && at.district != District::kMotorway
          ? std::min(0.55, at.sidewalk_m / 2)
          : at.sidewalk_m + 1.2;
  Pose pose = at.Behind(offset_m);
  const Polygon plan = Square(pose.position_m, 0.2);
  const double z_m = pose.position_m.z;
  if (lit.Touch(plan) ||
      scenery.sightlines.Touch(Square(pose.position_m, 0.01)) ||
      !HasRoom(plan, scenery) ||
      site.pavement.Touches(Square(pose.position_m, 3), {.above_m = z_m + 2})) {
    return;
  }
  pose.position_m.z = site.GroundHeight(pose.position_m);
  scenery.AddStreetLamp(pose);
  lit.Add(
      Square(pose.position_m, std::min(site.settings.lamp_spacing_m / 4, 7.0)));
}

void LightTunnels(Scenery& scenery) {
  const Site& site = scenery.site();
  for (const Span& span : site.layout.spans) {
    const Station& first = span.stations.front();
    if (!span.in_tunnel ||
        std::floor(first.s_m / kTunnelLampSpacingM) ==
            std::floor(span.stations.back().s_m / kTunnelLampSpacingM)) {
      continue;
    }
    const Vec3 at_m = span.Middle() + Vec3(0, 0, kTunnelHeightM - 0.15);
    scenery.Add(Fixture::kTunnelLamp, Tag::kStatic,
                UprightPose(at_m, first.left));
    // As bright as it takes to show on surfaces that Daylight has darkened.
    scenery.AddLight({.position_m = at_m - Vec3(0, 0, 0.2),
                      .intensity_cd = {13'000, 12'000, 10'000},
                      .inner_cone_deg = 65,
                      .outer_cone_deg = 88,
                      .range_m = 20,
                      .night_only = false});
  }
}

void PlaceProp(const Kerbside& at, Random& random, Scenery& scenery) {
  const Fixture fixture = std::array{
      Fixture::kBin,     Fixture::kBin,     Fixture::kBench,  Fixture::kBench,
      Fixture::kBollard, Fixture::kCabinet, Fixture::kPlanter}[random.Below(7)];
  const bool small = fixture == Fixture::kBin || fixture == Fixture::kBollard;
  if (at.sidewalk_m < (small ? 1.9 : 3.5)) return;
  // Walkers keep to the middle of the sidewalk.
  const Pose pose =
      at.Behind(small                          ? 0.45
                : fixture == Fixture::kPlanter ? 0.8
                                               : at.sidewalk_m - 0.45);
  const Polygon plan =
      Rectangle(pose.position_m, pose.rotation[0], {small ? 0.3 : 1, 0.3});
  if (!HasRoom(plan, scenery) || scenery.sightlines.Touch(plan)) return;
  scenery.Add(fixture, Tag::kStatic, pose);
  scenery.solids.Add(plan);
  if (fixture != Fixture::kPlanter) return;
  for (const double x_m : {-0.35, 0.35}) {
    scenery.AddPlant(Plant::kBush, pose * Vec3(x_m, 0, 0.45), Vec2(0.45),
                     random);
  }
}

// Posts that mark the edge of a country road.
void PlaceDelineators(const Frontage& frontage, Scenery& scenery) {
  constexpr double kSpacingM = 35;
  for (double at_m = kSpacingM / 2; at_m < frontage.length_m();
       at_m += kSpacingM) {
    const Kerbside at = frontage.At(at_m);
    const Pose pose = at.Behind(0.8);
    if (at.district == District::kRural && at.on_ground &&
        HasRoom(Square(pose.position_m, 0.2), scenery)) {
      scenery.Add(Fixture::kDelineator, Tag::kPole, pose);
    }
  }
}

// `along` is the way that it would face.
void TryParking(const Vec3& at_m, Vec2 along, uint64_t seed, Scenery& scenery) {
  const Site& site = scenery.site();
  const Polygon plan = Rectangle(at_m, along, Vec2(kParkedVehicleExtentM));
  if (scenery.solids.Touch(plan) ||
      site.pavement.Touches(
          plan, PatchFilter::Near(kTrafficLane | kSidewalk, at_m.z))) {
    return;
  }
  const auto ground = [&](Vec2 offset_m) {
    const Vec3 point_m = at_m + Vec3(offset_m, 0);
    return Vec3(Vec2(point_m), site.GroundHeight(point_m));
  };
  const Vec3 forward =
      glm::normalize(ground(1.4 * along) - ground(-1.4 * along));
  const Vec3 up = glm::normalize(glm::cross(
      forward, ground(0.7 * RightOf(along)) - ground(-0.7 * RightOf(along))));
  scenery.AddParked(
      {Mat3(forward, glm::cross(up, forward), up), ground({0, 0})}, seed);
  scenery.solids.Add(plan);
}

void FillParkingSpace(const map::Object& space, uint64_t seed,
                      Scenery& scenery) {
  Vec3 middle_m = space.transform.location_m;
  Vec2 along(ToPose(space.transform).rotation[space.width_m > space.length_m]);
  if (!space.outlines.empty() && !space.outlines.front().corners.empty()) {
    const std::vector<map::Corner>& corners = space.outlines.front().corners;
    middle_m = {};
    along = {};
    for (size_t i = 0; i < corners.size(); ++i) {
      middle_m += corners[i].position_m / static_cast<double>(corners.size());
      const Vec2 side_m(corners[(i + 1) % corners.size()].position_m -
                        corners[i].position_m);
      if (glm::length(side_m) > glm::length(along)) along = side_m;
    }
  }
  TryParking(middle_m, Direction(along), seed, scenery);
}

}  // namespace

void PlaceLamps(const std::vector<Frontage>& frontages, Scenery& scenery) {
  LightTunnels(scenery);
  const double spacing_m = scenery.site().settings.lamp_spacing_m;
  if (spacing_m == 0) return;
  Claims lit;
  for (const Frontage& frontage : frontages) {
    const bool motorway = frontage.points[0].district == District::kMotorway;
    const double count = std::round(
        frontage.length_m() / (spacing_m * (motorway ? 1.6 : 1)) + 0.2);
    for (int i = 0; i < count; ++i) {
      // The two sides of a street take turns.
      const double share =
          (i + (frontage.side == kRight ? 0.25 : 0.75)) / count;
      TryStreetLamp(frontage.At(share * frontage.length_m()), lit, scenery);
    }
  }
}

void PlaceProps(const std::vector<Frontage>& frontages, Scenery& scenery) {
  constexpr double kSpacingM = 7;
  const double density = scenery.site().settings.prop_density;
  if (density == 0) return;
  for (size_t i = 0; i < frontages.size(); ++i) {
    PlaceDelineators(frontages[i], scenery);
    Random random = scenery.RandomFor('p', i);
    for (double at_m = kSpacingM / 2; at_m < frontages[i].length_m();
         at_m += kSpacingM) {
      const Kerbside at = frontages[i].At(at_m);
      const double share = at.district == District::kDowntown ? 1
                           : at.district == District::kStreet ? 0.3
                                                              : 0;
      if (at.on_ground && random.Chance(share * density)) {
        PlaceProp(at, random, scenery);
      }
    }
  }
}

void PlaceParkedVehicles(const std::vector<Frontage>& frontages,
                         Scenery& scenery) {
  constexpr double kBayLengthM = 6;
  const Site& site = scenery.site();
  const double density = site.settings.parked_vehicle_density;
  Random random = scenery.RandomFor('v', 0);
  for (const map::Object& object : site.map.objects()) {
    if (object.type == "parkingspace" && random.Chance(density)) {
      FillParkingSpace(object, random.Bits(), scenery);
    }
  }
  for (const Frontage& frontage : frontages) {
    if (frontage.road->junction >= 0) continue;
    const bool with_s =
        frontage.road->RunsWithS(frontage.side == kRight ? -1 : 1);
    // The ends of a street are kept free for crossings.
    for (double at_m = 1.5 * kBayLengthM;
         at_m < frontage.length_m() - 1.5 * kBayLengthM; at_m += kBayLengthM) {
      const Kerbside at = frontage.At(at_m + random.Uniform(-0.3, 0.3));
      if (at.district == District::kMotorway || at.in_tunnel ||
          at.parking_m < 2 * kParkedVehicleExtentM.y ||
          !random.Chance(density)) {
        continue;
      }
      const Pose pose = at.Behind(-kParkedVehicleExtentM.y - 0.2);
      const double sign = with_s == (frontage.side == kLeft) ? 1 : -1;
      TryParking(pose.position_m, sign * Vec2(pose.rotation[0]), random.Bits(),
                 scenery);
    }
  }
}

}  // namespace roadlens::render
