// One tile's pass over its draws, front to back. Instances and then meshlets
// are tested against the depths that the tile holds so far, so what is hidden
// is never transformed, and no thread waits for another.

#include "render/raster/rasterizer.h"

#include <array>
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

// Boxes and triangles round differently, and culling must never decide a pixel.
constexpr float kBoxMarginM = 2e-3F;

template <bool kOrthographic, typename Grid>
class TileDrawer {
 public:
  TileDrawer(const RasterJob& job, const RasterTarget& target,
             TriangleCache& cache)
      : job_(job),
        tile_(target.window),
        cache_(cache),
        grid_(job.view.pinhole, target) {
    const Rect& tile = tile_;
    const Vec2f half_px = Vec2f(tile.width(), tile.height()) / 2.0F;
    const Vec2f middle_px =
        Vec2f(tile.x0, tile.y0) + half_px -
        Vec2f(job.view.pinhole.width, job.view.pinhole.height) / 2.0F;
    // Boxes are measured from the ray through the tile, where they are tight.
    Mat3f shear(1);
    if (!kOrthographic) shear[2] = Vec3f(-middle_px, 1);
    to_tile_ = shear * job.projection.linear;
    tile_offset_ = shear * job.projection.offset -
                   Vec3f(kOrthographic ? middle_px : Vec2f(0), 0);
  }

  HWY_INLINE void Draw(int draw_index) {
    const render::Draw& draw = job_.draws[draw_index];
    const Rect pixels =
        Intersection({draw.x0, draw.y0, draw.x1, draw.y1}, tile_);
    const float nearest_m = draw.nearest_m - kBoxMarginM;
    if (pixels.empty() ||
        !grid_.MayShow(pixels, kOrthographic ? -nearest_m : 1 / nearest_m)) {
      return;
    }
    const Mat3f linear = to_tile_ * draw.instance->placement.basis;
    const Vec3f offset = to_tile_ * draw.offset_m + tile_offset_;
    const int count = static_cast<int>(draw.mesh->meshlets.size());
    for (int first = 0; first < count; first += kLanes) {
      Boxes boxes;
      unsigned inside = ProjectBoxes(*draw.mesh, first, linear, offset, boxes);
      inside &= (1U << std::min(count - first, kLanes)) - 1;
      for (; inside != 0; inside &= inside - 1) {
        const int i = std::countr_zero(inside);
        const ReadyMeshlet* meshlet = cache_.Find(draw.first_slot + first + i);
        if (meshlet == nullptr) {
          if (!grid_.MayShow({tile_.x0 + boxes.x0[i], tile_.y0 + boxes.y0[i],
                              tile_.x0 + boxes.x1[i], tile_.y0 + boxes.y1[i]},
                             boxes.nearness[i])) {
            continue;
          }
          meshlet = &cache_.Add(job_, draw_index, first + i);
        }
        const Rect shown = Intersection(meshlet->pixels, tile_);
        if (!shown.empty() && grid_.MayShow(shown, boxes.nearness[i]))
          Fill(*meshlet);
      }
    }
  }

 private:
  struct Boxes {
    std::array<int32_t, kLanes> x0, y0, x1, y1;
    std::array<float, kLanes> nearness;
  };

