#include "render/actors/shell.h"

#include <algorithm>
#include <cmath>
#include <glm/mat2x2.hpp>
#include <utility>

#include "render/scene/canvas.h"

namespace roadlens::render {
namespace {

// The superellipse angle at which an end gives way to the side.
constexpr double kCornerDeg = 60;
constexpr double kStepM = 1e-3;  // For finite differences.

// A line up the wall.
struct Column {
  Vec2 plan_m;
  Vec2 tangent;  // Toward the rear.
  Aspect aspect = Aspect::kSide;
};

Column EndColumn(const Shell& shell, Aspect end, double angle_deg) {
  const bool front = end == Aspect::kFront;
  const double sign = front ? 1 : -1;
  const double length_m = front ? shell.front_corner_m : shell.rear_corner_m;
  const double tip_m = front ? shell.front_m : shell.rear_m;
  const double n = shell.squareness;
  const double x = std::pow(std::cos(DegToRad(angle_deg)), 2 / n);
  const double y = std::pow(std::sin(DegToRad(angle_deg)), 2 / n);
  const Vec2 normal(sign * std::pow(x, n - 1) / length_m,
                    std::pow(y, n - 1) / shell.half_width_m);
  return {{tip_m - sign * length_m * (1 - x), y * shell.half_width_m},
          glm::normalize(Vec2(-normal.y, normal.x)),
          angle_deg <= kCornerDeg ? end : Aspect::kSide};
}

// The column at `x_m`, which may lie on the curve of an end.
Column SideColumn(const Shell& shell, double x_m) {
  const double fore = 1 - (shell.front_m - x_m) / shell.front_corner_m;
  const double aft = 1 - (x_m - shell.rear_m) / shell.rear_corner_m;
  const double x = std::clamp(std::max(fore, aft), 0.0, 1.0);
  Column column =
      EndColumn(shell, fore > aft ? Aspect::kFront : Aspect::kRear,
                RadToDeg(std::acos(std::pow(x, shell.squareness / 2))));
  column.plan_m.x = x_m;
  return column;
}

std::vector<Column> Columns(const Shell& shell, const std::vector<Arch>& arches,
                            int level) {
  const std::array<std::vector<double>, kShellLevels> end_angles_deg = {
      {{0, 4, 14, 29, 45, kCornerDeg, 72, 82, 90},
       {0, 14, 38, kCornerDeg, 78, 90},
       {0, 30, kCornerDeg, 90},
       {0, kCornerDeg}}};
  const std::array<std::vector<double>, kShellLevels> arch_angles_deg = {
      {{0, 14, 32, 50, 70, 90, 110, 130, 148, 166, 180},
       {0, 20, 54, 90, 126, 160, 180},
       {0, 35, 90, 145, 180},
       {}}};
  constexpr std::array<int, kShellLevels> kSideSpans = {6, 3, 2, 1};

  std::vector<Column> columns;
  for (const double angle_deg : end_angles_deg[level]) {
    columns.push_back(EndColumn(shell, Aspect::kFront, angle_deg));
    columns.push_back(EndColumn(shell, Aspect::kRear, angle_deg));
  }
  for (int i = 1; i < kSideSpans[level]; ++i) {
    columns.push_back(
        SideColumn(shell, std::lerp(shell.rear_m + shell.rear_corner_m,
                                    shell.front_m - shell.front_corner_m,
                                    1.0 * i / kSideSpans[level])));
  }
  for (const Arch& arch : arches) {
    if (arch.center_m.x < shell.rear_m || arch.center_m.x > shell.front_m) {
      continue;
    }
    std::erase_if(columns, [&](const Column& column) {
      return column.aspect == Aspect::kSide &&
             std::abs(column.plan_m.x - arch.center_m.x) < arch.radii_m.x;
    });
    for (const double angle_deg : arch_angles_deg[level]) {
      columns.push_back(SideColumn(
          shell,
          arch.center_m.x + arch.radii_m.x * std::cos(DegToRad(angle_deg))));
    }
  }
  std::ranges::stable_sort(columns, std::greater(),
                           [](const Column& c) { return c.plan_m.x; });
  return columns;
}

// The height below which the wall is cut away at `x_m`.
double OpeningHeight(const std::vector<Arch>& arches, double x_m) {
  for (const Arch& arch : arches) {
    const double across = (x_m - arch.center_m.x) / arch.radii_m.x;
    if (std::abs(across) < 0.999) {
      return arch.center_m.y + arch.radii_m.y * std::sqrt(1 - across * across);
    }
  }
  return 0;
}

Vertex Between(const Vertex& a, const Vertex& b, double t) {
  return {glm::mix(a.position_m, b.position_m, t),
          glm::normalize(glm::mix(a.normal, b.normal, static_cast<float>(t)))};
}

// A point of the lid, `across` of the way from the middle to the wall's top.
Vertex LidVertex(const Shell& shell, const Vec3& edge_m, double across) {
  const double width_m = shell.half_width_m - shell.rows.back().side_m;
  const double curvature = shell.crown_m / (width_m * width_m);
  const double y_m = edge_m.y * across;
  constexpr double kSpanM = 0.25;  // Smooths the profile's corners.
  const double slope = (HeightAt(shell.top_m, edge_m.x + kSpanM) -
                        HeightAt(shell.top_m, edge_m.x - kSpanM)) /
                       (2 * kSpanM);
  return {
      {edge_m.x, y_m, edge_m.z + curvature * (edge_m.y * edge_m.y - y_m * y_m)},
      Vec3f(glm::normalize(Vec3(-slope, 2 * curvature * y_m, 1)))};
}

// Whether the wall rolls smoothly over into the lid.
bool HasShoulder(const Shell& shell, int level) {
  return level < 2 && shell.rows.back().side_m > 0.05;
}

// The wall's vertices on one column, bottom first. Normals come from the full
// shell, so that every level shades alike.
std::vector<Vertex> WallVertices(const Shell& shell, const Column& column,
                                 int level) {
  std::vector<Vertex> vertices;
  const size_t last = shell.rows.size() - 1;
  const auto point = [&](size_t row) {
    return shell.WallPoint(column.plan_m, shell.rows[row].height);
  };
  for (size_t row = 0; row <= last; ++row) {
    if (shell.rows[row].last_level < level) continue;
    const Vec3 at_m = point(row);
    const Vec3 along = shell.WallPoint(column.plan_m + kStepM * column.tangent,
                                       shell.rows[row].height) -
                       at_m;
    const Vec3 up =
        point(std::min(row + 1, last)) - point(row > 0 ? row - 1 : 0);
    Vec3f normal(glm::normalize(glm::cross(along, up)));
    if (row == last && HasShoulder(shell, level)) {
      normal = glm::normalize(0.6F * normal + LidVertex(shell, at_m, 1).normal);
    }
    vertices.push_back({at_m, normal});
  }
  return vertices;
}

// Moves the vertices below `height_m` up the wall to that height.
void CutBelow(double height_m, std::vector<Vertex>& wall) {
  for (size_t row = wall.size() - 1; row > 0; --row) {
    const double low_m = wall[row - 1].position_m.z;
    if (low_m >= height_m) continue;
    const double t = (height_m - low_m) / (wall[row].position_m.z - low_m);
    std::fill_n(wall.begin(), row,
                Between(wall[row - 1], wall[row], std::min(t, 1.0)));
    return;
  }
}

void AddStrip(const std::vector<Vertex>& fore, const std::vector<Vertex>& aft,
              Aspect aspect, std::vector<Facet>& facets) {
  for (size_t i = 1; i < fore.size(); ++i) {
    facets.push_back({{fore[i - 1], aft[i - 1], aft[i]}, aspect});
    facets.push_back({{fore[i - 1], aft[i], fore[i]}, aspect});
  }
}

Vec2 Across(const Vertex& vertex) {
  return {vertex.position_m.y, vertex.position_m.z};
}

// Sutherland and Hodgman's (1974) clip to the inside of one edge.
std::vector<Vertex> Clip(const std::vector<Vertex>& polygon, Vec2 on_edge_m,
                         Vec2 outward) {
  std::vector<Vertex> inside;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Vertex& a = polygon[i];
    const Vertex& b = polygon[(i + 1) % polygon.size()];
    const double a_m = glm::dot(Across(a) - on_edge_m, outward);
    const double b_m = glm::dot(Across(b) - on_edge_m, outward);
    if (a_m <= 0) inside.push_back(a);
    if ((a_m <= 0) != (b_m <= 0)) {
      inside.push_back(Between(a, b, a_m / (a_m - b_m)));
    }
  }
  return inside;
}

}  // namespace

