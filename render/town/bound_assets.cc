#include "render/town/bound_assets.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "render/actors/materials.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

// Meshes shift their uv by multiples of this, which must be whole tiles.
constexpr double kUvPeriod = 64;
// And whole repeats of a variation map, each over this many tiles.
constexpr double kTilesPerVariation = 8;

// The linear value of the texel of a colour texture that holds `uv`.
Vec4f TexelAt(const Texture& texture, Vec2f uv, int level) {
  const int side = texture.size(level);
  const glm::ivec2 at =
      glm::ivec2(glm::floor(uv * static_cast<float>(side))) & (side - 1);
  const auto bits = static_cast<uint32_t>(
      texture
          .texels()[texture.level_offsets()[level] + at.y * (side + 1) + at.x]);
  const Vec4f stored =
      Vec4f(glm::uvec4(bits, bits >> 8, bits >> 16, bits >> 24) & 255U) /
      255.0F;
  return {Vec3f(stored) * Vec3f(stored), stored.a};
}

// Puts `set` on `target`, one unit of whose uv is `unit_m`.
void Cover(const TextureSet* set, Vec2 unit_m, Vec3f base_color,
           MaterialPtr& target) {
  if (set == nullptr) return;
  Material material = *target;
  material.base_color = base_color;
  material.albedo = set->albedo;
  // A tunnel's floor is matte on purpose.
  if (material.wetting != Wetting::kNone || material.tint >= 0) {
    material.relief = set->relief;
    if (set->has_roughness) material.roughness = 1;
  }
  const Vec2 tiles = unit_m * kUvPeriod / set->tile_m;
  const bool varies = std::min(tiles.x, tiles.y) >= 8 * kTilesPerVariation;
  const double step = varies ? kTilesPerVariation : 1;
  if (!varies) material.variation = nullptr;
  material.variation_scale = 1 / kTilesPerVariation;
  const Vec2f scale(glm::max(glm::round(tiles / step), 1.0) * step / kUvPeriod);
  // On walls v runs up, and in images down.
  material.uv_transform = {.per_u = {scale.x, 0}, .per_v = {0, -scale.y}};
  target = Share(std::move(material));
}

// A mark keeps the map's colour, which the set only patterns and tints.
void CoverPaint(const TextureSet* set, MaterialPtr& target) {
  if (set == nullptr) return;
  const Vec4f mean = TexelAt(*set->albedo, {}, set->albedo->size_log2());
  Cover(set, Vec2(kGroundTileM),
        Vec3f(1 / std::max({mean.r, mean.g, mean.b, 0.05F})), target);
}

// Keeps the procedural windows, and lays `set` between them.
void CoverFacade(const TextureSet& set, Facade facade, MaterialPtr& target) {
  constexpr int kSize = 1024;
  constexpr Vec2f kCellM(kBayM, kFloorM);
  const Texture& windows = *target->albedo;
  const WindowShape shape = WindowOf(facade);
  const Vec2f tiles = glm::max(
      glm::round(kCellM * static_cast<float>(kFacadeCells / set.tile_m)), 1.0F);
  const int level = std::clamp(
      std::ilogb(tiles.x * static_cast<float>(set.albedo->size()) / kSize), 0,
      set.albedo->size_log2());
  Material material = *target;
  material.albedo =
      Texture::Generate(Texture::Kind::kColor, kSize, [&](Vec2f uv) {
        const Vec2f at_m =
            (glm::fract(uv * float{kFacadeCells}) - Vec2f(0.5F, 0)) * kCellM;
        return std::abs(at_m.x) < shape.width_m / 2 && at_m.y > shape.sill_m &&
                       at_m.y < shape.head_m
                   ? TexelAt(windows, uv, 0)
                   : TexelAt(*set.albedo, uv * tiles * Vec2f(1, -1), level);
      });
  target = Share(std::move(material));
}

void BindFacades(const Registry& assets, Palette& palette) {
  constexpr std::pair<Facade, const char*> kFamilies[] = {
      {Facade::kRedBrick, "facade.brick"},
      {Facade::kBuffBrick, "facade.brick"},
      {Facade::kPlaster, "facade.plaster"},
      {Facade::kShuttered, "facade.plaster"},
      {Facade::kPanel, "facade.concrete"}};
  for (const auto& [facade, family] : kFamilies) {
    const int index = static_cast<int>(facade);
    const TextureSet* set =
        assets.Textures({palette.facades[index]->name, family, "facade.*"});
    if (set == nullptr) continue;
    CoverFacade(*set, facade, palette.facades[index]);
    Cover(set, {kBayM, kFloorM}, Vec3f(1), palette.blank_walls[index]);
  }
}

}  // namespace

void BindAssets(const Registry& assets, Palette& palette) {
  const auto ground = [&](const std::string& key, float gain,
                          std::initializer_list<MaterialPtr*> targets) {
    const TextureSet* set = assets.Textures({key});
    for (MaterialPtr* target : targets)
      Cover(set, Vec2(kGroundTileM), Vec3f(gain), *target);
  };
  ground("surface.road", 1,
         {&palette.asphalt, &palette.lane, &palette.tunnel_lane});
  ground("surface.sidewalk", 1, {&palette.slabs, &palette.tunnel_walk});
  ground("surface.curb", 1, {&palette.kerb, &palette.gutter});
  ground("ground.paving", 1, {&palette.pavers});
  ground("ground.grass", kGrassGain, {&palette.grass});
  Cover(assets.Textures({"surface.wall"}), Vec2(1), 1.0F / kWallGrey,
        palette.wall);
  CoverPaint(assets.Textures({"surface.white_mark"}), palette.paint);
  CoverPaint(assets.Textures({"surface.yellow_mark"}), palette.yellow_paint);
  CoverPaint(assets.Textures({"surface.crosswalk"}), palette.crosswalk_paint);
  BindFacades(assets, palette);
  palette.tree = assets.Tree();
}

void AddPackage(const std::shared_ptr<const Package>& package,
                double near_distance_m, SceneParts& parts) {
  // Zero would turn the rule off.
  const float near_m = std::max(static_cast<float>(near_distance_m),
                                std::numeric_limits<float>::min());
  uint32_t last_id = kFirstSceneryId;
  for (const Package::Piece& piece : package->pieces) {
    parts.models.emplace_back(package, &piece.model);
    parts.instances.push_back(
        {.model = &piece.model,
         .placement = {.position_m = piece.origin_m},
         .object_id = piece.is_ground ? kFirstSceneryId : ++last_id,
         .tag = piece.tag,
         .near_m = near_m});
  }
  for (const Vec3& lamp_m : package->lamps_m)
    parts.lamps.push_back(StreetLight(lamp_m, {0, 0, -1}));
}

}  // namespace roadlens::render
