// One tile's pass over its draws, front to back. Instances and then meshlets
// are tested against the depths that the tile holds so far, so what is hidden
// is never transformed, and no thread waits for another.

#include <array>
#include <bit>

#include "core/random.h"
#include "render/raster/rasterizer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/tile.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/simd-inl.h"
#include "render/raster/meshlet-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// Boxes and triangles round differently, and culling must never decide a pixel.
constexpr float kBoxMarginM = 2e-3F;

// Ground of one material is one surface across chunks; anything else differs
// between instances. Depends on no address, so that pictures repeat.
int32_t SurfaceKey(const Draw& draw, const Material& material) {
  const auto& materials = draw.mesh->materials;
  const uint64_t owner =
      material.wetting == Wetting::kNone
          ? Mix(draw.instance_index, draw.instance->object_id)
          : 0;
  uint64_t kind = static_cast<uint64_t>(material.tag);
  if (owner != 0) {
    while (materials[kind % materials.size()].get() != &material) ++kind;
  }
  return static_cast<int32_t>(Mix(owner + kind)) | 1;
}

template <bool kOrthographic>
class TileDrawer {
 public:
  TileDrawer(const RasterJob& job, const Rect& tile)
      : job_(job),
        tile_(tile),
        stride_(PaddedWidth(job.view.pinhole.width)),
        projection_(job.view),
        meshlets_(job, projection_, tile) {
    const Vec2f half_px = Vec2f(tile.width(), tile.height()) / 2.0F;
    const Vec2f middle_px =
        Vec2f(tile.x0, tile.y0) + half_px -
        Vec2f(job.view.pinhole.width, job.view.pinhole.height) / 2.0F;
    // Boxes are measured from the ray through the tile, where they are tight.
    Mat3f shear(1);
    if (!kOrthographic) shear[2] = Vec3f(-middle_px, 1);
    to_tile_ = shear * projection_.linear;
    tile_offset_ = shear * projection_.offset -
                   Vec3f(kOrthographic ? middle_px : Vec2f(0), 0);
  }

  void Clear() const {
    for (const TileTarget& target : meshlets_.targets()) {
      for (int y = 0; y < tile_.height(); ++y) {
        for (int x = y * stride_, end = x + PaddedWidth(tile_.width()); x < end;
             x += kLanes) {
          Store(Splat(1 / kFarM), target.nearness + x);
          Store(SplatInt(kSkyId), target.ids + x);
        }
      }
    }
  }

  void Draw(int draw_index) {
    const render::Draw& draw = job_.draws[draw_index];
    const Rect pixels{std::max(draw.x0 - tile_.x0, 0),
                      std::max(draw.y0 - tile_.y0, 0),
                      std::min<int>(draw.x1, tile_.x1) - tile_.x0,
                      std::min<int>(draw.y1, tile_.y1) - tile_.y0};
    const float nearest_m = draw.nearest_m - kBoxMarginM;
    if (!MayShow(pixels, kOrthographic ? -nearest_m : 1 / nearest_m)) return;

    const Mat3f linear = to_tile_ * draw.instance->placement.basis;
    const Vec3f offset = to_tile_ * draw.offset_m + tile_offset_;
    const int count = static_cast<int>(draw.mesh->meshlets.size());
    for (int first = 0; first < count; first += kLanes) {
      Boxes boxes;
      unsigned inside = ProjectBoxes(*draw.mesh, first, linear, offset, boxes);
      inside &= (1U << std::min(count - first, kLanes)) - 1;
      for (; inside != 0; inside &= inside - 1) {
        const int i = std::countr_zero(inside);
        if (MayShow({boxes.x0[i], boxes.y0[i], boxes.x1[i], boxes.y1[i]},
                    boxes.nearness[i])) {
          DrawMeshlet(draw_index, first + i);
        }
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

  // Whether any sample of `pixels` holds something farther than `nearness`.
  HWY_INLINE bool MayShow(const Rect& pixels, float nearness) const {
    for (const TileTarget& target : meshlets_.targets()) {
      // Row by row from the top, where the sky is likeliest to show.
      for (ptrdiff_t y = pixels.y0; y < pixels.y1; y += 2) {
        const float* row = target.nearness + y * stride_;
        const float* next = y + 1 < pixels.y1 ? row + stride_ : row;
        F farthest = Splat(nearness);
        for (int x = pixels.x0 & -kLanes; x < pixels.x1; x += kLanes) {
          farthest = hn::Min(farthest, hn::Min(Load(row + x), Load(next + x)));
        }
        if (Any(farthest < nearness)) return true;
      }
    }
    return false;
  }

  HWY_INLINE void DrawMeshlet(int draw_index, int index) {
    const render::Draw& draw = job_.draws[draw_index];
    const Meshlet& meshlet = draw.mesh->meshlets[index];
    const Material& material = draw.scene->Resolve(*meshlet.material);
    if (!material.visible || (kOrthographic && !material.casts_shadow)) return;
    const int32_t slot = draw.first_slot + index;
    if (meshlets_.Draw(draw, meshlet, material, slot << kTriangleBits) &&
        job_.slots != nullptr) {
      job_.slots->Set(
          slot, job_.first_draw + draw_index,
          material.tag == Tag::kUnlabeled ? draw.instance->tag : material.tag,
          draw.instance->object_id, SurfaceKey(draw, *meshlet.material));
    }
  }

  const RasterJob& job_;
  Rect tile_;
  int stride_;
  Projection projection_;
  // To (X, Y, Z) about the middle of the tile.
  Mat3f to_tile_;
  Vec3f tile_offset_;
  MeshletDrawer<kOrthographic> meshlets_;
};

}  // namespace

void RasterizeTile(const RasterJob& job, const Rect& tile,
                   std::span<const int32_t> draw_indices) {
  if (job.view.orthographic) {
    TileDrawer<true> drawer(job, tile);
    for (const int32_t index : draw_indices) drawer.Draw(index);
  } else {
    TileDrawer<false> drawer(job, tile);
    if (job.clears) drawer.Clear();
    for (const int32_t index : draw_indices) drawer.Draw(index);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(RasterizeTile);
void RasterizeTile(const RasterJob& job, const Rect& tile,
                   std::span<const int32_t> draw_indices) {
  HWY_DYNAMIC_DISPATCH(RasterizeTile)(job, tile, draw_indices);
}

}  // namespace roadlens::render
#endif
