#ifndef ROADLENS_RENDER_TOWN_PALETTE_H_
#define ROADLENS_RENDER_TOWN_PALETTE_H_

#include <array>

#include "render/scene/material.h"
#include "render/scene/mesh.h"
#include "render/town/textures.h"

namespace roadlens::render {

// Indices into Instance::tints.
inline constexpr int kMainTint = 0;    // Walls and leaves.
inline constexpr int kAccentTint = 1;  // Awnings and doors.

// Grass is this much brighter than its texture, so that vertex colours can turn
// it into soil or corn.
inline constexpr float kGrassGain = 2.5F;
inline constexpr Vec3f kWallGrey(0.2F, 0.195F, 0.18F);
inline constexpr Vec3f kBarrierGrey(0.42F, 0.41F, 0.38F);

// The materials that every town is made of.
struct Palette {
  // Built on first use and kept. `texture_size` is a power of two from 64 to
  // 2048. Thread-safe.
  static const Palette& Get(int texture_size);

  // Ground: one unit of uv is kGroundTileM.
  MaterialPtr asphalt, lane, gutter, slabs, pavers, kerb, grass, paint;
  MaterialPtr yellow_paint, crosswalk_paint;  // `paint`, unless assets differ.
  MaterialPtr tunnel_lane, tunnel_walk;
  // One unit of uv is a metre, and vertex colours give the reflectance.
  MaterialPtr wall, bridge, guard_rail, median_barrier, kerbstone;
  // The same, but with the tag of their instance.
  MaterialPtr concrete, metal, accent, roof_tiles, bark, hedge;
  MaterialPtr street_lens, tunnel_lens;

  std::array<MaterialPtr, 3> foliage;  // By Foliage.
  std::array<MaterialPtr, kFacadeCount> facades, blank_walls;
  MaterialPtr shop, shop_sign;

  const Model* tree = nullptr;  // If set, it stands in for every tree.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_PALETTE_H_
