// One tile's pass over its draws, front to back. Instances and then meshlets
// are tested against the depths that the tile holds so far, so what is hidden
// is never transformed, and no thread waits for another.

#include "render/raster/rasterizer.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/rasterizer.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/lanes-inl.h"
#include "render/raster/fill-inl.h"
#include "render/raster/patch_grid-inl.h"
#include "render/raster/pixel_grid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

template <bool kOrthographic, typename Grid>
class TileDrawer {
 public:
  TileDrawer(const RasterJob& job, const RasterTarget& target,
             RasterCache& cache)
      : job_(job),
        tile_(target.window),
        slots_(target.slots),
        boxes_(cache.boxes),
        cache_(cache.triangles),
        grid_(job.view.pinhole, target) {}

  HWY_INLINE void Draw(int draw_index) {
    const render::Draw& draw = job_.draws[draw_index];
    const Rect pixels = Intersection(draw.pixels(), tile_);
    const float nearest_m = draw.nearest_m - kBoxMarginM;
    if (pixels.empty() ||
        !grid_.MayShow(pixels, kOrthographic ? -nearest_m : 1 / nearest_m)) {
      return;
    }
    const auto [lows, highs, nearness] = boxes_.Of(job_, draw_index);
    const PackedRect window(tile_);
    const int count = static_cast<int>(draw.mesh->meshlets.size());
    for (int first = 0; first < count; first += kLanes) {
      for (unsigned left = Bits(Overlaps(lows + first, highs + first, window));
           left != 0; left &= left - 1) {
        const int i = first + std::countr_zero(left);
        const Rect box = PackedRect(lows[i], highs[i]).Unpack();
        if (!grid_.MayShow(Intersection(box, tile_), nearness[i])) continue;
        const ReadyMeshlet* meshlet = cache_.Find(draw.first_slot + i);
        if (meshlet == nullptr) {
          meshlet = &cache_.Add(job_, draw_index, i, slots_);
          const Rect narrowed = Intersection(box, meshlet->pixels);
          lows[i] = PackedRect(narrowed).low;
          highs[i] = narrowed.empty() ? 0 : PackedRect(narrowed).high;
        }
        // Keeping to the box makes the pixels the same, narrowed or not.
        Fill(*meshlet, Intersection(box, tile_));
      }
    }
  }

 private:
  HWY_NOINLINE void Fill(const ReadyMeshlet& meshlet, const Rect pixels) {
    const PackedRect window(pixels);
    for (int first = 0; first < meshlet.count; first += kMaxQueued) {
      const ReadyTriangles triangles = cache_.triangles(meshlet) + first;
      const int count = std::min(meshlet.count - first, kMaxQueued);
      uint64_t touching = 0;
      for (int i = 0; i < count; i += kLanes) {
        const I lows = AsInt(Each(triangles + i, ReadyTriangles::kLow));
        const I highs = AsInt(Each(triangles + i, ReadyTriangles::kHigh));
        const unsigned bits = Bits(Overlaps(lows, highs, window));
        if (bits == 0) continue;
        touching |= uint64_t{bits} << i;
        grid_.Queue(triangles, i, MaxOfHalves(lows, SplatInt(window.low)),
                    MinOfHalves(highs, SplatInt(window.high)));
      }
      touching &= ~uint64_t{0} >> (64 - count);
      if (meshlet.mask.words == nullptr) {
        grid_.Flush(triangles, touching, SolidFiller<kOrthographic>());
      } else {
        typename CutoutFiller<kOrthographic>::Room room;
        grid_.Flush(triangles, touching,
                    CutoutFiller<kOrthographic>(meshlet.mask, room));
      }
    }
  }

  const RasterJob& job_;
  Rect tile_;
  SlotTable* slots_;
  MeshletBoxes& boxes_;
  TriangleCache& cache_;
  Grid grid_;
};

template <bool kOrthographic, typename Grid>
void DrawAll(const RasterJob& job, std::span<const int32_t> draw_indices,
             const RasterTarget& target, RasterCache& cache) {
  TileDrawer<kOrthographic, Grid> drawer(job, target, cache);
  for (const int32_t index : draw_indices) drawer.Draw(index);
}

}  // namespace

void RasterizeTile(const RasterJob& job, std::span<const int32_t> draw_indices,
                   const RasterTarget& target, RasterCache& cache) {
  const bool is_single = target.tile.sample_count() == 1;
  const auto draw_all = job.view.orthographic ? DrawAll<true, PixelGrid<1>>
                        : target.patch == nullptr
                            ? is_single ? DrawAll<false, PixelGrid<1>>
                                        : DrawAll<false, PixelGrid<kMaxSamples>>
                        : is_single ? DrawAll<false, PatchGrid<1>>
                                    : DrawAll<false, PatchGrid<kMaxSamples>>;
  draw_all(job, draw_indices, target, cache);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(RasterizeTile);
void RasterizeTile(const RasterJob& job, std::span<const int32_t> draw_indices,
                   const RasterTarget& target, RasterCache& cache) {
  HWY_DYNAMIC_DISPATCH(RasterizeTile)(job, draw_indices, target, cache);
}

}  // namespace roadlens::render
#endif
