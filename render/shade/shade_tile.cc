#include "render/shade/shade_tile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "render/image/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/shade_tile.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/cell_rays-inl.h"
#include "render/shade/half_size-inl.h"
#include "render/shade/shader-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

using PerPixel = std::array<float, kCellPixels>;

TileLights CullLights(const ShadeInputs& in, const Rect& cell,
                      const CellRays& rays, const TileCone& cone) {
  TileLights lights{.undersides = CullUndersides(in.undersides, cone)};
  if (in.has_lamps) {
    lights.spots = CullLamps(in.environment, in.visibility.pose().position_m,
                             cone, BoxAround(in.visibility, cell, rays));
  }
  return lights;
}

// A cell's part of a half-size plane of shares, at full size.
class Shares {
 public:
  Shares(const ShadeInputs& in, const Plane<float>& half, const Rect& cell)
      : is_whole_(half.empty()) {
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
  bool is_whole_;
  alignas(64) PerPixel values_;
};

class CellShader {
 public:
  CellShader(const ShadeInputs& in, const Rect& cell)
      : in_(in),
        cell_(cell),
        knee_nits_(4 * in.environment.typical_nits),
        rays_(in.visibility, cell),
        sky_shares_(in, in.sky_share, cell),
        shaft_shares_(in, in.shaft_share, cell),
        cone_(ConeAround(in.visibility, cell, rays_)),
        shader_(in.visibility, in.environment, in.quality,
                CullLights(in, cell, rays_, cone_)) {}

  void ShadeCenters(ShadedImage& out, Mirrors& mirrors) {
    const Mat3f to_light(in_.environment.shadows.to_light());
    const uint32_t done = ShadeOpenSky(out, mirrors);
    for (int top = 0; top < cell_.height(); top += kBandHeight) {
      const int bottom = std::min(top + kBandHeight, cell_.height());
      const std::optional<Band> band =
          (done >> top & 1) != 0
              ? std::nullopt
              : SurveyBand(in_.visibility, cell_, rays_, top, bottom, to_light);
      shader_.Enter(band, !in_.shaft_share.empty());
      for (int y = top; y < bottom; ++y) {
        if ((done >> y & 1) == 0) ShadeRow(y, out, mirrors);
      }
    }
    shader_.Enter(std::nullopt, true);
  }

  // Replaces the centres of strips with the means of their samples.
  void Smooth(const CellCoverage& coverage, RgbPlanes& image) {
    const Rgb corner = {&image.r.At(cell_.x0, cell_.y0),
                        &image.g.At(cell_.x0, cell_.y0),
                        &image.b.At(cell_.x0, cell_.y0)};
    const ptrdiff_t stride = image.r.stride();
    const auto place_of = [stride](unsigned pixel) {
      return pixel / kCellWidth * stride + pixel % kCellWidth;
    };
    Sums* sums = sums_.data();
    for (const Strip& strip : coverage.strips)
      SumLent(strip, corner, place_of(strip.first_pixel), stride, *sums++);
    AddLone(coverage);
    sums = sums_.data();
    for (const Strip& strip : coverage.strips) {
      const Sums& sum = *sums++;
      for (int i = 0; i < kBlockWidth; i += kLanes) {
        StoreRgb(F3{Load(&sum[0][i]), Load(&sum[1][i]), Load(&sum[2][i])} *
                     (1.0F / Load(&sum[3][i])),
                 corner, place_of(strip.first_pixel) + i);
      }
    }
  }

 private:
  using Rgb = std::array<float*, 3>;
  // Red, green, blue and weight.
  using Sums = std::array<std::array<float, kBlockWidth>, 4>;

  static HWY_INLINE void StoreRgb(F3 color, const Rgb& to, ptrdiff_t at) {
    Store(color.x, to[0] + at);
    Store(color.y, to[1] + at);
    Store(color.z, to[2] + at);
  }

  // Where one of the cell's rows goes. The mirrors' may be null.
  struct OutRow {
    Rgb nits;
    float *range_m, *weights, *roughness;
  };

  HWY_INLINE OutRow StartRow(int y, ShadedImage& out, Mirrors& mirrors) const {
    const auto row_of = [&](Plane<float>& plane) {
      PrefetchRow(plane, cell_, cell_.y0 + y);
      return plane.empty() ? nullptr : &plane.At(cell_.x0, cell_.y0 + y);
    };
    return {{row_of(out.luminance_nits.r), row_of(out.luminance_nits.g),
             row_of(out.luminance_nits.b)},
            row_of(out.range_m),
            row_of(mirrors.weight),
            row_of(mirrors.roughness)};
  }

