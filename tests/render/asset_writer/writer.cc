#include "tests/render/asset_writer/writer.h"

#include <meshoptimizer.h>
#include <stb/stb_image_write.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "absl/strings/str_format.h"

namespace roadlens::render {
namespace {

constexpr int kUnsignedInt = 5125;
constexpr int kFloat = 5126;

void Append(void* file, void* bytes, int size) {
  static_cast<std::string*>(file)->append(static_cast<char*>(bytes), size);
}

int Push(Json& list, const Json& item) {
  list.push_back(item);
  return static_cast<int>(list.size()) - 1;
}

Vec3f YUp(const Vec3f& v) { return {v.x, v.z, v.y}; }

struct Stored {
  Vec3f position, normal, color;
  Vec2f uv;
};

std::string Word(size_t value) {
  const auto word = static_cast<uint32_t>(value);
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

}  // namespace

std::string Png(int width, int height,
                absl::FunctionRef<glm::ivec4(int x, int y)> texel) {
  std::vector<glm::vec<4, uint8_t>> texels(static_cast<size_t>(width) * height);
  for (int i = 0; i < width * height; ++i)
    texels[i] = texel(i % width, i / width);
  std::string file;
  stbi_write_png_to_func(Append, &file, width, height, 4, texels.data(), 0);
  return file;
}

std::string Radiance(int width, int height,
                     absl::FunctionRef<Vec3f(int x, int y)> texel) {
  std::vector<Vec3f> texels(static_cast<size_t>(width) * height);
  for (int i = 0; i < width * height; ++i)
    texels[i] = texel(i % width, i / width);
  std::string file;
  stbi_write_hdr_to_func(Append, &file, width, height, 3, &texels[0].x);
  return file;
}

std::vector<Vertex> Card(const Vec3& corner_m, const Vec3& u_m,
                         const Vec3& v_m) {
  const Vec3f normal(glm::normalize(glm::cross(u_m, v_m)));
  const auto at = [&](double u, double v) {
    return Vertex{corner_m + u * u_m + v * v_m, normal, Vec2f(u, v)};
  };
  return {at(0, 0), at(1, 0), at(1, 1), at(0, 0), at(1, 1), at(0, 1)};
}

std::vector<Vertex> Cuboid(const Vec3& low_m, const Vec3& high_m) {
  Mat3 sides(0.0);
  for (int axis = 0; axis < 3; ++axis)
    sides[axis][axis] = high_m[axis] - low_m[axis];
  std::vector<Vertex> corners;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3& u_m = sides[(axis + 1) % 3];
    const Vec3& v_m = sides[(axis + 2) % 3];
    for (const auto& face :
         {Card(low_m, v_m, u_m), Card(low_m + sides[axis], u_m, v_m)})
      corners.insert(corners.end(), face.begin(), face.end());
  }
  return corners;
}

GltfWriter::GltfWriter()
    : json(Json::parse(
          R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]})")) {}

int GltfWriter::AddView(std::span<const std::byte> bytes, int stride) {
  Json view = {{"buffer", 0},
               {"byteOffset", buffer.size()},
               {"byteLength", bytes.size()}};
  if (stride > 0) view["byteStride"] = stride;
  buffer.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  buffer.resize((buffer.size() + 3) / 4 * 4);
  json["buffers"][0]["byteLength"] = buffer.size();
  return Push(json["bufferViews"], view);
}

int GltfWriter::AddTexture(const std::string& png) {
  const int view = AddView(std::as_bytes(std::span(png)));
  const int image =
      Push(json["images"], {{"bufferView", view}, {"mimeType", "image/png"}});
  return Push(json["textures"], {{"source", image}});
}

int GltfWriter::AddMaterial(const Json& material) {
  return Push(json["materials"], material);
}

int GltfWriter::AddMaterial(const Vec3f& color, const std::string& role) {
  Json material;
  material["pbrMetallicRoughness"] = {
      {"baseColorFactor", {color.r, color.g, color.b, 1}},
      {"metallicFactor", 0}};
  if (!role.empty()) material["extras"]["carla"] = role;
  return AddMaterial(material);
}

