#include "render/actors/materials.h"

#include <cmath>
#include <string>
#include <vector>

#include "core/random.h"
#include "render/scene/canvas.h"

namespace roadlens::render {
namespace {

// Paints the whole canvas as the square from (-1, -1) to (1, 1).
Painter Centered(Canvas& canvas) {
  return {canvas, {{-1, -1}, {1, 1}}, {0, 0}, 0.5};
}

TexturePtr RimTexture() {
  constexpr Ink kAlloy = Grey(0.5F);
  Canvas canvas(64, kAlloy);
  const Painter face = Centered(canvas);
  face.Disc({}, 0.88, Grey(0.006F));
  face.Disc({}, 0.58, Grey(0.04F));  // The brake disc.
  for (const double offset_deg : {-9, 9}) {
    for (const Vec2& tip : RegularPolygon(5, 0.95, 90 + offset_deg)) {
      face.Stroke({tip * 0.1, tip}, 0.13, kAlloy);
    }
  }
  face.Disc({}, 0.28, kAlloy);
  face.Disc({}, 0.11, Grey(0.08F));
  for (const Vec2& nut : RegularPolygon(5, 0.2, 54)) {
    face.Disc(nut, 0.035, Grey(0.05F));
  }
  return canvas.ToTexture();
}

TexturePtr PlateTexture() {
  Canvas canvas(64, Grey(0.7F));
  const Painter plate(canvas, {{0, 0}, {1, 0.25}}, {0, 0}, 1);
  plate.Rectangle({0, 0}, {0.09, 0.25}, {0.02, 0.08, 0.45, 1});
  // Marks with the weight of characters, which spell nobody's registration.
  Random random(3);
  for (const double u : {0.16, 0.27, 0.44, 0.55, 0.66, 0.77, 0.88}) {
    std::vector<Vec2> path;
    double from = random.Below(2);
    for (const double v : {0.055, 0.125, 0.195}) {
      path.emplace_back(u + 0.062 * from, v);
      if (v != 0.125 || random.Chance(0.7)) from = 1 - from;
      path.emplace_back(u + 0.062 * from, v);
    }
    plate.Stroke(path, 0.026, Grey(0.015F));
  }
  return canvas.ToTexture();
}

TexturePtr HeadLampTexture() {
  Canvas canvas(32, Grey(0.06F));
  const Painter lamp = Centered(canvas);
  lamp.Rectangle({-0.92, -0.8}, {0.95, 0.8}, Grey(0.4F), 0.3);
  for (const double u : {-0.42, 0.45}) {
    lamp.Rectangle({u - 0.36, -0.7}, {u + 0.36, 0.6}, Grey(1), 0.33);
    lamp.Rectangle({u - 0.14, -0.35}, {u + 0.14, 0.25}, Grey(0.3F), 0.13);
  }
  return canvas.ToTexture();
}

TexturePtr RibbedLampTexture() {
  Canvas canvas(32, Grey(0.15F));
  const Painter lamp = Centered(canvas);
  lamp.Rectangle({-0.95, -0.88}, {0.95, 0.88}, Grey(1), 0.25);
  lamp.Stroke({{-0.7, 0}, {0.6, 0}}, 0.25, Grey(0.45F));
  return canvas.ToTexture();
}

std::array<MaterialPtr, kInstanceGlows> LampMaterials() {
  const auto ribbed = RibbedLampTexture();
  std::array<MaterialPtr, kInstanceGlows> lamps;
  const auto add = [&](Glow glow, const std::string& name, Vec3f color,
                       Vec3f emission_nits, const TexturePtr& pattern) {
    lamps[static_cast<int>(glow)] = Share({.name = "vehicle." + name,
                                           .base_color = color,
                                           .roughness = 0.25F,
                                           .clear_coat = 1,
                                           .albedo = pattern,
                                           .emission_nits = emission_nits,
                                           .glow = glow,
                                           .casts_shadow = false});
  };
  const Vec3f clear(0.4F, 0.42F, 0.45F);
  const Vec3f amber(0.22F, 0.09F, 0.03F);
  const Vec3f amber_nits(45000, 13000, 200);
  add(Glow::kHeadLamp, "head_lamp", clear, {60000, 57000, 50000},
      HeadLampTexture());
  add(Glow::kTailLamp, "tail_lamp", {0.27F, 0.005F, 0.007F}, {22000, 350, 250},
      ribbed);
  add(Glow::kLeftBlinker, "left_blinker", amber, amber_nits, ribbed);
  add(Glow::kRightBlinker, "right_blinker", amber, amber_nits, ribbed);
  add(Glow::kReverseLamp, "reverse_lamp", clear * 0.4F, Vec3f(24000), ribbed);
  add(Glow::kFogLamp, "fog_lamp", clear * 0.5F, {20000, 18000, 12000}, ribbed);
  return lamps;
}

// Creases in cloth, about -1 to 1, and their slopes along u and v. Whole wave
// numbers make it repeat.
Vec3f Creases(Vec2f uv) {
  Random random(7);
  Vec3f sum(0);
  const float bend = 1.5F * std::sin(2 * kPiF * (4 * uv.x + 3 * uv.y));
  for (int i = 0; i < 5; ++i) {
    const int across = random.Below(15) - 7;
    const Vec2f wave(across, 3 + random.Below(11));
    const float phase = 2 * kPiF * glm::dot(wave, uv) + bend * (i % 3 - 1.0F);
    sum +=
        0.3F * Vec3f(std::sin(phase), glm::normalize(wave) * std::cos(phase));
  }
  return sum;
}

Material Cloth() {
  constexpr int kSize = 64;
  return {
      .roughness = 0.95F,
      .albedo = Texture::Generate(
          Texture::Kind::kColor, kSize,
          [](Vec2f uv) { return Grey(0.72F + 0.1F * Creases(uv).x); }),
      .relief = Texture::Generate(Texture::Kind::kData, kSize, [](Vec2f uv) {
        const Vec3f creases = Creases(uv);
        return Vec4f(0.5F - 0.15F * creases.y, 0.5F - 0.15F * creases.z, 1, 1);
      })};
}

MaterialPtr Dyed(Material cloth, const std::string& name, int tint) {
  cloth.name = name;
  cloth.tint = tint;
  return Share(std::move(cloth));
}

ActorMaterials MakeMaterials() {
  const Material cloth = Cloth();
  return {
      .matte = Share({.name = "actor.matte", .roughness = 0.85F}),
      .metal =
          Share({.name = "actor.metal", .roughness = 0.35F, .metallic = 0.8F}),
      .paint = Share({.name = "vehicle.paint",
                      .tint = kPaintTint,
                      .roughness = 0.24F,
                      .metallic = 0.35F,
                      .clear_coat = 1}),
      .rim = Share({.name = "vehicle.rim",
                    .roughness = 0.4F,
                    .metallic = 0.6F,
                    .albedo = RimTexture()}),
      .plate = Share({.name = "vehicle.plate",
                      .roughness = 0.5F,
                      .albedo = PlateTexture(),
                      .casts_shadow = false}),
      .lamps = LampMaterials(),
      .skin = Share({.name = "person.skin",
                     .base_color = Vec3f(0.8F),
                     .tint = kSkinTint,
                     .roughness = 0.6F}),
      .top = Dyed(cloth, "person.top", kTopTint),
      .legwear = Dyed(cloth, "person.legwear", kLegwearTint),
      .hair = Dyed(cloth, "person.hair", kHairTint),
  };
}

}  // namespace

const ActorMaterials& SharedMaterials() {
  static const ActorMaterials materials = MakeMaterials();
  return materials;
}

}  // namespace roadlens::render
