#ifndef ROADLENS_RENDER_SCENE_MATERIAL_H_
#define ROADLENS_RENDER_SCENE_MATERIAL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/tag.h"
#include "core/vector.h"
#include "render/scene/texture.h"

namespace roadlens::render {

// What switches a material's emission. The values before kAlways index
// Instance::glow.
enum class Glow : uint8_t {
  kHeadLamp,
  kTailLamp,
  kLeftBlinker,
  kRightBlinker,
  kReverseLamp,
  kFogLamp,
  kAlways,
  kNight,
  kWindows,    // At night, the glass of some of the cells of `window_cells`.
  kSignalRed,  // These three follow the state of Instance::signal.
  kSignalYellow,
  kSignalGreen,
};
inline constexpr int kInstanceGlows = static_cast<int>(Glow::kAlways);
inline constexpr int kInstanceTints = 4;

enum class Wetting : uint8_t {
  kNone,
  kDarkens,  // Soil and grass.
  kPaved,    // Darkens, turns glossy and holds puddles.
};

// An affine map of texture coordinates.
struct UvTransform {
  Vec2f per_u{1, 0};
  Vec2f per_v{0, 1};
  Vec2f offset{0};

  Vec2f operator()(Vec2f uv) const {
    return per_u * uv.x + per_v * uv.y + offset;
  }
  bool operator==(const UvTransform&) const = default;
};

// Keeps the points p of the world for which normal . p + offset_m >= 0.
struct ClipPlane {
  Vec3 normal;
  double offset_m = 0;

  bool operator==(const ClipPlane&) const = default;
};
inline constexpr int kMaxClipPlanes = 6;

// A metal-roughness surface. All surfaces are opaque or cut out: glass
// reflects, and shows its base colour for what lies behind it.
struct Material {
  std::string name;  // Clients edit all the materials of a name together.
  Tag tag = Tag::kUnlabeled;  // Unlabeled takes the instance's tag.

  // Linear reflectance is the product of this, the vertex colour, the
  // instance's tint, `albedo` and `variation`.
  Vec3f base_color{1};
  int tint = -1;  // Index into Instance::tints, or -1.
  float roughness = 0.8F;
  float metallic = 0;
  float clear_coat = 0;    // Weight of a smooth varnish over the base.
  float translucency = 0;  // Share of sunlight that leaves pass to their back.

  // A kColor texture's alpha is 1 on the surface proper and 0 on window glass,
  // which is smooth, mirrors the sky and takes no vertex colour or tint.
  // A kCutout texture's alpha counts only with `cutout`.
  TexturePtr albedo;
  // kData. Red and green: 0.5 + 0.5 x the unit normal along +u and +v. Blue
  // multiplies roughness, and alpha multiplies metallic.
  TexturePtr relief;
  // kData, read at uv x variation_scale to hide tiling. Twice its RGB
  // multiplies the colour.
  TexturePtr variation;
  float variation_scale = 0.0625F;  // A multiple of 1/64.

  Vec3f emission_nits{0};  // Multiplied by `albedo`, except for kWindows.
  Glow glow = Glow::kAlways;
  Vec2f window_cells{1};  // Windows per unit of u and of v.

  Wetting wetting = Wetting::kNone;
  bool cutout = false;
  // The back is drawn too, with the vertex normals reversed unless the
  // material is translucent: foliage keeps normals that follow its crown.
  bool double_sided = false;
  bool casts_shadow = true;

  // A world's edits set the rest.
  bool visible = true;
  std::optional<UvTransform> uv_transform;
  std::vector<ClipPlane> clip_planes;
  std::shared_ptr<const CoverageMask> mask;  // In place of the albedo's.

  // What decides where it exists, if `cutout`.
  const CoverageMask& coverage() const {
    return mask != nullptr ? *mask : *albedo->mask();
  }
};

using MaterialPtr = std::shared_ptr<const Material>;

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_MATERIAL_H_
