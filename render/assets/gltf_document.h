#ifndef ROADLENS_RENDER_ASSETS_GLTF_DOCUMENT_H_
#define ROADLENS_RENDER_ASSETS_GLTF_DOCUMENT_H_

// The steps of ReadGltf. Their InvalidArgument errors do not name the file.

#include <tiny_gltf.h>

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "render/assets/gltf.h"

namespace roadlens::render {

// An image's `image` holds the bytes of its file, unless it has a buffer view.
absl::Status ParseGltf(const CacheFolder& cache, const std::string& path,
                       tinygltf::Model& document);

// How a surface's textures are laid on a primitive.
struct UvMapping {
  int set = 0;
  glm::mat3x2 transform{1.0F};
  bool hidden = false;  // Its alpha cuts all of it away.
};

// Fills in the images and surfaces. The last surface is glTF's default.
absl::StatusOr<std::vector<UvMapping>> ReadSurfaces(
    const tinygltf::Model& document, Gltf& gltf);

// Fills in the parts and lamps.
absl::Status ReadScene(const tinygltf::Model& document,
                       std::span<const UvMapping> mappings, Gltf& gltf);

absl::Status CheckIndex(const char* what, int64_t index, size_t count);

// The bytes of a buffer view.
absl::StatusOr<std::span<const uint8_t>> ViewBytes(
    const tinygltf::Model& document, int view);

// A null value if `object` is no object, or lacks it.
const tinygltf::Value& MemberOf(const tinygltf::Value& object,
                                const std::string& name);
// Empty if it is no string.
std::string TextOf(const tinygltf::Value& value);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_GLTF_DOCUMENT_H_
