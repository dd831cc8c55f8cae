#include "tests/render/asset_writer/generated.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "render/assets/package.h"
#include "tests/render/asset_writer/writer.h"

namespace roadlens::render {
namespace {

double SignedPower(double value, double power) {
  return std::copysign(std::pow(std::abs(value), power), value);
}

// Adds a surface over the unit square. Its front is toward along v x along u.
void AddPatch(absl::FunctionRef<Vec3(Vec2)> point_m, glm::ivec2 cells,
              absl::FunctionRef<int(const Vec3&)> material_at,
              Triangles& triangles) {
  const auto vertex = [&](int x, int y) {
    const Vec2 at = glm::clamp(Vec2(x, y) / Vec2(cells), {0, 1e-3}, {1, 0.999});
    const auto slope = [&](Vec2 step) {
      return point_m(at + step) - point_m(at - step);
    };
    return Vertex{
        point_m(at),
        glm::normalize(glm::cross(slope({0, 5e-4}), slope({5e-4, 0}))), at};
  };
  for (int y = 0; y < cells.y; ++y) {
    for (int x = 0; x < cells.x; ++x) {
      const Vertex a = vertex(x, y);
      const Vertex c = vertex(x + 1, y + 1);
      std::vector<Vertex>& corners = triangles[material_at(a.position_m)];
      corners.insert(corners.end(),
                     {a, vertex(x, y + 1), c, a, c, vertex(x + 1, y)});
    }
  }
}

// From the top down, with `power` 1 for a sphere and less for a rounded box.
Vec3 Superellipsoid(Vec2 at, double power) {
  const double ring = SignedPower(std::sin(kPi * at.y), power);
  return {ring * SignedPower(std::cos(2 * kPi * at.x), power),
          ring * SignedPower(std::sin(2 * kPi * at.x), power),
          SignedPower(std::cos(kPi * at.y), power)};
}

const char* KindOf(Tag tag) {
  constexpr std::pair<Tag, const char*> kKinds[] = {
      {Tag::kRoad, "road"},
      {Tag::kRoadLine, "road_line"},
      {Tag::kSidewalk, "sidewalk"},
      {Tag::kTerrain, "terrain"},
      {Tag::kBuilding, "building"},
      {Tag::kWall, "wall"},
      {Tag::kFence, "fence"},
      {Tag::kPole, "pole"},
      {Tag::kVegetation, "vegetation"},
      {Tag::kCar, "parked_vehicle"},
      {Tag::kTrafficLight, "traffic_light"},
      {Tag::kTrafficSign, "traffic_sign"}};
  for (const auto& [known, kind] : kKinds) {
    if (known == tag) return kind;
  }
  return "prop";
}

std::string PngOf(const Texture& texture) {
  return Png(texture.size(), texture.size(), [&](int x, int y) {
    const auto bits =
        static_cast<uint32_t>(texture.texels()[y * (texture.size() + 1) + x]);
    const glm::uvec4 bytes =
        glm::uvec4(bits, bits >> 8, bits >> 16, bits >> 24) & 255U;
    // From a gamma of 2 to about sRGB's.
    return glm::ivec4(255.0 * glm::pow(Vec3(bytes) / 255.0, Vec3(2 / 2.2)),
                      bytes.a);
  });
}

// Appends a triangle as `splits` squared smaller ones.
void Split(const std::array<Vertex, 3>& v, int splits,
           std::vector<Vertex>& corners) {
  const auto at = [&](int i, int j) {
    const Vec3 w = Vec3(splits - i - j, i, j) / static_cast<double>(splits);
    const Vec3f f(w);
    return Vertex{
        v[0].position_m * w.x + v[1].position_m * w.y + v[2].position_m * w.z,
        v[0].normal * f.x + v[1].normal * f.y + v[2].normal * f.z,
        v[0].uv * f.x + v[1].uv * f.y + v[2].uv * f.z,
        v[0].color * f.x + v[1].color * f.y + v[2].color * f.z};
  };
  for (int i = 0; i < splits; ++i) {
    for (int j = 0; i + j < splits; ++j) {
      corners.insert(corners.end(), {at(i, j), at(i + 1, j), at(i, j + 1)});
      if (i + j + 1 == splits) continue;
      corners.insert(corners.end(),
                     {at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)});
    }
  }
}

class Exporter {
 public:
  explicit Exporter(const Bounds& area_m) : area_m_(area_m) {}

  void Add(const Instance& instance, int lod) {
    // Ground stays whole, so that near and far tiles meet.
    const bool is_ground = instance.tag == Tag::kGround;
    const std::vector<Model::Level>& levels = instance.model->levels;
    size_t level = lod == 0 || is_ground ? 0 : levels.size() - 1;
    if (level > 0 && levels[level].mesh.meshlets.empty()) --level;
    const Mesh& mesh = levels[level].mesh;
    for (const Meshlet& meshlet : mesh.meshlets) {
      const Material& material = *meshlet.material;
      const Tag tag =
          material.tag == Tag::kUnlabeled ? instance.tag : material.tag;
      for (int i = 0; i < meshlet.triangle_count; ++i) {
        std::array<Vertex, 3> corners;
        std::ranges::transform(mesh.Corners(meshlet, i), corners.begin(),
                               [&](uint32_t index) {
                                 return Place(instance, mesh, material, index);
                               });
        const Vec3 at_m =
            is_ground ? corners[0].position_m : instance.placement.position_m;
        if (!area_m_.Overlaps({at_m, at_m})) continue;
        const glm::ivec2 tile(glm::floor(Vec2(at_m) / kPackageTileM));
        std::vector<Vertex>& list =
            nodes_[{tile.x, tile.y, KindOf(tag), lod}][Number(material)];
        list.insert(list.end(), corners.begin(), corners.end());
        near_count_ += lod == 0 ? 1 : 0;
      }
    }
  }

