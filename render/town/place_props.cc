// Street furniture, and the marker posts of country roads.

#include <array>

#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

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
  if (!scenery.HasRoom(plan) || scenery.sightlines.Touch(plan)) return;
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
        scenery.HasRoom(Square(pose.position_m, 0.2))) {
      scenery.Add(Fixture::kDelineator, Tag::kPole, pose);
    }
  }
}

}  // namespace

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

}  // namespace roadlens::render
