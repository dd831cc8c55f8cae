#include "render/assets/package.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/parallel.h"
#include "render/actors/materials.h"
#include "render/assets/gltf_model.h"

namespace roadlens::render {
namespace {

// Shadow maps belong to no camera, and take far meshes for texels this large.
constexpr float kFarErrorM = 0.25F;
// Keeps paint above a road in the same plane.
constexpr double kPaintLiftM = 0.002;

struct Kind {
  const char* name;
  Tag tag;
  Wetting wetting = Wetting::kNone;  // Only the ground gets wet.
  bool casts_shadow = false;
};

// The first is also for kinds that are not here.
constexpr Kind kKinds[] = {
    {"prop", Tag::kStatic},
    {"road", Tag::kRoad, Wetting::kPaved},
    {"road_line", Tag::kRoadLine, Wetting::kPaved},
    {"sidewalk", Tag::kSidewalk, Wetting::kPaved},
    {"ground", Tag::kGround, Wetting::kPaved},
    {"terrain", Tag::kTerrain, Wetting::kDarkens},
    {"building", Tag::kBuilding, Wetting::kNone, true},
    {"wall", Tag::kWall, Wetting::kNone, true},
    {"vegetation", Tag::kVegetation, Wetting::kNone, true},
    {"parked_vehicle", Tag::kCar, Wetting::kNone, true},
    {"water", Tag::kWater},
    {"rail", Tag::kRailTrack},
    {"fence", Tag::kFence},
    {"pole", Tag::kPole},
    {"traffic_light", Tag::kTrafficLight},
    {"traffic_sign", Tag::kTrafficSign}};

int KindOf(const Gltf::Part& part) {
  for (int i = 0; i < std::ssize(kKinds); ++i) {
    if (part.kind == kKinds[i].name) return i;
  }
  return 0;
}

using TileIndex = std::pair<int, int>;

// From a name such as road_line_-2_3_lod0, or else from where the part is.
TileIndex TileOf(const Gltf::Part& part, const Bounds& bounds_m) {
  const glm::ivec2 holder(glm::floor(Vec2(bounds_m.center()) / kPackageTileM));
  const std::vector<absl::string_view> words = absl::StrSplit(part.node, '_');
  TileIndex named;
  if (words.size() >= 4 && absl::SimpleAtoi(words.end()[-3], &named.first) &&
      absl::SimpleAtoi(words.end()[-2], &named.second) &&
      // A name far from its mesh would cost the mesh its precision.
      glm::distance(Vec2(holder), Vec2(named.first, named.second)) < 32)
    return named;
  return {holder.x, holder.y};
}

struct Tile {
  Vec3 Origin(const TileIndex& index) const {
    const double z_m = ground_m.empty() ? all_m.min.z : ground_m.center().z;
    return {(Vec2(index.first, index.second) + 0.5) * kPackageTileM,
            std::round(z_m)};
  }

  std::map<int, std::vector<const Gltf::Part*>> parts_by_kind;
  Bounds ground_m, all_m;
  bool has_far = false;
};

std::map<TileIndex, Tile> SortIntoTiles(const Gltf& gltf) {
  std::map<TileIndex, Tile> tiles;
  for (const Gltf::Part& part : gltf.parts) {
    const int kind = KindOf(part);
    // The map's own signals are drawn instead, as they can change.
    if (kKinds[kind].tag == Tag::kTrafficLight ||
        kKinds[kind].tag == Tag::kTrafficSign || part.indices.empty())
      continue;
    Bounds bounds_m;
    for (const uint32_t index : part.indices)
      bounds_m.Add(part.vertices[index].position_m);
    Tile& tile = tiles[TileOf(part, bounds_m)];
    tile.parts_by_kind[kind].push_back(&part);
    tile.all_m.Add(bounds_m);
    if (kKinds[kind].wetting != Wetting::kNone) tile.ground_m.Add(bounds_m);
    tile.has_far |= part.lod == 1;
  }
  return tiles;
}

// By surface and kind.
using Materials = std::map<std::pair<int, int>, MaterialPtr>;

Materials MakeMaterials(const Gltf& gltf, const std::string& entry_id) {
  Materials materials;
  for (const Gltf::Part& part : gltf.parts) {
    const int index = KindOf(part);
    MaterialPtr& shared = materials[{part.surface, index}];
    if (shared != nullptr) continue;
    const Kind& kind = kKinds[index];
    const Gltf::Surface& surface = gltf.surfaces[part.surface];
    Material material = MaterialFor(surface, entry_id);
    // No actor gives a parked vehicle's paint a colour.
    if (material.tint >= 0) material.base_color = surface.material.base_color;
    material.tag = kind.tag;
    material.wetting = kind.wetting;
    material.casts_shadow = kind.casts_shadow;
    if (kind.tag == Tag::kVegetation && material.cutout)
      material.translucency = 0.3F;
    shared = Share(std::move(material));
  }
  return materials;
}

struct PiecePlan {
  Mesh MakeMesh(const Materials& materials, const Vec3& origin_m,
                int lod) const {
    const double lift_m = kKinds[kind].tag == Tag::kRoadLine ? kPaintLiftM : 0;
    MeshBuilder mesh(origin_m - Vec3(0, 0, lift_m));
    for (const Gltf::Part* part : parts) {
      if (part->lod >= 0 && part->lod != lod) continue;
      const MaterialPtr& material = materials.at({part->surface, kind});
      const auto corner = [&](size_t i) -> const Vertex& {
        return part->vertices[part->indices[i]];
      };
      for (size_t i = 0; i < part->indices.size(); i += 3)
        mesh.AddTriangle(material, corner(i), corner(i + 1), corner(i + 2));
    }
    return std::move(mesh).Build();
  }

  int kind;
  std::span<const Gltf::Part* const> parts;
  bool has_far;
};

}  // namespace

Package MakePackage(const Gltf& gltf, const std::string& entry_id) {
  const Materials materials = MakeMaterials(gltf, entry_id);
  const std::map<TileIndex, Tile> tiles = SortIntoTiles(gltf);
  Package package{.lamps_m = gltf.lamps_m};
  std::vector<PiecePlan> plans;
  for (const auto& [index, tile] : tiles) {
    for (const auto& [kind, parts] : tile.parts_by_kind) {
      plans.push_back({kind, parts, tile.has_far});
      package.pieces.push_back(
          {.origin_m = tile.Origin(index),
           .tag = kKinds[kind].tag,
           .is_ground = kKinds[kind].wetting != Wetting::kNone});
    }
  }
  ParallelFor(static_cast<int>(plans.size()), [&](int i) {
    Package::Piece& piece = package.pieces[i];
    std::vector<Model::Level>& levels = piece.model.levels;
    levels.push_back({plans[i].MakeMesh(materials, piece.origin_m, 0)});
    if (!plans[i].has_far) return;
    Mesh far = plans[i].MakeMesh(materials, piece.origin_m, 1);
    // What has only one of the two casts its shadow with that one.
    const float error_m = levels[0].mesh.meshlets.empty() ? 0
                          : far.meshlets.empty()
                              ? std::numeric_limits<float>::infinity()
                              : kFarErrorM;
    levels.push_back({std::move(far), error_m});
  });
  return package;
}

}  // namespace roadlens::render