  HWY_INLINE void ShadeRow(int y, ShadedImage& out, Mirrors& mirrors) {
    PrefetchRow(in_.visibility.ids(), cell_, cell_.y0 + y + 2);
    PrefetchRow(in_.visibility.nearness(), cell_, cell_.y0 + y + kBandHeight);
    const OutRow to = StartRow(y, out, mirrors);
    const int width = PaddedWidth(cell_.width());
    const int row = y * kCellWidth;
    const int32_t* ids = &in_.visibility.ids().At(cell_.x0, cell_.y0 + y);
    for (int first = 0; first < width; first += kBatchSamples) {
      const std::span used(batch_.data(),
                           std::min(kBatchVectors, (width - first) / kLanes));
      int x = first;
      for (Samples& samples : used) {
        samples.id = Load(ids + x);
        samples.ray = rays_.ToWorld(rays_.Row(row + x));
        samples.sky_share = sky_shares_.Row(row + x);
        samples.shaft_share = shaft_shares_.Row(row + x);
        x += kLanes;
      }
      shader_.Shade(used);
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

  // How many rows from the top show only sky that has no detail of a pixel's
  // size: no image, no sun, and no horizon.
  int CountOpenSkyRows() const {
    constexpr float kLowestRise = 0.03F;
    constexpr float kSunRad = 0.01F;
    if (in_.quality == Quality::kHigh || in_.environment.sky.image != nullptr ||
        cone_.Touches(Vec3f(in_.environment.sun.direction), kSunRad)) {
      return 0;
    }
    const Vec3f up = Vec3f(0, 0, 1) * rays_.to_world();
    for (int y = 0; y < cell_.height(); ++y) {
      const int32_t* ids = &in_.visibility.ids().At(cell_.x0, cell_.y0 + y);
      M is_open = AllLanes();
      for (int x = 0; x < PaddedWidth(cell_.width()); x += kLanes) {
        is_open = hn::And(
            is_open,
            hn::And(Equal(Load(ids + x), SplatInt(kSkyId)),
                    Dot(rays_.Row(y * kCellWidth + x), up) > kLowestRise));
      }
      if (!All(is_open)) return y;
    }
    return cell_.height();
  }

  // Shades every second row and column of the open sky, and fills in the rest.
  // Returns a bit for each row written, which leaves out those with edges.
  HWY_NOINLINE HWY_FLATTEN uint32_t ShadeOpenSky(ShadedImage& out,
                                                 Mirrors& mirrors) {
    const int open_rows = CountOpenSkyRows();
    const int count = PaddedWidth(cell_.width()) / 2;
    using HalfRow = std::array<std::array<float, kCellWidth / 2 + 1>, 3>;
    std::array<HalfRow, 2> halves;
    // Writes the mean of two half rows.
    const auto write = [&](int y, const HalfRow& a, const HalfRow& b) HWY_ATTR {
      const OutRow to = StartRow(y, out, mirrors);
      for (int x = 0; x < count; x += kLanes) {
        HWY_UNROLL(3)
        for (int c = 0; c < 3; ++c) {
          const F even = (Load(&a[c][x]) + Load(&b[c][x])) * 0.5F;
          const F next = (Load(&a[c][x + 1]) + Load(&b[c][x + 1])) * 0.25F;
          hn::StoreInterleaved2(even, even * 0.5F + next, kF,
                                to.nits[c] + 2 * x);
        }
      }
      for (int x = 0; x < 2 * count; x += kLanes) {
        Store(Splat(kFarM), to.range_m + x);
        if (to.weights == nullptr) continue;
        Store(Splat(0), to.weights + x);
        Store(Splat(0), to.roughness + x);
      }
    };
    uint32_t done = 0;
    for (int y = 0; y < open_rows; y += 2) {
      const std::span used(batch_.data(), count / kLanes);
      int pixel = y * kCellWidth;
      for (Samples& samples : used) {
        samples.ray = rays_.ToWorld(rays_.EverySecond(pixel));
        samples.shaft_share = shaft_shares_.EverySecond(pixel);
        pixel += 2 * kLanes;
      }
      shader_.ShadeSky(used);
      HalfRow& half = halves[y / 2 % 2];
      for (size_t i = 0; i < used.size(); ++i) {
        StoreRgb(used[i].nits, {half[0].data(), half[1].data(), half[2].data()},
                 static_cast<ptrdiff_t>(i * kLanes));
      }
      for (auto& values : half)
        values[count] = 2 * values[count - 1] - values[count - 2];
      const HalfRow& above = halves[y == 0 ? 0 : 1 - y / 2 % 2];
      // Clouds differ from the sky most in red.
      constexpr float kMostChange = 0.06F;
      M has_edge = hn::Not(AllLanes());
      for (int x = 0; x < count; x += kLanes) {
        const F red = Load(&half[0][x]);
        const F change = hn::Max(hn::Abs(Load(&half[0][x + 1]) - red),
                                 hn::Abs(Load(&above[0][x]) - red));
        has_edge = hn::Or(has_edge, change > kMostChange * red);
      }
      if (Any(has_edge)) continue;
      if (y > 0 && (done >> (y - 2) & 1) != 0) {
        write(y - 1, above, half);
        done |= 1U << (y - 1);
      }
      write(y, half, half);
      done |= 1U << y;
    }
    return done;
  }

  // Weights fall with brightness, or one sample of a lamp would outweigh all
  // the rest and its edge would stay jagged.
  HWY_INLINE F Weigh(F count, F3 nits) const {
    return count / (Dot(nits, kLuminanceWeights) + knee_nits_);
  }

  // Reads nothing beyond the cell, which other threads may be writing.
  HWY_INLINE void SumLent(const Strip& strip, const Rgb& corner,
                          ptrdiff_t first, ptrdiff_t stride, Sums& sums) const {
    const int y = strip.first_pixel / kCellWidth;
    for (int i = 0; i < kBlockWidth; i += kLanes) {
      const int x = strip.first_pixel % kCellWidth + i;
      const I counts = Load(&strip.counts[i]);
      F3 sum = Splat(Vec3f(0));
      F weights = Splat(0);
      const auto load = [&](ptrdiff_t step) HWY_ATTR {
        const ptrdiff_t at = first + i + step;
        return F3{Load(corner[0] + at), Load(corner[1] + at),
                  Load(corner[2] + at)};
      };
      const auto add = [&](Lender lender, F3 nits) HWY_ATTR {
        const F weight =
            Weigh(ToFloat(hn::ShiftRightSame(counts, lender * kLenderBits) &
                          SplatInt((1 << kLenderBits) - 1)),
                  nits);
        sum = sum + nits * weight;
        weights = weights + weight;
      };
      // At the cell's side, the pixel's own row is moved along instead.
      const auto beside = [&](int step, bool is_inside) HWY_ATTR {
        const F3 nits = load(is_inside ? step : 0);
        const auto lanes = hn::IndicesFromVec(
            kF, (LaneIndex() + SplatInt(is_inside ? 0 : step)) &
                    SplatInt(kLanes - 1));
        return F3{hn::TableLookupLanes(nits.x, lanes),
                  hn::TableLookupLanes(nits.y, lanes),
                  hn::TableLookupLanes(nits.z, lanes)};
      };
      add(kOwn, load(0));
      add(kLeft, beside(-1, x > 0));
      add(kRight, beside(1, x + kLanes < PaddedWidth(cell_.width())));
      add(kAbove, load(y > 0 ? -stride : 0));
      add(kBelow, load(y + 1 < cell_.height() ? stride : 0));
      Store(sum.x, &sums[0][i]);
      Store(sum.y, &sums[1][i]);
      Store(sum.z, &sums[2][i]);
      Store(weights, &sums[3][i]);
    }
  }

  HWY_INLINE void Prepare(const int32_t* ids, const int32_t* places,
                          Samples& samples) const {
    const I pixel = Load(places) & SplatInt(kCellPixels - 1);
    const I sample = hn::ShiftRight<kSampleShift>(Load(places)) & SplatInt(7);
    F3 optical = rays_.At(pixel);
    const F step = optical.z * shader_.pixel_rad();
    optical.x = optical.x + Gather(kOffsetsPx[0].data(), sample) * step;
    optical.y = optical.y + Gather(kOffsetsPx[1].data(), sample) * step;
    samples.id = Load(ids);
    samples.ray = rays_.ToWorld(Normalize(optical));
    samples.sky_share = sky_shares_.At(pixel);
    samples.shaft_share = shaft_shares_.At(pixel);
  }

  void AddLone(const CellCoverage& coverage) {
    constexpr size_t kBatch = kBatchSamples;
    for (size_t first = 0; first < coverage.lone_ids.size(); first += kBatch) {
      const size_t count = std::min(coverage.lone_ids.size() - first, kBatch);
      const int32_t* places = &coverage.lone_places[first];
      const std::span used(batch_.data(), (count + kLanes - 1) / kLanes);
      for (size_t i = 0; i < used.size(); ++i)
        Prepare(&coverage.lone_ids[first + i * kLanes], places + i * kLanes,
                used[i]);
      shader_.Shade(used);
      std::array<std::array<float, kBatch>, 4> terms;
      for (size_t i = 0; i < used.size(); ++i) {
        const F weight = Weigh(Splat(1), used[i].nits);
        StoreRgb(used[i].nits * weight,
                 {terms[0].data(), terms[1].data(), terms[2].data()},
                 static_cast<ptrdiff_t>(i * kLanes));
        Store(weight, &terms[3][i * kLanes]);
      }
      for (size_t i = 0; i < count; ++i) {
        const uint32_t place = places[i];
        HWY_UNROLL(4)
        for (int channel = 0; channel < 4; ++channel)
          sums_[place >> kStripShift][channel][place % kBlockWidth] +=
              terms[channel][i];
      }
    }
  }

  const ShadeInputs& in_;
  Rect cell_;
  float knee_nits_;
  CellRays rays_;
  Shares sky_shares_, shaft_shares_;
  TileCone cone_;
  Shader shader_;
  std::array<Samples, kBatchVectors> batch_{};
  alignas(64) std::array<Sums, kCellPixels / kBlockWidth> sums_;
};

}  // namespace

void ShadeCell(const ShadeInputs& in, int cell, ShadedImage& out,
               Mirrors& mirrors) {
  CellShader shader(in, in.visibility.cells().Tile(cell));
  shader.ShadeCenters(out, mirrors);
  shader.Smooth(in.visibility.coverage(cell), out.luminance_nits);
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
