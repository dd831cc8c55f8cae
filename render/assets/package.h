#ifndef ROADLENS_RENDER_ASSETS_PACKAGE_H_
#define ROADLENS_RENDER_ASSETS_PACKAGE_H_

#include <string>
#include <vector>

#include "render/assets/gltf.h"
#include "render/scene/scene.h"

namespace roadlens::render {

inline constexpr double kPackageTileM = 32;

// A town that stands in for the procedural one, less its lights and signs.
struct Package {
  // All that one tile holds of one kind.
  struct Piece {
    Model model;    // Its near mesh, then its far one if it has both.
    Vec3 origin_m;  // The middle of the tile's ground, in whole metres.
    Tag tag = Tag::kStatic;
    bool is_ground = false;
  };

  std::vector<Piece> pieces;
  std::vector<Vec3> lamps_m;
};

// Works in parallel. `gltf` has its textures.
Package MakePackage(const Gltf& gltf, const std::string& entry_id);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_PACKAGE_H_