  std::string Finish(const std::vector<Lamp>& lamps, int64_t near_triangles) {
    const auto splits = static_cast<int>(std::ceil(std::sqrt(
        static_cast<double>(near_triangles) / std::max(near_count_, 1.0))));
    for (const auto& [key, triangles] : nodes_) {
      const auto& [x, y, kind, lod] = key;
      Triangles finer;
      for (const auto& [material, corners] : triangles) {
        for (size_t i = 0; i < corners.size(); i += 3) {
          Split({corners[i], corners[i + 1], corners[i + 2]},
                lod == 0 ? splits : 1, finer[material]);
        }
      }
      writer_.AddTileNode(kind, {x, y}, lod, finer);
    }
    Json& numbers = writer_.json["scenes"][0]["extras"]["carla_lamps"];
    for (const Lamp& lamp : lamps) {
      for (const int axis : {0, 2, 1}) numbers.push_back(lamp.position_m[axis]);
    }
    return writer_.Glb();
  }

 private:
  static Vertex Place(const Instance& instance, const Mesh& mesh,
                      const Material& material, uint32_t index) {
    const MeshVertex& vertex = mesh.vertices[index];
    const Mat3f& basis = instance.placement.basis;
    const Vec3f normal(vertex.normal[0], vertex.normal[1], vertex.normal[2]);
    const Vec3f color(vertex.color[0], vertex.color[1], vertex.color[2]);
    const Vec3f tint =
        material.tint < 0 ? Vec3f(1) : instance.tints[material.tint];
    return {instance.placement.position_m + Vec3(basis * mesh.Position(index)),
            glm::normalize(basis * normal), vertex.uv,
            glm::min(color / 255.0F * tint * material.base_color, 1.0F)};
  }

  int Number(const Material& material) {
    const auto [known, is_new] = materials_.try_emplace(&material);
    if (!is_new) return known->second;
    known->second = writer_.AddMaterial(
        Vec3f(1), material.name == "street_lamp" ? "lamp" : "");
    const int texture =
        material.albedo ? writer_.AddTexture(PngOf(*material.albedo)) : -1;
    Json& json = writer_.json["materials"][known->second];
    json["name"] = material.name;
    json["doubleSided"] = material.double_sided;
    json["alphaMode"] = material.cutout ? "MASK" : "OPAQUE";
    json["pbrMetallicRoughness"]["roughnessFactor"] = material.roughness;
    if (texture >= 0)
      json["pbrMetallicRoughness"]["baseColorTexture"]["index"] = texture;
    return known->second;
  }

  Bounds area_m_;
  GltfWriter writer_;
  std::map<const Material*, int> materials_;
  std::map<std::tuple<int, int, std::string, int>, Triangles> nodes_;
  double near_count_ = 0;
};

}  // namespace

std::string DenseCar() {
  GltfWriter writer;
  const int paint = writer.AddMaterial(Vec3f(1), "paint");
  const int dark = writer.AddMaterial(Vec3f(0.02F));
  const int heads = writer.AddMaterial(Vec3f(0.8F), "heads");
  const int tails = writer.AddMaterial(Vec3f(0.3F, 0, 0), "tails");
  const int grain = writer.AddTexture(Png(512, 512, [](int x, int y) {
    return glm::ivec4(glm::ivec3(235 + (x * 7 + y * 13) % 20), 255);
  }));
  Json& finish = writer.json["materials"][paint]["pbrMetallicRoughness"];
  finish["roughnessFactor"] = 0.3;
  finish["baseColorTexture"]["index"] = grain;

  const auto body_m = [](Vec2 at) {
    Vec3 point = Superellipsoid(at, 0.45);
    const double cabin = std::exp(-std::pow(2 * point.x + 0.25, 4));
    point.y *= 1 + 0.015 * std::sin(14 * point.z) * std::cos(9 * point.x);
    point.z *= point.z > 0 ? 1 + 1.5 * cabin : 1;
    return point * Vec3(2.3, 0.9, 0.36) + Vec3(0, 0, 0.56);
  };
  const auto part_at = [&](const Vec3& at_m) {
    if (std::abs(at_m.x) > 2.1 && std::abs(at_m.y) > 0.45 &&
        std::abs(at_m.z - 0.68) < 0.08)
      return at_m.x > 0 ? heads : tails;
    return at_m.z > 1 && at_m.z < 1.33 ? dark : paint;
  };
  Triangles triangles;
  AddPatch(body_m, {140, 100}, part_at, triangles);
  for (const Vec2& hub_m :
       {Vec2(1.4, 0.82), {1.4, -0.82}, {-1.4, 0.82}, {-1.4, -0.82}}) {
    const auto wheel_m = [&](Vec2 at) {
      return Superellipsoid(at, 0.9) * Vec3(0.33, 0.14, 0.33) +
             Vec3(hub_m, 0.33);
    };
    AddPatch(
        wheel_m, {40, 22}, [&](const Vec3&) { return dark; }, triangles);
  }
  writer.AddNode(triangles);
  return writer.Glb();
}

std::string PackageOf(const Scene& town, const Bounds& area_m,
                      int64_t near_triangles) {
  Exporter exporter(area_m);
  for (const Instance& instance : town.instances()) {
    for (const int lod : {0, 1}) exporter.Add(instance, lod);
  }
  return exporter.Finish(town.lamps(), near_triangles);
}

}  // namespace roadlens::render
