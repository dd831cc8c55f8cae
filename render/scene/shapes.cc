#include "render/scene/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace roadlens::render {
namespace {

Vec3 UnitOrZero(const Vec3& vector) {
  const double length = glm::length(vector);
  return length > 1e-12 ? vector / length : Vec3(0);
}

// Two unit vectors across `axis`, the first level, with u x v = axis.
std::pair<Vec3, Vec3> Across(const Vec3& axis) {
  const Vec3 u = std::abs(axis.z) > 0.999
                     ? glm::normalize(glm::cross(Vec3(0, 1, 0), axis))
                     : glm::normalize(glm::cross(Vec3(0, 0, 1), axis));
  return {u, glm::cross(axis, u)};
}

std::vector<Vec3> Circle(const Vec3& center_m, const Vec3& u_m, const Vec3& v_m,
                         int sides) {
  std::vector<Vec3> points(sides);
  for (int i = 0; i < sides; ++i) {
    const double angle = 2 * kPi * i / sides;
    points[i] = center_m + u_m * std::cos(angle) + v_m * std::sin(angle);
  }
  return points;
}

Vec3 Mean(const std::vector<Vec3>& points) {
  Vec3 sum;
  for (const Vec3& point : points) sum += point;
  return sum / static_cast<double>(points.size());
}

void Reverse(PointGrid& normals) {
  for (std::vector<Vec3>& row : normals) {
    for (Vec3& normal : row) normal = -normal;
  }
}

}  // namespace

PointGrid GridNormals(const PointGrid& points_m, bool closed) {
  const size_t rows = points_m.size();
  const size_t columns = points_m[0].size();
  PointGrid normals(rows, std::vector<Vec3>(columns));
  for (size_t i = 0; i + 1 < rows; ++i) {
    for (size_t j = 0; j + (closed ? 0 : 1) < columns; ++j) {
      const size_t k = (j + 1) % columns;
      // Cells without area add nothing, which is what makes a crease.
      const Vec3 face =
          UnitOrZero(glm::cross(points_m[i + 1][j] - points_m[i][k],
                                points_m[i + 1][k] - points_m[i][j]));
      normals[i][j] += face;
      normals[i][k] += face;
      normals[i + 1][j] += face;
      normals[i + 1][k] += face;
    }
  }
  for (std::vector<Vec3>& row : normals) {
    for (Vec3& normal : row) {
      normal = UnitOrZero(normal);
      if (normal == Vec3(0)) normal.z = 1;
    }
  }
  return normals;
}

Shapes Shapes::With(MaterialPtr material, Vec3f color) const {
  Shapes other = Colored(color);
  other.material_ = std::move(material);
  return other;
}

Shapes Shapes::Colored(Vec3f color) const {
  Shapes other = *this;
  other.color_ = color;
  return other;
}

Shapes Shapes::At(const Pose& pose) const {
  Shapes other = Moved(pose.position_m);
  other.basis_ = basis_ * pose.rotation;
  other.normal_basis_ = normal_basis_ * pose.rotation;
  return other;
}

Shapes Shapes::Moved(const Vec3& offset_m) const {
  Shapes other = *this;
  other.origin_m_ += basis_ * offset_m;
  return other;
}

Shapes Shapes::Scaled(const Vec3& scale) const {
  Shapes other = *this;
  for (int axis = 0; axis < 3; ++axis) {
    other.basis_[axis] *= scale[axis];
    other.normal_basis_[axis] /= scale[axis];
  }
  return other;
}

void Shapes::Triangle(const Vertex& a, const Vertex& b, const Vertex& c) const {
  const auto place = [this](const Vertex& local) {
    return Vertex{basis_ * local.position_m + origin_m_,
                  Vec3f(glm::normalize(normal_basis_ * Vec3(local.normal))),
                  local.uv, local.color * color_};
  };
  mesh_->AddTriangle(material_, place(a), place(b), place(c));
}

