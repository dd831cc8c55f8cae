#include "render/town/building_parts.h"

#include <algorithm>
#include <cmath>

namespace roadlens::render {

int BaysIn(double length_m) {
  return std::max(1, static_cast<int>(std::lround(length_m / kBayM)));
}

void Face(const Shapes& wall, Range x_m, Range z_m, double out_m,
          absl::FunctionRef<Vec2f(double x_m, double z_m)> uv, Range grime_m) {
  const auto corner = [&](double x, double z) {
    const double height_m = grime_m.to - grime_m.from;
    const double grime = height_m > 0 ? (grime_m.to - z) / height_m : 0;
    return Vertex{{x, out_m, z},
                  {0, 1, 0},
                  uv(x, z),
                  Vec3f(static_cast<float>(1 - 0.27 * grime))};
  };
  const Vertex first = corner(x_m.from, z_m.from);
  const Vertex third = corner(x_m.to, z_m.to);
  wall.Triangle(first, corner(x_m.to, z_m.from), third);
  wall.Triangle(first, third, corner(x_m.from, z_m.to));
}

void AtlasFace(const Shapes& wall, Range x_m, Range z_m, double out_m,
               glm::ivec2 cells, int cell) {
  const glm::ivec2 at(cell % cells.x, cell / cells.x % cells.y);
  Face(wall, x_m, z_m, out_m, [&](double x, double z) {
    const Vec2 share((x - x_m.from) / (x_m.to - x_m.from),
                     (z - z_m.from) / (z_m.to - z_m.from));
    return Vec2f((Vec2(at) + 0.005 + 0.99 * share) / Vec2(cells));
  });
}

void Shelf(const Shapes& wall, Range x_m, Range y_m, double z_m, double up) {
  wall.Polygon({{x_m.from, y_m.from, z_m},
                {x_m.to, y_m.from, z_m},
                {x_m.to, y_m.to, z_m},
                {x_m.from, y_m.to, z_m}},
               {0, 0, up});
}

void Cheek(const Shapes& wall, double x_m, Range y_m, Range z_m, double right) {
  wall.Polygon({{x_m, y_m.from, z_m.from},
                {x_m, y_m.to, z_m.from},
                {x_m, y_m.to, z_m.to},
                {x_m, y_m.from, z_m.to}},
               {right, 0, 0});
}

void Ledge(const Shapes& wall, Range x_m, Range z_m, Range y_m) {
  Face(wall, x_m, z_m, y_m.to, [](double x, double z) { return Vec2f(x, z); });
  Shelf(wall, x_m, y_m, z_m.from, -1);
  Shelf(wall, x_m, y_m, z_m.to, 1);
  if (z_m.to - z_m.from < 0.1) return;
  Cheek(wall, x_m.from, y_m, z_m, -1);
  Cheek(wall, x_m.to, y_m, z_m, 1);
}

Vec2f BlankUv(double x_m, double z_m) {
  return Vec2f(x_m / kBayM, z_m / kFloorM);
}

}  // namespace roadlens::render
