#ifndef ROADLENS_RENDER_TOWN_FRONTAGE_H_
#define ROADLENS_RENDER_TOWN_FRONTAGE_H_

#include <vector>

#include "core/pose.h"
#include "render/town/site.h"

namespace roadlens::render {

// One place on the side of a road.
struct Kerbside {
  double distance_m = 0;  // Along the edge.
  Vec3 edge_m;            // The outer edge of the road, verges included.
  Vec3 kerb_m;  // The sidewalk's inner edge, or else the asphalt's outer one.
  Vec2 out;     // A unit vector.
  double road_m = 0;  // The width from edge to edge.
  double sidewalk_m = 0;
  double parking_m = 0;  // The width of the lanes to park on, inside the kerb.
  District district = District::kRural;
  bool in_tunnel = false;
  bool on_ground = true;  // Neither in a tunnel nor high above the terrain.

  // A frame `offset_m` behind the kerb, with y toward the road.
  Pose Behind(double offset_m) const {
    return UprightPose(kerb_m + Vec3(out * offset_m, 0), RightOf(out));
  }
};

// One side of one road, from end to end.
struct Frontage {
  const map::Road* road;
  Side side;
  std::vector<Kerbside> points;  // At least two.

  double length_m() const { return points.back().distance_m; }
  // Past either end it runs straight on.
  Kerbside At(double distance_m) const;
};

// Inside junctions, only sides with a sidewalk count.
std::vector<Frontage> TraceFrontages(const Site& site);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_FRONTAGE_H_
