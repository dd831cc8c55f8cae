#ifndef ROADLENS_RENDER_TOWN_PAINT_H_
#define ROADLENS_RENDER_TOWN_PAINT_H_

#include <cstdint>
#include <vector>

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

// Whether `object` is nothing but paint.
bool IsPaint(const map::Object& object);

// Crosswalks, stop lines, arrows, words and the markings of objects.
std::vector<Decal> CollectDecals(const Site& site);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_PAINT_H_
