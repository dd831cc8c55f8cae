#ifndef ROADLENS_RENDER_SCENE_MESH_H_
#define ROADLENS_RENDER_SCENE_MESH_H_

#include <array>
#include <cstdint>
#include <vector>

#include "core/vector.h"
#include "render/scene/bounds.h"
#include "render/scene/material.h"

namespace roadlens::render {

inline constexpr int kMaxMeshletVertices = 64;
inline constexpr int kMaxMeshletTriangles = 64;
// Per-axis arrays end in this many spare values, for whole-vector loads.
inline constexpr int kMeshPadding = 8;

// What shading needs of a vertex besides its position.
struct MeshVertex {
  Vec2f uv;
  std::array<int8_t, 4> normal;  // x, y, z times 127.
  std::array<uint8_t, 4> color;  // Linear r, g, b times 255.
};

// A few neighbouring triangles of one material: the unit of culling.
struct Meshlet {
  const Material* material;
  uint32_t first_vertex;
  uint32_t first_triangle;
  uint16_t vertex_count;
  uint16_t triangle_count;
  float uv_per_m;  // Mean texture density.
};

// Triangles as the rasterizer reads them. Make one with MeshBuilder.
struct Mesh {
  std::vector<Meshlet> meshlets;
  // Each meshlet's box, one array per axis.
  std::array<std::vector<float>, 3> meshlet_center_m, meshlet_extent_m;

  std::array<std::vector<float>, 3> position_m;
  std::vector<MeshVertex> vertices;
  // One meshlet vertex index in each of the low three bytes. The front is the
  // side that (b - a) x (c - a) points to.
  std::vector<int32_t> triangles;

  std::vector<MaterialPtr> materials;
  Boundsf bounds_m;
  int triangle_count = 0;

  Vec3f Position(uint32_t vertex) const {
    return {position_m[0][vertex], position_m[1][vertex],
            position_m[2][vertex]};
  }
  // The mesh vertices of a meshlet's triangle.
  std::array<uint32_t, 3> Corners(const Meshlet& meshlet, int triangle) const {
    const uint32_t packed = triangles[meshlet.first_triangle + triangle];
    return {meshlet.first_vertex + (packed & 255),
            meshlet.first_vertex + (packed >> 8 & 255),
            meshlet.first_vertex + (packed >> 16)};
  }
};

// One thing at falling levels of detail. A view draws the last level whose
// error covers at most a pixel; an empty mesh there leaves the thing out.
struct Model {
  struct Level {
    Mesh mesh;
    float error_m = 0;  // How far it strays from the first level; rising.
  };
  std::vector<Level> levels;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_MESH_H_
