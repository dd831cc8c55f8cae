// Reads a glTF document's images and materials.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "render/assets/gltf_document.h"

namespace roadlens::render {
namespace {

// glTF gives emission no unit. This is a lit sign's.
constexpr float kEmissiveNits = 30;

float Fraction(double value) {
  return static_cast<float>(std::clamp(value, 0.0, 1.0));
}

Vec3f Color(const std::vector<double>& values) {
  if (values.size() < 3) return Vec3f(0);
  return {Fraction(values[0]), Fraction(values[1]), Fraction(values[2])};
}

float NumberOr(const tinygltf::Value& value, float otherwise) {
  return value.IsNumber() ? static_cast<float>(value.GetNumberAsDouble())
                          : otherwise;
}

Vec2f PairOr(const tinygltf::Value& value, float otherwise) {
  if (value.ArrayLen() != 2) return Vec2f(otherwise);
  return {NumberOr(value.Get(0), otherwise), NumberOr(value.Get(1), otherwise)};
}

UvMapping ReadMapping(int set, const tinygltf::ExtensionMap& extensions) {
  const auto found = extensions.find("KHR_texture_transform");
  if (found == extensions.end()) return {set};
  const tinygltf::Value& given = found->second;
  const float turn_rad = NumberOr(MemberOf(given, "rotation"), 0);
  const Vec2f scale = PairOr(MemberOf(given, "scale"), 1);
  const tinygltf::Value& own_set = MemberOf(given, "texCoord");
  return {own_set.IsInt() ? own_set.GetNumberAsInt() : set,
          {Vec2f(std::cos(turn_rad), -std::sin(turn_rad)) * scale.x,
           Vec2f(std::sin(turn_rad), std::cos(turn_rad)) * scale.y,
           PairOr(MemberOf(given, "offset"), 0)}};
}

Wrap ReadWrap(int wrap) {
  return wrap == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE     ? Wrap::kClamp
         : wrap == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? Wrap::kMirror
                                                         : Wrap::kRepeat;
}

// A surface has one mapping and sampler: those of the last texture read.
template <typename Info>
absl::Status ReadTexture(const tinygltf::Model& document, const Info& info,
                         int& image, Sampler& sampler, UvMapping& mapping) {
  if (info.index == -1) return absl::OkStatus();
  RETURN_IF_ERROR(CheckIndex("texture", info.index, document.textures.size()));
  const tinygltf::Texture& texture = document.textures[info.index];
  RETURN_IF_ERROR(CheckIndex("image", texture.source, document.images.size()));
  image = texture.source;
  mapping = ReadMapping(info.texCoord, info.extensions);
  sampler = {};
  if (texture.sampler == -1) return absl::OkStatus();
  RETURN_IF_ERROR(
      CheckIndex("sampler", texture.sampler, document.samplers.size()));
  const tinygltf::Sampler& given = document.samplers[texture.sampler];
  sampler = {ReadWrap(given.wrapS), ReadWrap(given.wrapT),
             given.magFilter == TINYGLTF_TEXTURE_FILTER_NEAREST};
  return absl::OkStatus();
}

// Nothing here blends, so a blended surface is cut out if its texture gives the
// alpha, and is otherwise glass over a dark inside.
void ReadAlpha(const tinygltf::Material& given, Gltf::Surface& surface,
               UvMapping& mapping) {
  const std::vector<double>& color = given.pbrMetallicRoughness.baseColorFactor;
  const float alpha = color.size() == 4 ? Fraction(color[3]) : 1;
  Material& material = surface.material;
  const bool textured = surface.color_image >= 0;
  if (given.alphaMode == "MASK") {
    mapping.hidden = alpha < given.alphaCutoff;
    material.cutout = textured && given.alphaCutoff > 0;
    surface.alpha_cutoff = Fraction(given.alphaCutoff / std::max(alpha, 1e-6F));
  } else if (given.alphaMode == "BLEND" &&
             (alpha == 1 || (textured && alpha > 0.5F))) {
    material.cutout = textured;
    surface.alpha_cutoff = 0.5F / alpha;
  } else if (given.alphaMode == "BLEND") {
    mapping.hidden = alpha == 0;
    material.base_color *= 0.2F * alpha;
    material.roughness = std::min(material.roughness, 0.1F);
    material.metallic = 0;
    material.clear_coat = 1;
  }
}

absl::Status ReadSurface(const tinygltf::Model& document,
                         const tinygltf::Material& given,
                         Gltf::Surface& surface, UvMapping& mapping) {
  const tinygltf::PbrMetallicRoughness& pbr = given.pbrMetallicRoughness;
  surface.role = TextOf(MemberOf(given.extras, "carla"));
  surface.material = {.name = given.name,
                      .base_color = Color(pbr.baseColorFactor),
                      .roughness = Fraction(pbr.roughnessFactor),
                      .metallic = Fraction(pbr.metallicFactor),
                      .double_sided = given.doubleSided};
  // The factor of a texture that we do not read would light all of it.
  if (given.emissiveTexture.index == -1)
    surface.material.emission_nits =
        kEmissiveNits * Color(given.emissiveFactor);
  surface.normal_scale =
      static_cast<float>(std::clamp(given.normalTexture.scale, -16.0, 16.0));
  RETURN_IF_ERROR(ReadTexture(document, pbr.metallicRoughnessTexture,
                              surface.metal_roughness_image, surface.sampler,
                              mapping));
  RETURN_IF_ERROR(ReadTexture(document, given.normalTexture,
                              surface.normal_image, surface.sampler, mapping));
  RETURN_IF_ERROR(ReadTexture(document, pbr.baseColorTexture,
                              surface.color_image, surface.sampler, mapping));
  ReadAlpha(given, surface, mapping);
  return absl::OkStatus();
}

absl::Status ReadImages(const tinygltf::Model& document, Gltf& gltf) {
  for (const tinygltf::Image& image : document.images) {
    std::span<const uint8_t> bytes = image.image;
    if (image.bufferView != -1) {
      ASSIGN_OR_RETURN(bytes, ViewBytes(document, image.bufferView));
    }
    const std::string place =
        image.uri.empty() ? absl::StrCat(gltf.images.size()) : image.uri;
    gltf.images.push_back({absl::StrCat(gltf.path, ", image ", place),
                           std::string(bytes.begin(), bytes.end())});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<UvMapping>> ReadSurfaces(
    const tinygltf::Model& document, Gltf& gltf) {
  RETURN_IF_ERROR(ReadImages(document, gltf));
  const size_t count = document.materials.size();
  std::vector<UvMapping> mappings(count + 1);
  gltf.surfaces.resize(count + 1);
  for (size_t i = 0; i < count; ++i) {
    Gltf::Surface& surface = gltf.surfaces[i];
    RETURN_IF_ERROR(
        ReadSurface(document, document.materials[i], surface, mappings[i]));
    if (surface.material.name.empty()) surface.material.name = absl::StrCat(i);
  }
  gltf.surfaces.back().material = {
      .name = "default", .roughness = 1, .metallic = 1};
  return mappings;
}

}  // namespace roadlens::render