double HeightAt(const Profile& profile_m, double x_m) {
  const auto next = std::ranges::find_if(
      profile_m, [&](const Vec2& point) { return point.x > x_m; });
  if (next == profile_m.begin()) return next->y;
  const Vec2 last = *(next - 1);
  if (next == profile_m.end()) return last.y;
  return std::lerp(last.y, next->y, (x_m - last.x) / (next->x - last.x));
}

Vec3 Shell::WallPoint(Vec2 plan_m, double height) const {
  const auto above =
      std::find_if(rows.begin() + 1, rows.end() - 1,
                   [&](const ShellRow& row) { return row.height >= height; });
  const ShellRow& below = *(above - 1);
  const double t = (height - below.height) / (above->height - below.height);
  const auto inset_m = [&](double ShellRow::*field) {
    return std::lerp(below.*field, (*above).*field, t);
  };
  // An end's inset fades out over a length that keeps columns in order, and
  // leaves wheel arches round.
  const auto pull_m = [&](double ShellRow::*field, double corner_m,
                          double from_tip_m) {
    const double reach_m = std::max(corner_m, 1.9 * rows.back().*field);
    return inset_m(field) * std::max(0.0, 1 - from_tip_m / reach_m);
  };
  const double x_m =
      plan_m.x -
      pull_m(&ShellRow::front_m, front_corner_m, front_m - plan_m.x) +
      pull_m(&ShellRow::rear_m, rear_corner_m, plan_m.x - rear_m);
  return {
      x_m, plan_m.y * (1 - inset_m(&ShellRow::side_m) / half_width_m),
      std::lerp(HeightAt(bottom_m, plan_m.x), HeightAt(top_m, x_m), height)};
}

