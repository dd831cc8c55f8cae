#ifndef ROADLENS_RENDER_ASSETS_GLTF_MODEL_H_
#define ROADLENS_RENDER_ASSETS_GLTF_MODEL_H_

#include <string>

#include "absl/status/statusor.h"
#include "render/assets/gltf.h"
#include "render/assets/manifest.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

// The glass of a street lamp that is lit.
inline constexpr Vec3f kStreetLensNits(2400, 1900, 1250);

// A surface's material, named "`entry_id`/its name". The roles paint, heads and
// tails follow the instance's colour and lamps; lamp glows at night.
Material MaterialFor(const Gltf::Surface& surface, const std::string& entry_id);

// All of a file as one thing, at falling levels of detail. It faces +x and
// stands on the origin, and its longest side is 1. DataLoss if it has no
// triangles.
absl::StatusOr<Model> MakeModel(const Gltf& gltf, const AssetEntry& entry);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_GLTF_MODEL_H_
