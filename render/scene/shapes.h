#ifndef ROADLENS_RENDER_SCENE_SHAPES_H_
#define ROADLENS_RENDER_SCENE_SHAPES_H_

#include <utility>
#include <vector>

#include "core/pose.h"
#include "core/vector.h"
#include "render/scene/material.h"
#include "render/scene/mesh_builder.h"

namespace roadlens::render {

// A point on the axis of a pipe.
struct PipeJoint {
  Vec3 center_m;
  double radius_m = 0;
};

// Rows of equally many points.
using PointGrid = std::vector<std::vector<Vec3>>;

// Draws simple solids into a MeshBuilder, in one material, colour and frame.
// It is a cheap value: derive others from it, as in
//
//   Shapes steel(mesh, painted_metal, {0.2, 0.2, 0.2});
//   steel.At(pose).Tube({0, 0, 0}, {0, 0, 6}, 0.09, 0.06, 8);
//
// Texture coordinates are in metres. `sides` is at least 3.
class Shapes {
 public:
  // `mesh` must outlive this and everything derived from it.
  Shapes(MeshBuilder& mesh, MaterialPtr material, Vec3f color = Vec3f(1))
      : mesh_(&mesh), material_(std::move(material)), color_(color) {}

  Shapes With(MaterialPtr material, Vec3f color = Vec3f(1)) const;
  Shapes Colored(Vec3f color) const;
  // These nest: the new frame is given in the current one.
  Shapes At(const Pose& pose) const;
  Shapes Moved(const Vec3& offset_m) const;
  Shapes Scaled(const Vec3& scale) const;
  Shapes MirroredY() const { return Scaled({1, -1, 1}); }

  // Vertex colours multiply the current colour.
  void Triangle(const Vertex& a, const Vertex& b, const Vertex& c) const;

  // Flat, and fanned from its first corner. It shows the side nearer `facing`.
  // On an upright polygon, u runs level and v up.
  void Polygon(const std::vector<Vec3>& corners_m, const Vec3& facing) const;
  void Disc(const Vec3& center_m, const Vec3& facing, double radius_m,
            int sides) const;
  // The solid that a convex polygon sweeps along `sweep_m`.
  void Prism(const std::vector<Vec3>& corners_m, const Vec3& sweep_m) const;

  // `extent_m` holds half sizes.
  void Box(const Vec3& center_m, const Vec3& extent_m) const;
  // A box whose edges are cut back by `bevel_m` and shaded round: 44 triangles.
  void RoundedBox(const Vec3& center_m, const Vec3& extent_m,
                  double bevel_m) const;
  void Ellipsoid(const Vec3& center_m, const Vec3& radii_m, int sides) const;

  // A cone or cylinder, with flat ends if `capped`.
  void Tube(const Vec3& from_m, const Vec3& to_m, double from_radius_m,
            double to_radius_m, int sides, bool capped = true) const;
  // A smooth, bent tube with open ends.
  void Pipe(const std::vector<PipeJoint>& joints, int sides) const;
  // Turns a profile of (distance along `axis`, radius) about that unit vector.
  // Where the profile advances along the axis, the surface faces away from it.
  void Lathe(const Vec3& origin_m, const Vec3& axis,
             const std::vector<Vec2>& profile_m, int sides) const;

  // A smooth skin over closed rings, facing away from their middle. A repeated
  // ring or point makes a crease; a ring shrunk to a point closes an end.
  void Loft(const PointGrid& rings_m) const;
  // A smooth open sheet that shows the side nearer `facing`.
  void Sheet(const PointGrid& rows_m, const Vec3& facing) const;

 private:
  void Skin(const PointGrid& points_m, const PointGrid& normals,
            bool closed) const;

  MeshBuilder* mesh_;
  MaterialPtr material_;
  Vec3f color_;
  Mat3 basis_{1.0};
  Mat3 normal_basis_{1.0};
  Vec3 origin_m_;
};

// Unit normals of a grid, along (next row - row) x (next point - point), with
// the creases that Loft() describes. `closed` joins each row's ends.
PointGrid GridNormals(const PointGrid& points_m, bool closed);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_SHAPES_H_
