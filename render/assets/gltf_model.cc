#include "render/assets/gltf_model.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <array>
#include <utility>

#include "render/actors/materials.h"

namespace roadlens::render {
namespace {

// Over the model's longest side. A level is drawn once that side is under the
// inverse in pixels.
constexpr std::array<float, 7> kErrors = {0.0007F, 0.0015F, 0.003F, 0.006F,
                                          0.012F,  0.025F,  0.05F};
// From this error on, a mesh with too many seams to collapse is clustered.
constexpr float kSloppyError = 0.02F;
// Leaves are thinned once this many pixels would hold one.
constexpr float kLeafPx = 2;

// Without padding, as meshoptimizer compares bytes.
struct Corner {
  Vec3f position;
  Vec3f normal;
  Vec2f uv;
  Vec3f color;
  int surface;
};

// All the materials are simplified together, so that they stay joined.
struct Soup {
  void Weld() {
    std::vector<unsigned> remap(corners.size());
    const size_t unique = meshopt_generateVertexRemap(
        remap.data(), indices.data(), indices.size(), corners.data(),
        corners.size(), sizeof(Corner));
    meshopt_remapIndexBuffer(indices.data(), indices.data(), indices.size(),
                             remap.data());
    meshopt_remapVertexBuffer(corners.data(), corners.data(), corners.size(),
                              sizeof(Corner), remap.data());
    corners.resize(unique);
  }

  std::vector<unsigned> Simplify(float error) const {
    if (error == 0 || indices.empty()) return indices;
    const float* points = &corners[0].position.x;
    const float relative =
        error / meshopt_simplifyScale(points, corners.size(), sizeof(Corner));
    std::vector<unsigned> kept(indices.size());
    size_t count = meshopt_simplify(kept.data(), indices.data(), indices.size(),
                                    points, corners.size(), sizeof(Corner), 0,
                                    relative, 0, nullptr);
    // About a triangle for each pixel that it covers.
    const size_t enough = 3 * static_cast<size_t>(0.5F / (error * error));
    if (error >= kSloppyError && count > enough) {
      count = meshopt_simplifySloppy(kept.data(), indices.data(),
                                     indices.size(), points, corners.size(),
                                     sizeof(Corner), enough, relative, nullptr);
    }
    kept.resize(count);
    return kept;
  }

  std::vector<Corner> corners;
  std::vector<unsigned> indices;
};

void AddTriangle(std::span<const MaterialPtr> materials,
                 const std::array<Corner, 3>& corners, MeshBuilder& mesh) {
  const auto vertex = [&](int i) {
    const Corner& corner = corners[i];
    return Vertex{corner.position, corner.normal, corner.uv, corner.color};
  };
  mesh.AddTriangle(materials[corners[0].surface], vertex(0), vertex(1),
                   vertex(2));
}

std::array<Corner, 3> CornersAt(const Soup& soup, const unsigned* first) {
  return {soup.corners[first[0]], soup.corners[first[1]],
          soup.corners[first[2]]};
}

// Collapsing edges would strip a tree of its leaves. Instead, of n triangles
// too small to see, one stays and grows to the area of all n.
void AddThinned(const Soup& leaves, std::span<const MaterialPtr> materials,
                float error, MeshBuilder& mesh) {
  const float least_area = kLeafPx * kLeafPx * error * error;
  float owed = 0;
  for (size_t i = 0; i < leaves.indices.size(); i += 3) {
    std::array<Corner, 3> corners = CornersAt(leaves, &leaves.indices[i]);
    const auto [a, b, c] = std::array{corners[0].position, corners[1].position,
                                      corners[2].position};
    const float area = glm::length(glm::cross(b - a, c - a)) / 2;
    if (area < least_area) {
      owed += area;
      if (owed < least_area) continue;
      const Vec3f middle = (a + b + c) / 3.0F;
      const float growth = std::sqrt(std::exchange(owed, 0) / area);
      for (Corner& corner : corners)
        corner.position = middle + (corner.position - middle) * growth;
    }
    AddTriangle(materials, corners, mesh);
  }
}

// The opaque triangles, and the cut-out ones, in the model's frame.
std::array<Soup, 2> MakeSoups(const Gltf& gltf, Vec2 forward) {
  const Mat3 turn(forward.x, -forward.y, 0, forward.y, forward.x, 0, 0, 0, 1);
  Bounds bounds;
  for (const Gltf::Part& part : gltf.parts) {
    for (const uint32_t index : part.indices)
      bounds.Add(turn * part.vertices[index].position_m);
  }
  const Vec3 size = bounds.max - bounds.min;
  const double longest = std::max({size.x, size.y, size.z});
  if (bounds.empty() || longest == 0) return {};
  const Vec3 foot(Vec2(bounds.center()), bounds.min.z);
  std::array<Soup, 2> soups;
  for (const Gltf::Part& part : gltf.parts) {
    Soup& soup = soups[gltf.surfaces[part.surface].material.cutout ? 1 : 0];
    const auto first = static_cast<unsigned>(soup.corners.size());
    for (const uint32_t index : part.indices)
      soup.indices.push_back(first + index);
    for (const Vertex& vertex : part.vertices) {
      soup.corners.push_back({(turn * vertex.position_m - foot) / longest,
                              Mat3f(turn) * vertex.normal, vertex.uv,
                              vertex.color, part.surface});
    }
  }
  return soups;
}

}  // namespace

Material MaterialFor(const Gltf::Surface& surface,
                     const std::string& entry_id) {
  Material material = surface.material;
  material.name = entry_id + "/" + material.name;
  if (surface.role == "paint") {
    material.base_color = Vec3f(1);
    material.tint = kPaintTint;
    material.clear_coat = 1;
  } else if (surface.role == "heads" || surface.role == "tails") {
    material.glow = surface.role == "heads" ? Glow::kHeadLamp : Glow::kTailLamp;
    material.emission_nits =
        SharedMaterials().lamp(material.glow)->emission_nits;
  } else if (surface.role == "lamp") {
    material.glow = Glow::kNight;
    material.emission_nits = kStreetLensNits;
  }
  return material;
}

absl::StatusOr<Model> MakeModel(const Gltf& gltf, const AssetEntry& entry) {
  std::vector<MaterialPtr> materials;
  materials.reserve(gltf.surfaces.size());
  for (const Gltf::Surface& surface : gltf.surfaces)
    materials.push_back(Share(MaterialFor(surface, entry.credit.id)));
  std::array<Soup, 2> soups = MakeSoups(gltf, entry.forward);
  Soup& solid = soups[0];
  if (!solid.indices.empty()) solid.Weld();

  const auto build = [&](float error) {
    MeshBuilder mesh;
    const std::vector<unsigned> kept = solid.Simplify(error);
    for (size_t i = 0; i < kept.size(); i += 3)
      AddTriangle(materials, CornersAt(solid, &kept[i]), mesh);
    AddThinned(soups[1], materials, error, mesh);
    return Model::Level{std::move(mesh).Build(), error};
  };
  Model model;
  model.levels.push_back(build(0));
  if (model.levels[0].mesh.triangle_count == 0)
    return Corrupt(gltf.path, "it has no triangles");
  for (const float error : kErrors) {
    Model::Level level = build(error);
    const int count = level.mesh.triangle_count;
    if (count > 0 && count < 0.8 * model.levels.back().mesh.triangle_count)
      model.levels.push_back(std::move(level));
  }
  return model;
}

}  // namespace roadlens::render
