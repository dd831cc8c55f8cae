#ifndef ROADLENS_RENDER_RASTER_RASTERIZER_H_
#define ROADLENS_RENDER_RASTER_RASTERIZER_H_

#include <cstdint>
#include <span>

#include "render/image/tile.h"
#include "render/lens/patch.h"
#include "render/raster/meshlet_boxes.h"
#include "render/raster/triangle_cache.h"

namespace roadlens::render {

// The nearness of an orthographic view's empty pixels.
inline constexpr float kNothingNear = -1e30F;
// The nearness of a sample that nothing can be drawn on.
inline constexpr float kClosed = 1e30F;

// Where drawing goes.
struct RasterTarget {
  Tile& tile;
  // Where the tile's samples are in the view. Null if they are its own pixels.
  const LensPatch* patch;
  // The view's pixels that matter. Blocks that miss them are left alone.
  Rect window;
  SlotTable* slots = nullptr;  // If set, learns what the tile's ids stand for.
};

// What one thread keeps between the tiles of one image.
struct RasterCache {
  // `draws` are those of all the image's jobs.
  explicit RasterCache(std::span<const Draw> draws) : boxes(draws) {}

  MeshletBoxes boxes;
  TriangleCache triangles;
};

// Draws the listed draws, in order, over what the tile holds. What a sample
// sees does not depend on how many there are, and at equal depth the earlier
// triangle stays. Triangles that share an edge leave no gap, and without a
// patch they cover each sample on it exactly once. An orthographic view leaves
// ids alone.
void RasterizeTile(const RasterJob& job, std::span<const int32_t> draw_indices,
                   const RasterTarget& target, RasterCache& cache);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_RASTERIZER_H_
