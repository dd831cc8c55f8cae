#ifndef ROADLENS_RENDER_RASTER_RASTERIZER_H_
#define ROADLENS_RENDER_RASTER_RASTERIZER_H_

#include <array>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "render/image/plane.h"
#include "render/image/rect.h"
#include "render/raster/draw_list.h"
#include "render/raster/slot_table.h"

namespace roadlens::render {

// Sample positions in 1/256 of a pixel from its centre: the centre, then a
// rotated 2x2 grid. No two share a row or a column.
inline constexpr int kSubpixelBits = 8;
inline constexpr int kMaxSamples = 5;
inline constexpr std::array<std::array<int, 2>, kMaxSamples> kSampleOffsets = {
    {{0, 0}, {51, 102}, {102, -51}, {-51, -102}, {-102, 51}}};

// What is nearest at one sample position of every pixel.
struct SamplePlanes {
  // One over the depth at which the sample's ray meets the plane of the
  // unsnapped triangle; in an orthographic view, minus the depth. It may be
  // left empty if it is not wanted.
  Plane<float> nearness;
  Plane<int32_t> ids;
};

inline constexpr int kMaxTileWidth = 128;
inline constexpr int kMaxTileHeight = 128;
// The nearness of an orthographic view's empty pixels.
inline constexpr float kNothingNear = -1e30F;

struct RasterJob {
  const View& view;
  std::span<const Draw> draws;  // Front to back.
  // One for each of the first sample positions. What a position sees does not
  // depend on how many there are. An orthographic view leaves `ids` alone.
  std::span<SamplePlanes> samples;
  SlotTable* slots = nullptr;  // Null if orthographic; else optional.
  int first_draw = 0;          // The number that `slots` gives to draws[0].
  bool clears = true;  // Off, a perspective view too adds to what a tile holds.
};

// Draws a whole perspective view, in parallel. Triangles that share an edge
// cover each sample on it exactly once; at equal depth the earlier one stays.
// `on_tile` is called, on any thread, as each tile is finished.
void Rasterize(const RasterJob& job,
               absl::FunctionRef<void(const Rect&)> on_tile);

// Draws the listed draws into `tile`, on this thread. A perspective view clears
// it first, and an orthographic one adds to what it holds. The tile is at most
// kMaxTileWidth x kMaxTileHeight and starts at a multiple of kRowAlignment.
void RasterizeTile(const RasterJob& job, const Rect& tile,
                   std::span<const int32_t> draw_indices);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_RASTERIZER_H_
