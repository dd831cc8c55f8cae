// Street lamps, and the lamps of tunnels.

#include <algorithm>
#include <cmath>

#include "render/town/roads.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

constexpr double kTunnelLampSpacingM = 14;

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
      !scenery.HasRoom(plan) ||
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

}  // namespace roadlens::render
