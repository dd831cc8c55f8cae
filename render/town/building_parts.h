#ifndef ROADLENS_RENDER_TOWN_BUILDING_PARTS_H_
#define ROADLENS_RENDER_TOWN_BUILDING_PARTS_H_

// Pieces of buildings. In a wall's frame x runs to the right as seen from
// outside, y points out and z up.

#include "absl/functional/function_ref.h"
#include "render/scene/shapes.h"
#include "render/town/models.h"

namespace roadlens::render {

// A building's levels of detail. Each drops what is shallower than its error.
enum BuildingDetail { kRelief, kProjections, kMass };

struct Range {
  double from = 0;
  double to = 0;
};

int BaysIn(double length_m);
// For a blank wall's texture.
Vec2f BlankUv(double x_m, double z_m);

// An upright rectangle `out_m` in front of a wall. It darkens from the top of
// `grime_m` to the bottom.
void Face(const Shapes& wall, Range x_m, Range z_m, double out_m,
          absl::FunctionRef<Vec2f(double x_m, double z_m)> uv,
          Range grime_m = {});
// A face that shows one cell of an atlas.
void AtlasFace(const Shapes& wall, Range x_m, Range z_m, double out_m,
               glm::ivec2 cells, int cell);
// A level rectangle, which faces up if `up` is positive.
void Shelf(const Shapes& wall, Range x_m, Range y_m, double z_m, double up);
// A rectangle square to the wall, which faces right if `right` is positive.
void Cheek(const Shapes& wall, double x_m, Range y_m, Range z_m, double right);
// A box against a wall. The ends of a thin one are left open.
void Ledge(const Shapes& wall, Range x_m, Range z_m, Range y_m);

// `eaves` is the building's frame, raised to the top of its walls.
void DrawRoof(const BuildingPlan& plan, const Palette& palette, int detail,
              Vec3f trim_color, const Shapes& eaves);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_BUILDING_PARTS_H_
