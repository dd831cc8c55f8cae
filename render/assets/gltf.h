#ifndef ROADLENS_RENDER_ASSETS_GLTF_H_
#define ROADLENS_RENDER_ASSETS_GLTF_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "render/assets/files.h"
#include "render/scene/material.h"
#include "render/scene/mesh_builder.h"

namespace roadlens::render {

// With every use of a mesh counted.
inline constexpr int64_t kMaxGltfTriangles = 30'000'000;
inline constexpr int64_t kMaxGltfVertices = 40'000'000;

// A glTF file's scene, checked and flattened. glTF's (x, y, z) is our (x, z,
// y).
struct Gltf {
  struct Surface {
    Material material;  // Without textures.
    std::string role;   // Its `carla` extra, such as "paint".
    // Indices into `images`, or -1.
    int color_image = -1, normal_image = -1, metal_roughness_image = -1;
    Sampler sampler;  // Of the first of them that it has.
    float normal_scale = 1;
    float alpha_cutoff = 0.5F;  // On the alpha of the colour image.
  };
  // One primitive of one node, with node and texture transforms applied.
  struct Part {
    int surface = 0;
    std::vector<Vertex> vertices;
    std::vector<uint32_t> indices;  // Three a triangle.
    // Of the nearest node, going up, that has a `carla_kind` or `carla_lod`.
    std::string node, kind;
    int lod = -1;
  };

  std::string path;
  std::vector<FileBytes> images;
  std::vector<Surface> surfaces;
  std::vector<Part> parts;
  std::vector<Vec3> lamps_m;  // The scene's `carla_lamps`.
};

// Reads a .gltf or .glb file. NotFound if it, or a file that it names, is
// absent. DataLoss, naming the file, if it is damaged, is over a limit, needs
// what we lack or names a file outside `cache`.
absl::StatusOr<Gltf> ReadGltf(const CacheFolder& cache,
                              const std::string& path);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_GLTF_H_