void Shapes::Polygon(const std::vector<Vec3>& corners_m,
                     const Vec3& facing) const {
  Vec3 area;
  for (size_t i = 2; i < corners_m.size(); ++i) {
    area += glm::cross(corners_m[i - 1] - corners_m[0],
                       corners_m[i] - corners_m[0]);
  }
  const Vec3 normal = UnitOrZero(glm::dot(area, facing) < 0 ? -area : area);
  if (normal == Vec3(0)) return;
  const std::pair<Vec3, Vec3> axes = Across(normal);
  const auto corner = [&](size_t i) {
    const Vec3& point = corners_m[i];
    return Vertex{
        point, Vec3f(normal),
        Vec2f(glm::dot(point, axes.first), glm::dot(point, axes.second))};
  };
  for (size_t i = 2; i < corners_m.size(); ++i) {
    Triangle(corner(0), corner(i - 1), corner(i));
  }
}

void Shapes::Disc(const Vec3& center_m, const Vec3& facing, double radius_m,
                  int sides) const {
  const auto [u, v] = Across(glm::normalize(facing));
  Polygon(Circle(center_m, u * radius_m, v * radius_m, sides), facing);
}

void Shapes::Prism(const std::vector<Vec3>& corners_m,
                   const Vec3& sweep_m) const {
  const Vec3 middle_m = Mean(corners_m);
  std::vector<Vec3> swept_m;
  for (size_t i = 0; i < corners_m.size(); ++i) {
    const Vec3& a = corners_m[i];
    const Vec3& b = corners_m[(i + 1) % corners_m.size()];
    Polygon({a, b, b + sweep_m, a + sweep_m}, a - middle_m);
    swept_m.push_back(a + sweep_m);
  }
  Polygon(corners_m, -sweep_m);
  Polygon(swept_m, sweep_m);
}

void Shapes::Box(const Vec3& center_m, const Vec3& extent_m) const {
  const Vec3 low = center_m - extent_m;
  const Vec3 high = center_m + extent_m;
  Prism({low,
         {high.x, low.y, low.z},
         {high.x, high.y, low.z},
         {low.x, high.y, low.z}},
        {0, 0, high.z - low.z});
}

void Shapes::RoundedBox(const Vec3& center_m, const Vec3& extent_m,
                        double bevel_m) const {
  const Vec3 core_m = glm::max(extent_m - bevel_m, Vec3(0));
  // Each corner of the core carries one vertex per axis.
  const auto vertex = [&](const Vec3& corner, int axis) {
    Vec3 normal;
    normal[axis] = corner[axis];
    const Vec3 point =
        center_m + corner * core_m + normal * (extent_m - core_m);
    return Vertex{point, Vec3f(normal), Vec2f(point.x + point.y, point.z)};
  };
  const auto quad = [this](const std::array<Vertex, 4>& corners) {
    Triangle(corners[0], corners[1], corners[2]);
    Triangle(corners[0], corners[2], corners[3]);
  };
  for (int i = 0; i < 8; ++i) {
    const Vec3 corner(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1);
    Triangle(vertex(corner, 0), vertex(corner, 1), vertex(corner, 2));
    for (int a = 0; a < 3; ++a) {
      const int b = (a + 1) % 3;
      const int c = (a + 2) % 3;
      if (corner[b] > 0) continue;
      Vec3 along = corner;
      along[b] = 1;
      quad({vertex(corner, a), vertex(along, a), vertex(along, c),
            vertex(corner, c)});
      if (corner[c] > 0) continue;
      Vec3 across = corner;
      across[c] = 1;
      quad({vertex(corner, a), vertex(along, a),
            vertex(along + across - corner, a), vertex(across, a)});
    }
  }
}

void Shapes::Ellipsoid(const Vec3& center_m, const Vec3& radii_m,
                       int sides) const {
  const int bands = std::max(2, (sides + 1) / 2);
  PointGrid sphere;
  for (int i = 0; i <= bands; ++i) {
    const double angle = kPi * i / bands;
    const double radius = i % bands == 0 ? 0 : std::sin(angle);
    sphere.push_back(
        Circle({0, 0, std::cos(angle)}, {radius, 0, 0}, {0, radius, 0}, sides));
  }
  Moved(center_m).Scaled(radii_m).Skin(sphere, sphere, /*closed=*/true);
}

void Shapes::Tube(const Vec3& from_m, const Vec3& to_m, double from_radius_m,
                  double to_radius_m, int sides, bool capped) const {
  const double length_m = glm::distance(from_m, to_m);
  if (length_m == 0) return;
  const Vec3 axis = (to_m - from_m) / length_m;
  Lathe(from_m, axis, {{0, from_radius_m}, {length_m, to_radius_m}}, sides);
  if (!capped) return;
  const auto [u, v] = Across(axis);
  Polygon(Circle(from_m, u * from_radius_m, v * from_radius_m, sides), -axis);
  Polygon(Circle(to_m, u * to_radius_m, v * to_radius_m, sides), axis);
}

