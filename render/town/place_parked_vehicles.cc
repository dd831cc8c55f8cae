// Vehicles in the map's parking spaces and along kerbs.

#include <vector>

#include "render/actors/actors.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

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