Json GltfWriter::AddPrimitive(int material, std::span<const Vertex> corners) {
  std::vector<Stored> stored;
  for (const Vertex& v : corners)
    stored.push_back({YUp(v.position_m), YUp(v.normal), v.color, v.uv});
  // Swapping two axes turned the winding over.
  for (size_t i = 0; i < stored.size(); i += 3)
    std::swap(stored[i + 1], stored[i + 2]);
  std::vector<unsigned> indices(stored.size());
  const size_t count =
      meshopt_generateVertexRemap(indices.data(), nullptr, stored.size(),
                                  stored.data(), stored.size(), sizeof(Stored));
  meshopt_remapVertexBuffer(stored.data(), stored.data(), stored.size(),
                            sizeof(Stored), indices.data());
  stored.resize(count);

  const int view = AddView(std::as_bytes(std::span(stored)), sizeof(Stored));
  const auto attribute = [&](size_t offset, const char* type) {
    return Push(json["accessors"], {{"bufferView", view},
                                    {"byteOffset", offset},
                                    {"componentType", kFloat},
                                    {"count", count},
                                    {"type", type}});
  };
  Json primitive = {{"material", material}};
  primitive["attributes"] = {
      {"POSITION", attribute(offsetof(Stored, position), "VEC3")},
      {"NORMAL", attribute(offsetof(Stored, normal), "VEC3")},
      {"COLOR_0", attribute(offsetof(Stored, color), "VEC3")},
      {"TEXCOORD_0", attribute(offsetof(Stored, uv), "VEC2")}};
  const int index_view = AddView(std::as_bytes(std::span(indices)));
  primitive["indices"] =
      Push(json["accessors"], {{"bufferView", index_view},
                               {"componentType", kUnsignedInt},
                               {"count", indices.size()},
                               {"type", "SCALAR"}});
  return primitive;
}

Json& GltfWriter::AddNode(const Triangles& triangles) {
  Json primitives;
  for (const auto& [material, corners] : triangles)
    primitives.push_back(AddPrimitive(material, corners));
  const int mesh = Push(json["meshes"], {{"primitives", primitives}});
  const int node = Push(json["nodes"], {{"mesh", mesh}});
  json["scenes"][0]["nodes"].push_back(node);
  return json["nodes"][node];
}

Json& GltfWriter::AddTileNode(const std::string& kind, glm::ivec2 tile, int lod,
                              const Triangles& triangles) {
  Json& node = AddNode(triangles);
  node["name"] = absl::StrFormat("%s_%d_%d_lod%d", kind, tile.x, tile.y, lod);
  node["extras"] = {{"carla_kind", kind}, {"carla_lod", lod}};
  return node;
}

std::string GltfWriter::Glb() const {
  std::string text = json.dump();
  text.resize((text.size() + 3) / 4 * 4, ' ');
  return "glTF" + Word(2) + Word(28 + text.size() + buffer.size()) +
         Word(text.size()) + "JSON" + text + Word(buffer.size()) + "BIN" +
         '\0' + buffer;
}

TestCache::TestCache() : manifest({{"format", 1}, {"entries", Json::array()}}) {
  std::string parent =
      std::filesystem::temp_directory_path() / "roadlens-XXXXXX";
  if (mkdtemp(parent.data()) == nullptr)
    throw std::runtime_error("cannot make " + parent);
  folder_ = std::filesystem::path(parent) / "cache";
  std::filesystem::create_directory(folder_);
}

TestCache::~TestCache() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_.parent_path(), ignored);
}

void TestCache::Write(const std::string& path, const std::string& bytes) const {
  std::filesystem::create_directories((folder_ / path).parent_path());
  std::ofstream(folder_ / path, std::ios::binary) << bytes;
}

Json& TestCache::Bind(const std::string& key, const std::string& kind,
                      const std::string& bytes) {
  Write(key, bytes);
  const char* role = kind == "texture_set" ? "albedo"
                     : kind == "hdri"      ? "hdri"
                                           : "model";
  const Json file = {{"role", role}, {"path", key}, {"url", nullptr}};
  manifest["bindings"][key] = key;
  manifest["entries"].push_back({{"id", key},
                                 {"kind", kind},
                                 {"license", "CC-BY-4.0"},
                                 {"author", "roadlens"},
                                 {"source", "a test"},
                                 {"provenance", "generated"},
                                 {"forward", "+x"},
                                 {"tile_meters", 2},
                                 {"files", Json::array({file})}});
  return manifest["entries"].back();
}

absl::StatusOr<std::unique_ptr<const Registry>> TestCache::Open() {
  Write("../manifest.json", manifest.dump());
  return Registry::Open(
      folder_.parent_path() / "manifest.json", folder_,
      [lines = log](const std::string& line) { lines->push_back(line); });
}

}  // namespace roadlens::render
