#ifndef ROADLENS_RENDER_RASTER_SETUP_H_
#define ROADLENS_RENDER_RASTER_SETUP_H_

// Turns meshlets into triangles that are ready to fill.

#include <array>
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

// What is written where a triangle covers a sample. Each plane is a function
// of (x, y, 1), in pixels from the middle of the view.
struct Surface {
  int32_t id;
  Vec3f nearness;
  // The corners' range. Snapping can move a sliver over a sample where its
  // plane is far from it.
  float least, most;
  Vec3f u, v;  // For cut-outs: texels, times the nearness if perspective.
};

struct ReadyTriangle {
  // The corners and the first again, in subpixels from the middle of the view.
  // They have a positive area and differ by less than 2^22.
  std::array<int32_t, 4> x, y;
  Surface surface;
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
                   end_ - meshlet.first < kTriangles
               ? &meshlet
               : nullptr;
  }
  // Sets up meshlet `index` of one of the job's draws, and describes it in
  // `slots` unless that is null.
  const ReadyMeshlet& Add(const RasterJob& job, int draw_index, int index,
                          SlotTable* slots);

  // A meshlet's triangles, and the pixels around each as a PackedRect. Those
  // can be read a vector past the last.
  ReadyTriangle* triangles(const ReadyMeshlet& meshlet) const {
    return &store().triangles[meshlet.first % kTriangles];
  }
  int32_t* lows(const ReadyMeshlet& meshlet) const {
    return &store().lows[meshlet.first % kTriangles];
  }
  int32_t* highs(const ReadyMeshlet& meshlet) const {
    return &store().highs[meshlet.first % kTriangles];
  }

 private:
  static constexpr uint32_t kMeshlets = 2048;
  static constexpr uint32_t kTriangles = 4096;
  // A meshlet runs on past the end, and clipping can make 14 triangles of one.
  static constexpr int kRoom = kTriangles + 15 * kMaxMeshletTriangles;

  struct Store {
    std::array<int32_t, kMeshlets> slots;
    std::array<ReadyMeshlet, kMeshlets> meshlets;
    std::array<int32_t, kRoom> lows, highs;
    std::array<ReadyTriangle, kRoom> triangles;
  };

  Store& store() const { return *reinterpret_cast<Store*>(buffer_.get()); }

  Buffer buffer_;
  int64_t end_ = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_SETUP_H_
