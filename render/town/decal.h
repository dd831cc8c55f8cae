#ifndef ROADLENS_RENDER_TOWN_DECAL_H_
#define ROADLENS_RENDER_TOWN_DECAL_H_

#include <cstdint>

#include "map/road.h"
#include "render/town/ground_mesh.h"
#include "render/town/site.h"

namespace roadlens::render {

// A small convex area of paint on the level of the road nearest to `z_m`.
struct Decal {
  enum class Kind : uint8_t { kPaint, kGrass, kParkingPad };

  Polygon area;
  double z_m = 0;
  map::MarkColor color = map::MarkColor::kWhite;
  Kind kind = Kind::kPaint;
  Vec3f shade{1};
  bool crosswalk = false;
};

enum class Fit : uint8_t {
  kClose,  // 2 mm over the road's triangles, cut along them where they fold.
  kLoose,  // In one piece, high enough to clear the road's far level too.
};

// Lays `decal` on the road, or on the terrain where there is none.
void Drape(const Site& site, const Decal& decal, Fit fit, GroundMesh& mesh);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_DECAL_H_
