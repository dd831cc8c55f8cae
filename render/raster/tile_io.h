#ifndef ROADLENS_RENDER_RASTER_TILE_IO_H_
#define ROADLENS_RENDER_RASTER_TILE_IO_H_

// Starts tiles, and moves their contents to and from whole images.

#include <span>

#include "absl/functional/function_ref.h"
#include "render/image/tile.h"
#include "render/lens/patch.h"

namespace roadlens::render {

// Makes every sample the sky.
void ClearTile(Tile& tile);

// Starts the tile and calls `draw` for each patch, with only that patch's
// pixels open. The first sample's nearness ends up measured along the ray.
void DrawPatches(std::span<const LensPatch> patches, Tile& tile,
                 absl::FunctionRef<void(const LensPatch&)> draw);

// These take in the padding after the tile's rows.
void ReadNearness(const Plane<float>& from, Tile& tile);
void WriteNearness(const Tile& tile, Plane<float>& to);
void WriteIds(const Tile& tile, Plane<int32_t>& to);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_TILE_IO_H_
