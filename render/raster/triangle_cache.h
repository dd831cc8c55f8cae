#ifndef ROADLENS_RENDER_RASTER_TRIANGLE_CACHE_H_
#define ROADLENS_RENDER_RASTER_TRIANGLE_CACHE_H_

#include <array>
#include <cstdint>

#include "render/raster/setup.h"
#include "render/raster/slot_table.h"

namespace roadlens::render {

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

#endif  // ROADLENS_RENDER_RASTER_TRIANGLE_CACHE_H_