Vec2 Shell::Corner(Aspect end) const {
  return EndColumn(*this, end, kCornerDeg).plan_m;
}

ShellMesh Tessellate(const Shell& shell, const std::vector<Arch>& arches,
                     int level) {
  ShellMesh mesh;
  std::vector<Vertex> last_wall;
  std::vector<Vertex> last_lid;
  Aspect last_aspect = Aspect::kFront;
  for (const Column& column : Columns(shell, arches, level)) {
    std::vector<Vertex> wall = WallVertices(shell, column, level);
    CutBelow(OpeningHeight(arches, column.plan_m.x), wall);
    mesh.bottom_edge_m.push_back(wall[0].position_m);
    const Vec3& edge_m = wall.back().position_m;
    std::vector<Vertex> lid = {
        HasShoulder(shell, level) ? wall.back() : LidVertex(shell, edge_m, 1)};
    if (level < 2) lid.push_back(LidVertex(shell, edge_m, 0.75));
    lid.push_back(LidVertex(shell, edge_m, 0));

    AddStrip(last_wall, wall,
             column.aspect == last_aspect ? last_aspect : Aspect::kSide,
             mesh.facets);
    AddStrip(last_lid, lid, Aspect::kTop, mesh.facets);
    last_wall = std::move(wall);
    last_lid = std::move(lid);
    last_aspect = column.aspect;
  }
  return mesh;
}

std::vector<std::vector<Vertex>> ProjectOnto(const ShellMesh& mesh, Aspect end,
                                             const std::vector<Vec2>& quad_m) {
  constexpr double kLiftM = 0.005;
  constexpr double kDepthM = 0.75;
  const double sign = end == Aspect::kFront ? 1 : -1;
  const double tip_m =
      sign > 0 ? mesh.bottom_edge_m.front().x : mesh.bottom_edge_m.back().x;
  const std::vector<Vec2> outward = OutwardNormals(quad_m);
  const glm::dmat2 to_uv =
      glm::inverse(glm::dmat2(quad_m[1] - quad_m[0] + quad_m[2] - quad_m[3],
                              quad_m[3] - quad_m[0] + quad_m[2] - quad_m[1]) /
                   2.0);
  const Vec2 middle_m = (quad_m[0] + quad_m[1] + quad_m[2] + quad_m[3]) / 4.0;

  std::vector<std::vector<Vertex>> pieces;
  for (const Facet& facet : mesh.facets) {
    if (std::ranges::any_of(facet.corners, [&](const Vertex& corner) {
          return sign * (tip_m - corner.position_m.x) > kDepthM;
        })) {
      continue;
    }
    std::vector<Vertex> piece(facet.corners.begin(), facet.corners.end());
    for (size_t i = 0; i < quad_m.size(); ++i) {
      piece = Clip(piece, quad_m[i], outward[i]);
    }
    for (Vertex& vertex : piece) {
      vertex.uv = to_uv * (Across(vertex) - middle_m) + 0.5;
      vertex.position_m += kLiftM * Vec3(vertex.normal);
    }
    if (!piece.empty()) pieces.push_back(std::move(piece));
  }
  return pieces;
}

}  // namespace roadlens::render
