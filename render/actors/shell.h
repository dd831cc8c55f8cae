#ifndef ROADLENS_RENDER_ACTORS_SHELL_H_
#define ROADLENS_RENDER_ACTORS_SHELL_H_

#include <array>
#include <cstdint>
#include <vector>

#include "core/vector.h"
#include "render/scene/mesh_builder.h"

namespace roadlens::render {

inline constexpr int kShellLevels = 4;

// The direction from which a part of a vehicle is painted.
enum class Aspect : uint8_t { kSide, kTop, kFront, kRear };

// Heights along a vehicle: (x, z) with rising x, and level past either end.
using Profile = std::vector<Vec2>;
double HeightAt(const Profile& profile_m, double x_m);

// One contour of a shell's wall, and how far it lies inside the plan.
struct ShellRow {
  double height = 0;  // From 0 at the bottom edge to 1 at the top.
  double side_m = 0;
  double front_m = 0;
  double rear_m = 0;
  int last_level = kShellLevels - 1;
};

// A body, cabin or cargo box: walls that rise from a rounded plan to a crowned
// lid. It is symmetric about y = 0.
struct Shell {
  double rear_m = 0;
  double front_m = 0;
  double half_width_m = 0;
  // The plan's ends are superellipses of these lengths and this exponent.
  double rear_corner_m = 0;
  double front_corner_m = 0;
  double squareness = 3.4;
  Profile bottom_m;
  Profile top_m;
  double crown_m = 0;
  std::vector<ShellRow> rows;

  // The point of the wall above `plan_m`, a point on the plan's edge.
  Vec3 WallPoint(Vec2 plan_m, double height) const;
  // Where the side meets the front or the rear, on the plan.
  Vec2 Corner(Aspect end) const;
};

// An elliptical opening in a shell's side.
struct Arch {
  Vec2 center_m;  // x and z.
  Vec2 radii_m;
};

struct Facet {
  std::array<Vertex, 3> corners;
  Aspect aspect;
};

// The right half (y >= 0) of a shell.
struct ShellMesh {
  std::vector<Facet> facets;
  std::vector<Vec3> bottom_edge_m;  // From front to rear.
};

ShellMesh Tessellate(const Shell& shell, const std::vector<Arch>& arches,
                     int level);

// The part of `mesh` that shows inside a convex quad of (y, z) from `end`,
// lifted off it, as convex polygons. Texture coordinates run from (0, 0) at the
// quad's first corner, through (1, 0) at the second, to (1, 1) at the third.
std::vector<std::vector<Vertex>> ProjectOnto(const ShellMesh& mesh, Aspect end,
                                             const std::vector<Vec2>& quad_m);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_SHELL_H_
