#ifndef ROADLENS_RENDER_SCENE_MESH_BUILDER_H_
#define ROADLENS_RENDER_SCENE_MESH_BUILDER_H_

#include <cstdint>
#include <vector>

#include "core/vector.h"
#include "render/scene/material.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

struct Vertex {
  Vec3 position_m;
  Vec3f normal;    // Unit length.
  Vec2f uv;        // One unit is one repeat of the texture.
  Vec3f color{1};  // Linear, in [0, 1].
};

// Collects triangles and packs them into meshlets. A triangle's front is the
// side that its vertex normals point to, whatever the order of its corners.
class MeshBuilder {
 public:
  // Positions are stored relative to `origin_m`. Meshes that share vertices
  // meet without cracks if their origins are whole metres, they stay within
  // 256 m of them, and their instances only move them back there. Each
  // material's uv is shifted by whole multiples of 64, so world coordinates
  // keep their precision.
  explicit MeshBuilder(const Vec3& origin_m = {}) : origin_m_(origin_m) {}

  // Equal vertices are merged, and triangles without area dropped.
  void AddTriangle(const MaterialPtr& material, const Vertex& a,
                   const Vertex& b, const Vertex& c);
  // Corners go around the quad; it is split from `a` to `c`.
  void AddQuad(const MaterialPtr& material, const Vertex& a, const Vertex& b,
               const Vertex& c, const Vertex& d);

  bool empty() const { return parts_.empty(); }
  Mesh Build() &&;

 private:
  struct Corner {
    Vec3f position_m;
    MeshVertex attributes;
  };
  struct Part {
    MaterialPtr material;
    Vec2f uv_origin;
    std::vector<Corner> corners;  // Three per triangle.
  };

  Part& PartFor(const MaterialPtr& material, Vec2f uv);
  static void AppendMeshlets(const Part& part, Mesh& mesh);

  Vec3 origin_m_;
  std::vector<Part> parts_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_MESH_BUILDER_H_
