#ifndef ROADLENS_RENDER_RASTER_SETUP_H_
#define ROADLENS_RENDER_RASTER_SETUP_H_

// Turns meshlets into triangles that are ready to fill.

#include <cstddef>
#include <cstdint>
#include <span>

#include "render/image/tile.h"
#include "render/raster/draw_list.h"

namespace roadlens::render {

// One view's draws.
struct RasterJob {
  View view;
  std::span<const Draw> draws;  // Front to back.
  // How far samples may lie from the centres of the view's pixels, in
  // subpixels. A triangle that can reach none is dropped.
  int spread = 0;
  int first_draw = 0;  // The number of draws[0] among all the image's.
  Projection projection{view};
};

// Some triangle in a TriangleCache, and those after it. Each of their values is
// in a column, so that a vector can hold it for several. Columns of integers
// hold their bits.
class ReadyTriangles {
 public:
  // A plane takes three columns, and is a function of (x, y, 1) in pixels from
  // the middle of the view.
  enum Column {
    kLow,  // The pixels around it, as a PackedRect.
    kHigh,
    // The corners, in subpixels from the middle of the view. They have a
    // positive area and differ by less than 2^22.
    kX,
    kY = kX + 3,
    kId = kY + 3,
    kNearness,  // A plane.
    // The corners' range of nearness. Snapping can move a sliver over a sample
    // where its plane is far from it.
    kLeast = kNearness + 3,
    kMost,
    // For cut-outs, the planes of texels, times the nearness if perspective.
    kU,
    kV = kU + 3,
    kColumns = kV + 3,
  };
  // Not a multiple of a page, so that columns fall in different cache sets.
  static constexpr ptrdiff_t kRoom = 5072;

  ReadyTriangles() = default;
  explicit ReadyTriangles(float* first) : first_(first) {}

  float* operator[](int column) const { return first_ + column * kRoom; }
  ReadyTriangles operator+(ptrdiff_t count) const {
    return ReadyTriangles(first_ + count);
  }

 private:
  float* first_;
};

// One level of a CoverageMask.
struct Mask {
  const int32_t* words;  // Null for a solid surface.
  int size_log2;
  Sampler sampler;
};

struct ReadyMeshlet {
  int64_t first;  // Its place in the cache, which only ever grows.
  int count;
  Rect pixels;  // Around its triangles' samples.
  Mask mask;
};

// Writes the triangles of `meshlet` that may show to `triangles`, and their
// count, pixels and mask to `ready`. `id` is that of its first triangle.
void SetUpMeshlet(const RasterJob& job, const Draw& draw,
                  const Meshlet& meshlet, const Material& material, int32_t id,
                  ReadyTriangles triangles, ReadyMeshlet& ready);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_SETUP_H_
