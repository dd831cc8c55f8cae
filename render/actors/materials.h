#ifndef ROADLENS_RENDER_ACTORS_MATERIALS_H_
#define ROADLENS_RENDER_ACTORS_MATERIALS_H_

#include <array>
#include <memory>
#include <utility>

#include "render/scene/material.h"

namespace roadlens::render {

// Indices into Instance::tints.
inline constexpr int kPaintTint = 0;
inline constexpr int kSkinTint = 0;
inline constexpr int kTopTint = 1;
inline constexpr int kLegwearTint = 2;
inline constexpr int kHairTint = 3;

inline constexpr Vec3f kRubber{0.018F};
inline constexpr Vec3f kBlackPlastic{0.025F};
inline constexpr Vec3f kUnlitCavity{0.004F};

// What the actors' models have in common. All take the instance's tag.
struct ActorMaterials {
  MaterialPtr matte;  // These two take their colour from the vertices.
  MaterialPtr metal;
  MaterialPtr paint;
  MaterialPtr rim;    // A wheel's face fills the texture.
  MaterialPtr plate;  // A number plate fills u in [0, 1] and v in [0, 0.25].
  // By Glow. A lamp fills the texture.
  std::array<MaterialPtr, kInstanceGlows> lamps;
  MaterialPtr skin;
  MaterialPtr top;
  MaterialPtr legwear;
  MaterialPtr hair;

  const MaterialPtr& lamp(Glow glow) const {
    return lamps[static_cast<int>(glow)];
  }
};

// Thread-safe.
const ActorMaterials& SharedMaterials();

inline MaterialPtr Share(Material material) {
  return std::make_shared<const Material>(std::move(material));
}

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_MATERIALS_H_
