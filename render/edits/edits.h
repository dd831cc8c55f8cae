#ifndef ROADLENS_RENDER_EDITS_EDITS_H_
#define ROADLENS_RENDER_EDITS_EDITS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "render/scene/material.h"

namespace roadlens::render {

// What a material uses a texture for. An alpha map's first channel multiplies
// the albedo's alpha.
enum TextureRole : uint8_t { kAlbedo, kAlphaMap, kRelief, kVariation };
inline constexpr std::array<const char*, 4> kTextureRoleNames = {
    "albedo", "alpha_map", "relief", "variation"};

// Replaces one texture of the materials of one name.
struct TextureEdit {
  std::string material;
  TextureRole role = kAlbedo;
  // The image, then any mipmaps. Empty: the material's own texture returns.
  std::vector<Pixels> levels;
  Sampler sampler;
  std::shared_ptr<const void> owner;  // Keeps the pixels alive and unchanged.
};

// Replaces any earlier edit of that name. An unset field is the material's own.
struct MaterialEdit {
  std::string name;
  std::optional<Vec3> base_color;
  std::optional<float> roughness;
  std::optional<float> metallic;
  std::optional<Vec3> emission_nits;
  std::optional<bool> cutout;
  std::optional<float> alpha_cutoff;
  std::optional<UvTransform> uv_transform;  // After the material's own.
  std::vector<ClipPlane> clip_planes;
  std::optional<bool> double_sided;
  std::optional<bool> visible;
  std::optional<bool> casts_shadow;
  std::optional<Tag> tag;

  bool operator==(const MaterialEdit&) const = default;
};

struct Edits {
  std::vector<TextureEdit> textures;
  std::vector<MaterialEdit> materials;
  bool restore_all = false;  // First drops every earlier edit.
};

// InvalidArgument, naming the field, for a value out of range.
absl::Status CheckValues(const TextureEdit& edit);
absl::Status CheckValues(const MaterialEdit& edit);

// Sets all the fields but `alpha_cutoff`, which goes into a mask.
void ApplyFields(const MaterialEdit& edit, Material& material);

// These are the same in every process.
uint64_t DigestOf(const TextureEdit& edit);
uint64_t DigestOf(const MaterialEdit& edit);
// Of all that a mask takes from an albedo or an alpha map, and nothing else.
uint64_t AlphaDigestOf(const TextureEdit& edit);

// The size of its pixels.
size_t BytesOf(const TextureEdit& edit);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_EDITS_EDITS_H_
