#include "render/shade/shade_cell.h"

#include <algorithm>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/shade_cell.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/cell-inl.h"
#include "render/shade/edges-inl.h"
#include "render/shade/open_sky-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

HWY_INLINE void ShadeRow(Cell& cell, int y) {
  PrefetchRow(cell.in.visibility.ids(), cell.pixels, cell.pixels.y0 + y + 2);
  const Cell::Row to = cell.StartRow(y);
  const int width = PaddedWidth(cell.pixels.width());
  const int row = y * kCellWidth;
  const int32_t* ids =
      &cell.in.visibility.ids().At(cell.pixels.x0, cell.pixels.y0 + y);
  for (int first = 0; first < width; first += kBatchSamples) {
    const std::span used(cell.batch.data(),
                         std::min(kBatchVectors, (width - first) / kLanes));
    int x = first;
    for (Samples& samples : used) {
      samples.id = Load(ids + x);
      samples.ray = cell.rays.ToWorld(cell.rays.Row(row + x));
      samples.sky_share = cell.sky_shares.Row(row + x);
      samples.shaft_share = cell.shaft_shares.Row(row + x);
      x += kLanes;
    }
    cell.shader.Shade(used);
    x = first;
    for (const Samples& samples : used) {
      StoreRgb(samples.nits, to.nits, x);
      Store(samples.range_m, to.range_m + x);
      if (to.weights != nullptr) {
        Store(samples.mirror, to.weights + x);
        Store(samples.roughness, to.roughness + x);
      }
      x += kLanes;
    }
  }
}

}  // namespace

void ShadeCell(const ShadeInputs& in, int number, ShadedImage& out,
               Mirrors& mirrors) {
  Cell cell(in, number, out, mirrors);
  const uint32_t done = ShadeOpenSky(cell);
  for (int y = 0; y < cell.pixels.height(); ++y) {
    if (y % kBandHeight == 0)
      cell.shader.Enter(cell.bands[y / kBandHeight], !in.shaft_share.empty());
    if ((done >> y & 1) == 0) ShadeRow(cell, y);
  }
  cell.shader.Leave();
  EdgeSmoother(cell).Smooth(in.visibility.coverage(number));
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(ShadeCell);

void ShadeCell(const ShadeInputs& in, int cell, ShadedImage& out,
               Mirrors& mirrors) {
  HWY_DYNAMIC_DISPATCH(ShadeCell)(in, cell, out, mirrors);
}

}  // namespace roadlens::render
#endif