void Shapes::Pipe(const std::vector<PipeJoint>& joints, int sides) const {
  PointGrid rings_m;
  Vec3 u;
  for (size_t i = 0; i < joints.size(); ++i) {
    const PipeJoint& joint = joints[i];
    const Vec3& before_m = joints[i == 0 ? 0 : i - 1].center_m;
    const Vec3& after_m = joints[std::min(i + 1, joints.size() - 1)].center_m;
    const Vec3 axis = glm::normalize(UnitOrZero(joint.center_m - before_m) +
                                     UnitOrZero(after_m - joint.center_m));
    // Carrying the last ring's direction along keeps the pipe from twisting.
    u = i == 0 ? Across(axis).first
               : glm::normalize(u - axis * glm::dot(u, axis));
    rings_m.push_back(Circle(joint.center_m, u * joint.radius_m,
                             glm::cross(axis, u) * joint.radius_m, sides));
  }
  PointGrid normals = GridNormals(rings_m, /*closed=*/true);
  Reverse(normals);
  Skin(rings_m, normals, /*closed=*/true);
}

void Shapes::Lathe(const Vec3& origin_m, const Vec3& axis,
                   const std::vector<Vec2>& profile_m, int sides) const {
  const auto [u, v] = Across(axis);
  PointGrid rings_m;
  for (const Vec2& point : profile_m) {
    rings_m.push_back(
        Circle(origin_m + axis * point.x, u * point.y, v * point.y, sides));
  }
  PointGrid normals = GridNormals(rings_m, /*closed=*/true);
  Reverse(normals);
  Skin(rings_m, normals, /*closed=*/true);
}

void Shapes::Loft(const PointGrid& rings_m) const {
  PointGrid normals = GridNormals(rings_m, /*closed=*/true);
  double outward_m = 0;
  for (size_t i = 0; i < rings_m.size(); ++i) {
    const Vec3 middle_m = Mean(rings_m[i]);
    for (size_t j = 0; j < rings_m[i].size(); ++j) {
      outward_m += glm::dot(normals[i][j], rings_m[i][j] - middle_m);
    }
  }
  if (outward_m < 0) Reverse(normals);
  Skin(rings_m, normals, /*closed=*/true);
}

void Shapes::Sheet(const PointGrid& rows_m, const Vec3& facing) const {
  PointGrid normals = GridNormals(rows_m, /*closed=*/false);
  double agreement = 0;
  for (const std::vector<Vec3>& row : normals) {
    agreement += glm::dot(Mean(row), facing);
  }
  if (agreement < 0) Reverse(normals);
  Skin(rows_m, normals, /*closed=*/false);
}

void Shapes::Skin(const PointGrid& points_m, const PointGrid& normals,
                  bool closed) const {
  const size_t columns = points_m[0].size();
  // Distances along the middle row and the first column serve the whole grid.
  const std::vector<Vec3>& middle_m = points_m[points_m.size() / 2];
  std::vector<double> u_m{0};
  for (size_t j = 0; j < columns; ++j) {
    u_m.push_back(u_m.back() +
                  glm::distance(middle_m[j], middle_m[(j + 1) % columns]));
  }
  std::vector<double> v_m{0};
  for (size_t i = 1; i < points_m.size(); ++i) {
    v_m.push_back(v_m.back() +
                  glm::distance(points_m[i - 1][0], points_m[i][0]));
  }
  const auto vertex = [&](size_t i, size_t j) {
    return Vertex{points_m[i][j % columns], Vec3f(normals[i][j % columns]),
                  Vec2f(u_m[j], v_m[i])};
  };
  for (size_t i = 0; i + 1 < points_m.size(); ++i) {
    for (size_t j = 0; j + (closed ? 0 : 1) < columns; ++j) {
      Triangle(vertex(i, j), vertex(i + 1, j), vertex(i + 1, j + 1));
      Triangle(vertex(i, j), vertex(i + 1, j + 1), vertex(i, j + 1));
    }
  }
}

}  // namespace roadlens::render
