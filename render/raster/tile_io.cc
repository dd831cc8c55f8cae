#include "render/raster/tile_io.h"

#include <algorithm>

#include "render/raster/rasterizer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/raster/tile_io.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/image/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

// Calls visit(first sample's block, at, pixels) on the tile's vectors, in the
// order of the plane.
template <typename Image, typename Visit>
HWY_INLINE void ForEachVector(const Tile& tile, Image& plane, Visit visit) {
  const Rect pixels = tile.pixels();
  const int samples = tile.sample_count();
  for (int y = 0; y < pixels.height(); ++y) {
    Block* block = tile.block(y / kBlockHeight * tile.columns());
    auto* row = &plane.At(pixels.x0, pixels.y0 + y);
    const int at = y % kBlockHeight * kBlockWidth;
    for (const auto* end = row + PaddedWidth(pixels.width()); row < end;
         row += kBlockWidth, block += samples) {
      for (int x = 0; x < kBlockWidth; x += kLanes)
        visit(block, at + x, row + x);
    }
  }
}

}  // namespace

void ClearTile(Tile& tile) {
  std::fill_n(tile.floors(), tile.rows() * tile.columns(), 1 / kFarM);
  for (Block& block :
       std::span(tile.block(0), tile.block(tile.rows() * tile.columns()))) {
    HWY_UNROLL(4)
    for (int at = 0; at < kBlockPixels; at += kLanes) {
      Store(Splat(1 / kFarM), &block.nearness[at]);
      Store(SplatInt(kSkyId), &block.ids[at]);
    }
  }
}

void DrawPatches(std::span<const LensPatch> patches, Tile& tile,
                 absl::FunctionRef<void(const LensPatch&)> draw) {
  const int samples = tile.sample_count();
  const auto for_each = [&](auto visit) HWY_ATTR {
    Block* block = tile.block(0);
    for (int number = 0; number < kPatchBlocks; ++number, block += samples) {
      HWY_UNROLL(4)
      for (int at = 0; at < kBlockPixels; at += kLanes)
        visit(block, number, at);
    }
  };
  if (patches.empty()) {
    for_each([&](Block* block, int, int at) HWY_ATTR {
      Store(Splat(1 / kFarM), &block->nearness[at]);
      for (int i = 0; i < samples; ++i)
        Store(SplatInt(kOutsideLensId), &block[i].ids[at]);
    });
  }
  alignas(64) LensPatch::PerBlock<PerBlockPixel<float>> along_ray;
  for (const LensPatch& patch : patches) {
    const bool is_first = &patch == &patches.front();
    const bool is_last = &patch == &patches.back();
    for_each([&](Block* block, int number, int at) HWY_ATTR {
      const M open = Load(&patch.rays[number].cosine[at]) > 0;
      for (int i = 0; i < samples; ++i) {
        Store(Select(open, Splat(1 / kFarM), Splat(kClosed)),
              &block[i].nearness[at]);
        int32_t* ids = &block[i].ids[at];
        Store(Select(open, SplatInt(kSkyId),
                     is_first ? SplatInt(kOutsideLensId) : Load(ids)),
              ids);
      }
    });
    std::fill_n(tile.floors(), kPatchBlocks, 1 / kFarM);
    draw(patch);
    for_each([&](Block* block, int number, int at) HWY_ATTR {
      float* so_far = &along_ray[number][at];
      const F on_patch = hn::IfThenElseZero(
          Less(SplatInt(kOutsideLensId), Load(&block->ids[at])),
          Load(&block->nearness[at]) * Load(&patch.rays[number].cosine[at]));
      const F nearness = is_first ? on_patch : hn::Max(on_patch, Load(so_far));
      if (is_last) {
        Store(Select(nearness > 0, nearness, Splat(1 / kFarM)),
              &block->nearness[at]);
      } else {
        Store(nearness, so_far);
      }
    });
  }
}

void ReadNearness(const Plane<float>& from, Tile& tile) {
  std::fill_n(tile.floors(), tile.rows() * tile.columns(), kNothingNear);
  ForEachVector(tile, from,
                [](Block* block, int at, const float* pixels)
                    HWY_ATTR { Store(Load(pixels), &block->nearness[at]); });
}

void WriteNearness(const Tile& tile, Plane<float>& to) {
  ForEachVector(tile, to,
                [](const Block* block, int at, float* pixels)
                    HWY_ATTR { Store(Load(&block->nearness[at]), pixels); });
}

void WriteIds(const Tile& tile, Plane<int32_t>& to) {
  ForEachVector(tile, to,
                [](const Block* block, int at, int32_t* pixels)
                    HWY_ATTR { Store(Load(&block->ids[at]), pixels); });
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(ClearTile);
HWY_EXPORT(DrawPatches);
HWY_EXPORT(ReadNearness);
HWY_EXPORT(WriteNearness);
HWY_EXPORT(WriteIds);

void ClearTile(Tile& tile) { HWY_DYNAMIC_DISPATCH(ClearTile)(tile); }

void DrawPatches(std::span<const LensPatch> patches, Tile& tile,
                 absl::FunctionRef<void(const LensPatch&)> draw) {
  HWY_DYNAMIC_DISPATCH(DrawPatches)(patches, tile, draw);
}

void ReadNearness(const Plane<float>& from, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(ReadNearness)(from, tile);
}

void WriteNearness(const Tile& tile, Plane<float>& to) {
  HWY_DYNAMIC_DISPATCH(WriteNearness)(tile, to);
}

void WriteIds(const Tile& tile, Plane<int32_t>& to) {
  HWY_DYNAMIC_DISPATCH(WriteIds)(tile, to);
}

}  // namespace roadlens::render
#endif
