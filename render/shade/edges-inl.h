// Blends the samples of pixels that have an edge.
#if defined(ROADLENS_RENDER_SHADE_EDGES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_EDGES_INL_H_
#undef ROADLENS_RENDER_SHADE_EDGES_INL_H_
#else
#define ROADLENS_RENDER_SHADE_EDGES_INL_H_
#endif

#include <algorithm>
#include <array>
#include <span>

#include "render/shade/cell-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

class EdgeSmoother {
 public:
  explicit EdgeSmoother(Cell& cell)
      : cell_(cell), knee_nits_(4 * cell.in.environment.typical_nits) {}

  // Replaces the centres of strips with the means of their samples.
  void Smooth(const CellCoverage& coverage) {
    RgbPlanes& image = cell_.out.luminance_nits;
    const Rgb corner = {&image.r.At(cell_.pixels.x0, cell_.pixels.y0),
                        &image.g.At(cell_.pixels.x0, cell_.pixels.y0),
                        &image.b.At(cell_.pixels.x0, cell_.pixels.y0)};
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
  // Red, green, blue and weight.
  using Sums = std::array<std::array<float, kBlockWidth>, 4>;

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
      add(kRight, beside(1, x + kLanes < PaddedWidth(cell_.pixels.width())));
      add(kAbove, load(y > 0 ? -stride : 0));
      add(kBelow, load(y + 1 < cell_.pixels.height() ? stride : 0));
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
    F3 optical = cell_.rays.At(pixel);
    const F step = optical.z * cell_.shader.pixel_rad();
    optical.x = optical.x + Gather(kOffsetsPx[0].data(), sample) * step;
    optical.y = optical.y + Gather(kOffsetsPx[1].data(), sample) * step;
    samples.id = Load(ids);
    samples.ray = cell_.rays.ToWorld(Normalize(optical));
    samples.sky_share = cell_.sky_shares.At(pixel);
    samples.shaft_share = cell_.shaft_shares.At(pixel);
  }

  void AddLone(const CellCoverage& coverage) {
    constexpr size_t kBatch = kBatchSamples;
    for (size_t first = 0; first < coverage.lone_ids.size(); first += kBatch) {
      const size_t count = std::min(coverage.lone_ids.size() - first, kBatch);
      const int32_t* places = &coverage.lone_places[first];
      const std::span used(cell_.batch.data(), (count + kLanes - 1) / kLanes);
      for (size_t i = 0; i < used.size(); ++i)
        Prepare(&coverage.lone_ids[first + i * kLanes], places + i * kLanes,
                used[i]);
      cell_.shader.Shade(used);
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

  Cell& cell_;
  float knee_nits_;
  alignas(64) std::array<Sums, kCellPixels / kBlockWidth> sums_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_EDGES_INL_H_
