#ifndef ROADLENS_RENDER_ASSETS_GLTF_TYPES_H_
#define ROADLENS_RENDER_ASSETS_GLTF_TYPES_H_

#include <nlohmann/json_fwd.hpp>

#include "absl/status/status.h"

namespace roadlens::render {

// InvalidArgument, naming the property, if one that decides what is drawn has
// the wrong JSON type. tinygltf would take it as absent.
absl::Status CheckGltfTypes(const nlohmann::json& root);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_GLTF_TYPES_H_
