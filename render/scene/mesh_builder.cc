#include "render/scene/mesh_builder.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace roadlens::render {
namespace {

constexpr float kUvPeriod = 64;

// Multiples of 2^-16 m are exact floats up to 256 m, so two meshes hold the
// same point even though their origins differ.
Vec3f Quantize(const Vec3& local_m) {
  return Vec3f(glm::floor(local_m * 0x1p16 + 0.5) * 0x1p-16);
}

MeshVertex PackAttributes(const Vertex& vertex, Vec2f uv_origin) {
  const glm::ivec3 normal(
      glm::floor(glm::clamp(vertex.normal, -1.0F, 1.0F) * 127.0F + 0.5F));
  const glm::ivec3 color(glm::clamp(vertex.color, 0.0F, 1.0F) * 255.0F + 0.5F);
  MeshVertex packed{.uv = vertex.uv - uv_origin};
  for (int axis = 0; axis < 3; ++axis) {
    packed.normal[axis] = static_cast<int8_t>(normal[axis]);
    packed.color[axis] = static_cast<uint8_t>(color[axis]);
  }
  return packed;
}

float UvPerMetre(const Mesh& mesh, const Meshlet& meshlet) {
  float uv_area = 0;
  float area_m2 = 0;
  for (int triangle = 0; triangle < meshlet.triangle_count; ++triangle) {
    const auto [a, b, c] = mesh.Corners(meshlet, triangle);
    const Vec2f ab = mesh.vertices[b].uv - mesh.vertices[a].uv;
    const Vec2f ac = mesh.vertices[c].uv - mesh.vertices[a].uv;
    uv_area += std::abs(ab.x * ac.y - ab.y * ac.x);
    area_m2 += glm::length(glm::cross(mesh.Position(b) - mesh.Position(a),
                                      mesh.Position(c) - mesh.Position(a)));
  }
  return std::sqrt(uv_area / std::max(area_m2, 1e-12F));
}

}  // namespace

MeshBuilder::Part& MeshBuilder::PartFor(const MaterialPtr& material, Vec2f uv) {
  const auto found = std::ranges::find(parts_, material, &Part::material);
  if (found != parts_.end()) return *found;
  return parts_.emplace_back(
      Part{material, glm::trunc(uv / kUvPeriod) * kUvPeriod});
}

void MeshBuilder::AddTriangle(const MaterialPtr& material, const Vertex& a,
                              const Vertex& b, const Vertex& c) {
  std::array<const Vertex*, 3> corners = {&a, &b, &c};
  std::array<Vec3f, 3> at_m;
  for (int i = 0; i < 3; ++i)
    at_m[i] = Quantize(corners[i]->position_m - origin_m_);
  const Vec3 area =
      glm::cross(Vec3(at_m[1] - at_m[0]), Vec3(at_m[2] - at_m[0]));
  const double area_squared = glm::dot(area, area);
  if (area_squared == 0 || !std::isfinite(area_squared)) return;
  if (glm::dot(area, Vec3(a.normal + b.normal + c.normal)) < 0) {
    std::swap(corners[1], corners[2]);
    std::swap(at_m[1], at_m[2]);
  }
  Part& part = PartFor(material, a.uv);
  for (int i = 0; i < 3; ++i) {
    part.corners.push_back(
        {at_m[i], PackAttributes(*corners[i], part.uv_origin)});
  }
}

void MeshBuilder::AddQuad(const MaterialPtr& material, const Vertex& a,
                          const Vertex& b, const Vertex& c, const Vertex& d) {
  AddTriangle(material, a, b, c);
  AddTriangle(material, a, c, d);
}

void MeshBuilder::AppendMeshlets(const Part& part, Mesh& mesh) {
  const size_t corner_count = part.corners.size();
  std::vector<unsigned> indices(corner_count);
  std::vector<Corner> unique(meshopt_generateVertexRemap(
      indices.data(), nullptr, corner_count, part.corners.data(), corner_count,
      sizeof(Corner)));
  meshopt_remapVertexBuffer(unique.data(), part.corners.data(), corner_count,
                            sizeof(Corner), indices.data());

  std::vector<meshopt_Meshlet> groups(meshopt_buildMeshletsBound(
      corner_count, kMaxMeshletVertices, kMaxMeshletTriangles));
  std::vector<unsigned> group_vertices(groups.size() * kMaxMeshletVertices);
  std::vector<uint8_t> group_triangles(groups.size() * kMaxMeshletTriangles *
                                       3);
  groups.resize(meshopt_buildMeshlets(
      groups.data(), group_vertices.data(), group_triangles.data(),
      indices.data(), corner_count, &unique[0].position_m.x, unique.size(),
      sizeof(Corner), kMaxMeshletVertices, kMaxMeshletTriangles,
      /*cone_weight=*/0));

  for (const meshopt_Meshlet& group : groups) {
    Meshlet meshlet{
        .material = part.material.get(),
        .first_vertex = static_cast<uint32_t>(mesh.vertices.size()),
        .first_triangle = static_cast<uint32_t>(mesh.triangles.size()),
        .vertex_count = static_cast<uint16_t>(group.vertex_count),
        .triangle_count = static_cast<uint16_t>(group.triangle_count)};
    Boundsf bounds_m;
    for (unsigned i = 0; i < group.vertex_count; ++i) {
      const Corner& corner = unique[group_vertices[group.vertex_offset + i]];
      bounds_m.Add(corner.position_m);
      mesh.vertices.push_back(corner.attributes);
      for (int axis = 0; axis < 3; ++axis)
        mesh.position_m[axis].push_back(corner.position_m[axis]);
    }
    for (unsigned i = 0; i < group.triangle_count; ++i) {
      const uint8_t* corners = &group_triangles[group.triangle_offset + 3 * i];
      mesh.triangles.push_back(corners[0] | corners[1] << 8 | corners[2] << 16);
    }
    for (int axis = 0; axis < 3; ++axis) {
      mesh.meshlet_center_m[axis].push_back(bounds_m.center()[axis]);
      mesh.meshlet_extent_m[axis].push_back(bounds_m.extent()[axis]);
    }
    meshlet.uv_per_m = UvPerMetre(mesh, meshlet);
    mesh.meshlets.push_back(meshlet);
    mesh.bounds_m.Add(bounds_m);
  }
  mesh.materials.push_back(part.material);
}

Mesh MeshBuilder::Build() && {
  Mesh mesh;
  // Opaque parts go first, to hide what they can before any alpha test.
  std::stable_partition(parts_.begin(), parts_.end(), [](const Part& part) {
    return !part.material->cutout;
  });
  for (const Part& part : parts_) AppendMeshlets(part, mesh);
  mesh.triangle_count = static_cast<int>(mesh.triangles.size());

  const auto pad = [](auto& values) {
    values.resize(values.size() + kMeshPadding);
    values.shrink_to_fit();
  };
  pad(mesh.triangles);
  for (int axis = 0; axis < 3; ++axis) {
    pad(mesh.position_m[axis]);
    pad(mesh.meshlet_center_m[axis]);
    pad(mesh.meshlet_extent_m[axis]);
  }
  mesh.vertices.shrink_to_fit();
  return mesh;
}

}  // namespace roadlens::render
