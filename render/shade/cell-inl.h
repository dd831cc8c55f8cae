// What the steps of shading one cell share.
#if defined(ROADLENS_RENDER_SHADE_CELL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_CELL_INL_H_
#undef ROADLENS_RENDER_SHADE_CELL_INL_H_
#else
#define ROADLENS_RENDER_SHADE_CELL_INL_H_
#endif

#include <algorithm>
#include <array>

#include "render/image/prefetch.h"
#include "render/shade/band-inl.h"
#include "render/shade/cell_rays-inl.h"
#include "render/shade/half_size-inl.h"
#include "render/shade/shade_cell.h"
#include "render/shade/shader-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// A cell's part of a half-size plane of shares, at full size.
class Shares {
 public:
  Shares(const ShadeInputs& in, const Plane<float>& half, const Rect& cell,
         bool is_needed)
      : is_whole_(half.empty() || !is_needed || IsWhole(half, cell)) {
    for (int y = cell.y0; !is_whole_ && y < cell.y1; ++y) {
      PrefetchRow(in.visibility.nearness(), cell, y + 4);
      for (int x = 0; x < PaddedWidth(cell.width()); x += 2 * kLanes) {
        const auto [even, odd] =
            Enlarge<1>(*in.geometry, {&half}, (cell.x0 + x) / 2, y)[0];
        hn::StoreInterleaved2(even, odd, kF,
                              &values_[(y - cell.y0) * kCellWidth + x]);
      }
    }
  }

  HWY_INLINE F Row(int pixel) const {
    return is_whole_ ? Splat(1) : Load(&values_[pixel]);
  }
  HWY_INLINE F EverySecond(int pixel) const {
    return is_whole_ ? Splat(1) : LoadEvenOdd(&values_[pixel])[0];
  }
  HWY_INLINE F At(I pixel) const {
    return is_whole_ ? Splat(1) : Gather(values_.data(), pixel);
  }

 private:
  // Whether all the values that the cell reads are 1, as in the open.
  static bool IsWhole(const Plane<float>& half, const Rect& cell) {
    F least = Splat(1);
    for (int y = cell.y0 / 2; y <= std::min(cell.y1 / 2, half.height() - 1);
         ++y) {
      const float* row = &half.At(cell.x0 / 2, y);
      const int count = PaddedWidth(cell.width()) / 2;
      for (int x = 0; x < count; x += kLanes)
        least = hn::Min(least, Load(row + x));
      if (cell.x0 / 2 + count + 1 < half.width())
        least = Min(least, row[count]);
    }
    return All(least > 0.9999F);
  }

  bool is_whole_;
  alignas(64) std::array<float, kCellPixels> values_;
};

using Rgb = std::array<float*, 3>;

HWY_INLINE void StoreRgb(F3 color, const Rgb& to, ptrdiff_t at) {
  Store(color.x, to[0] + at);
  Store(color.y, to[1] + at);
  Store(color.z, to[2] + at);
}

struct Cell {
  // Where one of its rows goes. The mirrors' may be null.
  struct Row {
    Rgb nits;
    float *range_m, *weights, *roughness;
  };

  Cell(const ShadeInputs& in, int number, ShadedImage& out, Mirrors& mirrors)
      : in(in),
        out(out),
        mirrors(mirrors),
        pixels(in.visibility.cells().Tile(number)),
        rays(in.visibility, pixels),
        cone(ConeAround(in.visibility, pixels, rays)),
        bands(SurveyBands(in.visibility, pixels, rays)),
        sky_shares(in, in.sky_share, pixels, !AllAround(bands).empty()),
        shaft_shares(in, in.shaft_share, pixels, true),
        shader(in.visibility, in.environment, in.quality, CullLights()) {}

  HWY_INLINE Row StartRow(int y) const {
    const auto row_of = [&](Plane<float>& plane) {
      PrefetchRow(plane, pixels, pixels.y0 + y);
      return plane.empty() ? nullptr : &plane.At(pixels.x0, pixels.y0 + y);
    };
    return {{row_of(out.luminance_nits.r), row_of(out.luminance_nits.g),
             row_of(out.luminance_nits.b)},
            row_of(out.range_m),
            row_of(mirrors.weight),
            row_of(mirrors.roughness)};
  }

  const ShadeInputs& in;
  ShadedImage& out;
  Mirrors& mirrors;
  Rect pixels;
  CellRays rays;
  Cone cone;
  Bands bands;
  Shares sky_shares, shaft_shares;
  Shader shader;
  std::array<Samples, kBatchVectors> batch{};

 private:
  CellLights CullLights() const {
    CellLights lights{.cone = cone,
                      .undersides = CullUndersides(in.undersides, cone),
                      .has_lamps = in.has_lamps};
    if (!in.has_lamps) return lights;
    // Samples off the centres mostly see little more.
    const Boundsf box_m = AllAround(bands);
    if (!box_m.empty()) {
      lights.box_m = {box_m.min - 0.5F, box_m.max + 0.5F};
      lights.spots = CullLamps(in.environment, in.visibility.pose().position_m,
                               cone, lights.box_m);
    }
    return lights;
  }
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_CELL_INL_H_
