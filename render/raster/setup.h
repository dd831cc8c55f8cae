#ifndef ROADLENS_RENDER_RASTER_SETUP_H_
#define ROADLENS_RENDER_RASTER_SETUP_H_

// Turns meshlets into triangles that are ready to fill.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "render/image/tile.h"
#include "render/raster/draw_list.h"
#include "render/raster/slot_table.h"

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

// The meshlets that one thread has set up most recently for one image, so that
// each is transformed once for the many tiles that it shows in.
class TriangleCache {
 public:
  TriangleCache();

  // Null if it was never set up, or has been overwritten.
  const ReadyMeshlet* Find(int32_t slot) const {
    const ReadyMeshlet& meshlet = store().meshlets[slot % kMeshlets];
    return store().slots[slot % kMeshlets] == slot &&
                   end_ - meshlet.first < kTriangles - kMeshPadding
               ? &meshlet
               : nullptr;
  }
  // Sets up meshlet `index` of one of the job's draws, and describes it in
  // `slots` unless that is null.
  const ReadyMeshlet& Add(const RasterJob& job, int draw_index, int index,
                          SlotTable* slots);

  // They can be read and written a vector past the last.
  ReadyTriangles triangles(const ReadyMeshlet& meshlet) const {
    return ReadyTriangles(&store().columns[meshlet.first % kTriangles]);
  }

 private:
  static constexpr uint32_t kMeshlets = 2048;
  static constexpr uint32_t kTriangles = 4096;
  // A meshlet runs on past the end, and clipping can make 14 triangles of one.
  static_assert(ReadyTriangles::kRoom >=
                kTriangles + 14 * kMaxMeshletTriangles + kMeshPadding);

  struct Store {
    std::array<int32_t, kMeshlets> slots;
    std::array<ReadyMeshlet, kMeshlets> meshlets;
    std::array<float, ReadyTriangles::kColumns * ReadyTriangles::kRoom> columns;
  };

  Store& store() const { return *reinterpret_cast<Store*>(buffer_.get()); }

  Buffer buffer_;
  int64_t end_ = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_SETUP_H_
