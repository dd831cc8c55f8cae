#ifndef ROADLENS_TESTS_RENDER_ASSET_WRITER_WRITER_H_
#define ROADLENS_TESTS_RENDER_ASSET_WRITER_WRITER_H_

// Writes assets in the formats that the registry reads. Errors throw.

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "render/assets/registry.h"
#include "render/scene/mesh_builder.h"

namespace roadlens::render {

using Json = nlohmann::json;

// `texel` gives bytes: red, green, blue and alpha.
std::string Png(int width, int height,
                absl::FunctionRef<glm::ivec4(int x, int y)> texel);
std::string Radiance(int width, int height,
                     absl::FunctionRef<Vec3f(int x, int y)> texel);

// Three corners a triangle, in our frame, by material.
using Triangles = std::map<int, std::vector<Vertex>>;

// The parallelogram from `corner_m` along `u_m` and `v_m`, facing u x v.
std::vector<Vertex> Card(const Vec3& corner_m, const Vec3& u_m,
                         const Vec3& v_m);
std::vector<Vertex> Cuboid(const Vec3& low_m, const Vec3& high_m);

class GltfWriter {
 public:
  GltfWriter();

  // These return indices.
  int AddTexture(const std::string& png);
  int AddMaterial(const Json& material);
  // A matte material of one linear colour.
  int AddMaterial(const Vec3f& color, const std::string& role = "");

  // These add a root node and return it, until the next is added.
  Json& AddNode(const Triangles& triangles);
  Json& AddTileNode(const std::string& kind, glm::ivec2 tile, int lod,
                    const Triangles& triangles);

  std::string Glb() const;

  Json json;
  std::string buffer;

 private:
  int AddView(std::span<const std::byte> bytes, int stride = 0);
  Json AddPrimitive(int material, std::span<const Vertex> corners);
};

// A temporary cache folder and its manifest.
class TestCache {
 public:
  TestCache();
  TestCache(const TestCache&) = delete;
  TestCache& operator=(const TestCache&) = delete;
  ~TestCache();

  // The manifest is in its parent.
  const std::filesystem::path& folder() const { return folder_; }
  void Write(const std::string& path, const std::string& bytes) const;

  // Binds `key` to a new entry of that id, whose main file is at the path
  // `key`. Returns the entry, until the next is added.
  Json& Bind(const std::string& key, const std::string& kind,
             const std::string& bytes);

  absl::StatusOr<std::unique_ptr<const Registry>> Open();

  Json manifest;
  // The registry may outlive this.
  std::shared_ptr<std::vector<std::string>> log =
      std::make_shared<std::vector<std::string>>();

 private:
  std::filesystem::path folder_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_ASSET_WRITER_WRITER_H_