  // Returns a bit for each meshlet whose box touches the tile.
  HWY_INLINE unsigned ProjectBoxes(const Mesh& mesh, int first,
                                   const Mat3f& linear, const Vec3f& offset,
                                   Boxes& boxes) const {
    const auto load = [first](const auto& axes) HWY_ATTR {
      return F3{Load(&axes[0][first]), Load(&axes[1][first]),
                Load(&axes[2][first])};
    };
    const F3 center = linear * load(mesh.meshlet_center_m) + Splat(offset);
    const F3 extent_m = load(mesh.meshlet_extent_m);
    const F3 reach =
        Mat3f(glm::abs(linear[0]), glm::abs(linear[1]), glm::abs(linear[2])) *
        extent_m;
    M inside = AllLanes();
    if constexpr (!kOrthographic) {
      // The tile's four planes bound a long box much better than its rectangle.
      const Mat3f rows = glm::transpose(linear);
      const auto within = [&](F middle, const Vec3f& row,
                              float half_px) HWY_ATTR {
        const F margin = (center.z + kBoxMarginM) * half_px;
        return hn::And(
            middle - Dot(extent_m, glm::abs(row - half_px * rows[2])) < margin,
            middle + Dot(extent_m, glm::abs(row + half_px * rows[2])) >
                -margin);
      };
      inside = hn::And(
          within(center.x, rows[0], static_cast<float>(tile_.width()) / 2),
          within(center.y, rows[1], static_cast<float>(tile_.height()) / 2));
      if (!Any(inside)) return 0;
    }
    const F near_m = center.z - reach.z - kBoxMarginM;
    const F far_m = center.z + reach.z + kBoxMarginM;
    const F most = kOrthographic ? Splat(1) : 1.0F / Max(near_m, kNearM);
    const F least = kOrthographic ? Splat(1) : 1.0F / Max(far_m, kNearM);
    Store(kOrthographic ? -near_m : most, boxes.nearness.data());
    const auto span = [&](F middle, F half, int size, int32_t* firsts,
                          int32_t* ends) HWY_ATTR {
      const auto size_px = static_cast<float>(size);
      const F low = hn::Min((middle - half) * most, (middle - half) * least) +
                    size_px / 2;
      const F high = hn::Max((middle + half) * most, (middle + half) * least) +
                     size_px / 2;
      const I begin = RoundToInt(Clamp(low - 0.5F, 0, size_px));
      const I end = RoundToInt(Clamp(high + 0.5F, 0, size_px));
      Store(begin, firsts);
      Store(end, ends);
      return Less(begin, end);
    };
    inside = hn::And(inside, hn::And(span(center.x, reach.x, tile_.width(),
                                          boxes.x0.data(), boxes.x1.data()),
                                     span(center.y, reach.y, tile_.height(),
                                          boxes.y0.data(), boxes.y1.data())));
    return Bits(kOrthographic ? inside : hn::And(inside, far_m > kNearM));
  }

  HWY_INLINE void Flush(const Mask& mask) {
    if (mask.words == nullptr) {
      grid_.Flush(SolidFiller<kOrthographic>());
    } else {
      typename CutoutFiller<kOrthographic>::Room room;
      grid_.Flush(CutoutFiller<kOrthographic>(mask, room));
    }
  }

  HWY_NOINLINE void Fill(const ReadyMeshlet& meshlet) {
    const PackedRect window(tile_);
    const int32_t* lows = cache_.lows(meshlet);
    const int32_t* highs = cache_.highs(meshlet);
    const ReadyTriangle* triangles = cache_.triangles(meshlet);
    for (int first = 0; first < meshlet.count; first += kMaxQueued) {
      const int count = std::min(meshlet.count - first, kMaxQueued);
      uint64_t touching = 0;
      for (int i = 0; i < count; i += kLanes) {
        touching |= uint64_t{Bits(
                        Overlaps(lows + first + i, highs + first + i, window))}
                    << i;
      }
      touching &= ~uint64_t{0} >> (64 - count);
      if (touching == 0) continue;
      for (; touching != 0; touching &= touching - 1) {
        const int i = first + std::countr_zero(touching);
        grid_.Add(triangles[i],
                  Intersection(PackedRect(lows[i], highs[i]).Unpack(), tile_));
      }
      Flush(meshlet.mask);
    }
  }

  const RasterJob& job_;
  Rect tile_;
  TriangleCache& cache_;
  // To (X, Y, Z) about the middle of the tile.
  Mat3f to_tile_;
  Vec3f tile_offset_;
  Grid grid_;
};

template <bool kOrthographic, typename Grid>
void DrawAll(const RasterJob& job, std::span<const int32_t> draw_indices,
             const RasterTarget& target, TriangleCache& cache) {
  TileDrawer<kOrthographic, Grid> drawer(job, target, cache);
  for (const int32_t index : draw_indices) drawer.Draw(index);
}

}  // namespace

void RasterizeTile(const RasterJob& job, std::span<const int32_t> draw_indices,
                   const RasterTarget& target, TriangleCache& cache) {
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
                   const RasterTarget& target, TriangleCache& cache) {
  HWY_DYNAMIC_DISPATCH(RasterizeTile)(job, draw_indices, target, cache);
}

}  // namespace roadlens::render
#endif
