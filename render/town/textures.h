#ifndef ROADLENS_RENDER_TOWN_TEXTURES_H_
#define ROADLENS_RENDER_TOWN_TEXTURES_H_

// The town's procedural textures. Each repeats, and `size` is its side in
// texels. On upright surfaces v runs up.

#include <cstdint>
#include <memory>

#include "core/vector.h"
#include "render/scene/texture.h"

namespace roadlens::render {

struct SurfaceMaps {
  TexturePtr albedo;
  TexturePtr relief;
};

// Every ground texture covers a square of this side.
inline constexpr double kGroundTileM = 4;

SurfaceMaps AsphaltMaps(int size);
// The same asphalt across one lane, with wheel tracks that run along v.
TexturePtr LaneTexture(int size);
TexturePtr SlabTexture(int size);
TexturePtr PaverTexture(int size);
TexturePtr KerbTexture(int size);  // Its joints run along v.
TexturePtr GrassTexture(int size);
TexturePtr WornPaintTexture(int size);
// Variation maps: repairs and cracks, plain stains, and dry or lush patches.
TexturePtr RoadWearTexture(int size);
TexturePtr StainTexture(int size);
TexturePtr MeadowTexture(int size);

// These cover one metre and are nearly white, for vertex colours to darken.
TexturePtr ConcreteTexture(int size);
TexturePtr RoofTileTexture(int size);
TexturePtr BarkTexture(int size);

inline constexpr double kGoldenAngleRad = 2.39996;

enum class Foliage : uint8_t { kBroad, kFine, kNeedles };
// A cut-out spray of leaves that fills a card.
TexturePtr FoliageTexture(Foliage foliage, int size);
// Leaves without gaps, over one metre.
TexturePtr HedgeTexture(int size);

enum class Facade : uint8_t {
  kRedBrick,
  kBuffBrick,
  kPlaster,
  kShuttered,
  kPanel,
  kCurtainWall,
};
inline constexpr int kFacadeCount = 6;

// A facade texture holds this many bays and as many floors, and the blank wall
// that goes with it one of each.
inline constexpr int kFacadeCells = 4;
inline constexpr float kBayM = 3;
inline constexpr float kFloorM = 3.2F;

// The opening in the middle of each bay.
struct WindowShape {
  float width_m;
  float sill_m;  // Above the floor.
  float head_m;
  int panes;
};
WindowShape WindowOf(Facade facade);

TexturePtr FacadeTexture(Facade facade, int size);
TexturePtr BlankWallTexture(Facade facade, int size);

// Atlases of shop windows and of the signs above them, in columns and rows.
inline constexpr glm::ivec2 kShopCells{2, 4};
inline constexpr glm::ivec2 kSignCells{2, 16};
inline constexpr int kShopNames = kSignCells.x * kSignCells.y;
TexturePtr ShopTexture(int size);
TexturePtr ShopSignTexture(int size);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_TEXTURES_H_
