#include "render/town/palette.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/cancel.h"
#include "core/parallel.h"
#include "render/actors/materials.h"
#include "render/assets/gltf_model.h"

namespace roadlens::render {
namespace {

struct Textures {
  SurfaceMaps asphalt;
  TexturePtr lane, slabs, pavers, kerb, grass, paint, road_wear, stains, meadow;
  TexturePtr concrete, roof_tiles, bark, hedge, shop, shop_sign;
  std::array<TexturePtr, 3> foliage;
  std::array<TexturePtr, kFacadeCount> facades, blank_walls;
};

Textures MakeTextures(int size) {
  Textures t;
  std::vector<std::function<void()>> jobs;
  const auto add = [&](auto& target, auto make, auto... arguments) {
    jobs.emplace_back([=, &target] { target = make(arguments...); });
  };
  add(t.asphalt, AsphaltMaps, size);
  add(t.lane, LaneTexture, size);
  add(t.slabs, SlabTexture, size);
  add(t.road_wear, RoadWearTexture, size);
  add(t.shop, ShopTexture, size);
  add(t.shop_sign, ShopSignTexture, size);
  for (int i = 0; i < kFacadeCount; ++i) {
    const auto facade = static_cast<Facade>(i);
    add(t.facades[i], FacadeTexture, facade,
        facade == Facade::kCurtainWall ? size / 2 : size);
    add(t.blank_walls[i], BlankWallTexture, facade, size / kFacadeCells);
  }
  for (size_t i = 0; i < t.foliage.size(); ++i) {
    add(t.foliage[i], FoliageTexture, static_cast<Foliage>(i), size / 2);
  }
  add(t.grass, GrassTexture, size / 2);
  add(t.pavers, PaverTexture, size / 2);
  add(t.kerb, KerbTexture, size / 2);
  add(t.paint, WornPaintTexture, size / 2);
  add(t.meadow, MeadowTexture, size / 2);
  add(t.stains, StainTexture, size / 4);
  add(t.hedge, HedgeTexture, size / 4);
  add(t.concrete, ConcreteTexture, size / 4);
  add(t.bark, BarkTexture, size / 4);
  add(t.roof_tiles, RoofTileTexture, size / 8);
  ParallelFor(static_cast<int>(jobs.size()), [&](int i) { jobs[i](); });
  return t;
}

MaterialPtr Paved(std::string name, Tag tag, float roughness, SurfaceMaps maps,
                  TexturePtr variation, float variation_scale) {
  return Share({.name = std::move(name),
                .tag = tag,
                .roughness = roughness,
                .albedo = std::move(maps.albedo),
                .relief = std::move(maps.relief),
                .variation = std::move(variation),
                .variation_scale = variation_scale,
                .wetting = Wetting::kPaved,
                .casts_shadow = false});
}

// Neither rain nor the sheen of the sky gets into a tunnel.
MaterialPtr Sheltered(Material material) {
  material.roughness = 1;
  material.relief = nullptr;
  material.wetting = Wetting::kNone;
  return Share(std::move(material));
}

void AddGround(const Textures& t, Palette& p) {
  p.asphalt = Paved("road", Tag::kRoad, 0.9F, t.asphalt, t.road_wear, 0.125F);
  p.lane = Paved("road", Tag::kRoad, 0.9F, {t.lane, t.asphalt.relief},
                 t.road_wear, 0.125F);
  p.tunnel_lane = Sheltered(*p.lane);
  p.gutter = Paved("gutter", Tag::kRoad, 0.85F, {t.kerb}, t.stains, 0.375F);
  p.slabs =
      Paved("sidewalk", Tag::kSidewalk, 0.85F, {t.slabs}, t.stains, 0.1875F);
  p.tunnel_walk = Sheltered(*p.slabs);
  p.pavers =
      Paved("paving", Tag::kSidewalk, 0.9F, {t.pavers}, t.stains, 0.125F);
  p.kerb = Paved("kerb", Tag::kSidewalk, 0.8F, {t.kerb}, t.stains, 0.1875F);
  p.paint = Paved("paint", Tag::kRoadLine, 0.55F, {t.paint}, t.stains, 0.1875F);
  p.yellow_paint = p.crosswalk_paint = p.paint;
  p.grass = Share({.name = "grass",
                   .tag = Tag::kTerrain,
                   .base_color = Vec3f(kGrassGain),
                   .roughness = 1,
                   .albedo = t.grass,
                   .variation = t.meadow,
                   .variation_scale = 0.03125F,
                   .wetting = Wetting::kDarkens,
                   .casts_shadow = false});
}

void AddStructures(const Textures& t, Palette& p) {
  const auto concrete = [&](std::string name, Tag tag) {
    return Share({.name = std::move(name),
                  .tag = tag,
                  .roughness = 1,
                  .albedo = t.concrete,
                  .variation = t.stains,
                  .wetting = Wetting::kDarkens});
  };
  p.wall = concrete("wall", Tag::kWall);
  p.bridge = concrete("bridge", Tag::kBridge);
  p.median_barrier = concrete("median_barrier", Tag::kGuardRail);
  p.kerbstone = concrete("kerbstone", Tag::kSidewalk);
  p.concrete = concrete("concrete", Tag::kUnlabeled);
  p.guard_rail = Share({.name = "guard_rail",
                        .tag = Tag::kGuardRail,
                        .roughness = 0.65F,
                        .metallic = 0.3F,
                        .double_sided = true});
  p.metal = Share({.name = "painted_metal", .roughness = 0.45F});
  const auto lens = [](std::string name, Glow glow) {
    return Share({.name = std::move(name),
                  .base_color = Vec3f(0.6F),
                  .roughness = 0.3F,
                  .emission_nits = kStreetLensNits,
                  .glow = glow});
  };
  p.street_lens = lens("street_lamp", Glow::kNight);
  p.tunnel_lens = lens("tunnel_lamp", Glow::kAlways);
}

void AddPlants(const Textures& t, Palette& p) {
  p.bark = Share({.name = "bark", .roughness = 1, .albedo = t.bark});
  p.hedge = Share(
      {.name = "hedge", .tint = kMainTint, .roughness = 1, .albedo = t.hedge});
  for (size_t i = 0; i < p.foliage.size(); ++i) {
    p.foliage[i] = Share({.name = "foliage",
                          .tint = kMainTint,
                          .roughness = 1,
                          .translucency = 0.3F,
                          .albedo = t.foliage[i],
                          .cutout = true,
                          .double_sided = true});
  }
}

void AddBuildings(const Textures& t, Palette& p) {
  constexpr std::array<const char*, kFacadeCount> kNames = {
      "red_brick", "buff_brick", "plaster", "shuttered", "panel", "glass"};
  for (int i = 0; i < kFacadeCount; ++i) {
    const bool office = static_cast<Facade>(i) == Facade::kCurtainWall;
    p.facades[i] = Share(
        {.name = std::string("facade.") + kNames[i],
         .tint = kMainTint,
         .roughness = office ? 0.4F : 1,
         .albedo = t.facades[i],
         .emission_nits = office ? Vec3f(4, 4.2F, 4) : Vec3f(7, 4.6F, 2.2F),
         .glow = Glow::kWindows,
         .window_cells = Vec2f(kFacadeCells)});
    p.blank_walls[i] = Share({.name = std::string("blank_wall.") + kNames[i],
                              .tint = kMainTint,
                              .roughness = 1,
                              .albedo = t.blank_walls[i],
                              .variation = t.stains,
                              .variation_scale = 0.125F});
  }
  p.shop = Share({.name = "shop",
                  .roughness = 0.4F,
                  .albedo = t.shop,
                  .emission_nits = {34, 29, 21},
                  .glow = Glow::kNight});
  p.shop_sign = Share({.name = "shop_sign",
                       .roughness = 0.5F,
                       .albedo = t.shop_sign,
                       .emission_nits = Vec3f(9),
                       .glow = Glow::kNight});
  p.accent = Share({.name = "awning",
                    .tint = kAccentTint,
                    .roughness = 0.8F,
                    .double_sided = true});
  p.roof_tiles = Share({.name = "roof",
                        .roughness = 0.7F,
                        .albedo = t.roof_tiles,
                        .variation = t.stains,
                        .wetting = Wetting::kDarkens});
}

}  // namespace

const Palette& Palette::Get(int texture_size) {
  static std::mutex mutex;
  static auto& palettes = *new std::map<int, Palette>;
  const auto lock = LockInterruptibly(mutex);
  if (!palettes.contains(texture_size)) {
    const Textures textures = MakeTextures(texture_size);
    Palette palette;
    AddGround(textures, palette);
    AddStructures(textures, palette);
    AddPlants(textures, palette);
    AddBuildings(textures, palette);
    palettes.emplace(texture_size, std::move(palette));
  }
  return palettes.at(texture_size);
}

}  // namespace roadlens::render
