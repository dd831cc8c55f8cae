// Filtered reads of the sun's shadow pages.
#if defined(ROADLENS_RENDER_SHADE_SHADOW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SHADOW_INL_H_
#undef ROADLENS_RENDER_SHADE_SHADOW_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SHADOW_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>

#include "render/image/lanes-inl.h"
#include "render/image/simd-inl.h"
#include "render/shade/shadows.h"
#include "render/shade/texture-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

enum class ShadowFilter { kNearest, kBilinear, kSmooth };

// One thread's reader for one camera.
class ShadowReader {
 public:
  ShadowReader(const Shadows& shadows, const Vec3& eye_m, double focal_px)
      : shadows_(shadows),
        to_light_(shadows.to_light()),
        eye_m_(shadows.to_light() * (eye_m - shadows.origin_m())),
        // Texels follow pixels, within limits that bound the pages read.
        texels_per_m_(static_cast<float>(
            1 / (std::clamp(focal_px, 300.0, 1000.0) * kFinestShadowTexelM))) {}

  // The level whose texels are about a pixel at `range_m`, with a fraction.
  HWY_INLINE F LevelAt(F range_m) const {
    return Clamp(CoarseLog2(range_m * texels_per_m_) + 0.5F, 0,
                 kShadowLevels - 1);
  }

  // The sun's visibility, 0 to 1, at points given from the eye and moved by
  // `lift` texels, which keeps a surface from shading itself.
  template <ShadowFilter kFilter>
  HWY_INLINE F Read(F3 point_m, F3 lift, I level, M active) {
    const F texel_m =
        AsFloat(hn::ShiftLeft<23>(level + SplatInt(127))) * kFinestShadowTexelM;
    const F3 light_m = to_light_ * (point_m + lift * texel_m) + Splat(eye_m_);
    const F nearness_m = light_m.z + 0.5F * texel_m;
    const F pages_per_m = AsFloat(hn::ShiftLeft<23>(SplatInt(127) - level)) *
                          (1 / (kShadowPageStep * kFinestShadowTexelM));
    const F page_x = hn::Floor(light_m.x * pages_per_m);
    const F page_y = hn::Floor(light_m.y * pages_per_m);
    const auto within = [&](F along_m, F page) HWY_ATTR {
      // The clamp also keeps the lanes of other pages, or of none, in bounds.
      return Saturate(along_m * pages_per_m - page) * float{kShadowPageStep} +
             (kShadowPageBorder - 0.5F);
    };
    const F x = within(light_m.x, page_x);
    const F y = within(light_m.y, page_y);

    const auto block_of = [](F texel) HWY_ATTR {
      return hn::ShiftRight<std::countr_zero(unsigned{kShadowBlockTexels})>(
                 RoundToInt(texel)) &
             SplatInt(kShadowPageBlocks - 1);
    };
    const I block = hn::ShiftLeft<1>(block_of(y) * SplatInt(kShadowPageBlocks) +
                                     block_of(x));

    // A camera sees far fewer than 2^14 pages across, so these keys are unique.
    const I wrap = SplatInt((1 << 14) - 1);
    const I keys = hn::ShiftLeft<18>(RoundToInt(page_x)) |
                   hn::ShiftLeft<4>(RoundToInt(page_y) & wrap) | level;
    F visibility = Splat(1);
    ForEachKey(keys, active, [&](int32_t key, M lanes) HWY_ATTR {
      Known& known = known_[static_cast<uint32_t>(key) * 0x9e3779b1U >> 27];
      if (HWY_UNLIKELY(known.key != key)) {
        const size_t lane = std::countr_zero(Bits(lanes));
        known = {key,
                 shadows_.Page(
                     {key & 15, static_cast<int>(hn::ExtractLane(page_x, lane)),
                      static_cast<int>(hn::ExtractLane(page_y, lane))})};
      }
      if (known.page == nullptr) return;
      const Pair range_m = GatherPairs(known.page->ranges_m.Row(0), block);
      const M under_some =
          hn::AndNot(AsFloat(range_m.second) < nearness_m, lanes);
      const bool is_unsure =
          Any(hn::And(under_some, AsFloat(range_m.first) < nearness_m));
      visibility = Select(
          under_some,
          is_unsure
              ? Filter<kFilter>(known.page->nearness_m.Row(0), x, y, nearness_m)
              : Splat(0),
          visibility);
    });
    return visibility;
  }

 private:
  struct Known {
    int32_t key = 15;  // No level's.
    const ShadowPage* page = nullptr;
  };

  // Percentage-closer filtering about (x, y), where texel centres are whole.
  template <ShadowFilter kFilter>
  static HWY_INLINE F Filter(const float* page, F x, F y, F nearness_m) {
    const auto lit = [&](I caster, F weight) HWY_ATTR {
      return hn::IfThenElseZero(AsFloat(caster) < nearness_m, weight);
    };
    const auto index = [](F column, F row) HWY_ATTR {
      return RoundToInt(row * float{kShadowPageTexels} + column) &
             SplatInt(kShadowPageTexels * kShadowPageTexels - 1);
    };
    if constexpr (kFilter == ShadowFilter::kBilinear) {
      const F left = hn::Floor(x);
      const F top = hn::Floor(y);
      const auto row = [&](const float* texels) HWY_ATTR {
        const Pair casters = GatherPairs(texels, index(left, top));
        return lit(casters.first, 1.0F - (x - left)) +
               lit(casters.second, x - left);
      };
      return Lerp(row(page), row(page + kShadowPageTexels), y - top);
    }
    const F column = hn::Round(x);
    const F row = hn::Round(y);
    if constexpr (kFilter == ShadowFilter::kNearest) {
      return lit(AsInt(Gather(page, index(column, row))), Splat(1));
    }
    // A quadratic B-spline over 3x3 texels.
    const auto weights = [](F offset) HWY_ATTR {
      return F3{0.5F * (0.5F - offset) * (0.5F - offset),
                0.75F - offset * offset,
                0.5F * (0.5F + offset) * (0.5F + offset)};
    };
    const F3 across = weights(x - column);
    const I corner = index(column - 1.0F, row - 1.0F);
    const auto sum_row = [&](int below) HWY_ATTR {
      const float* texels =
          page + static_cast<ptrdiff_t>(below) * kShadowPageTexels;
      const Pair casters = GatherPairs(texels, corner);
      return lit(casters.first, across.x) + lit(casters.second, across.y) +
             lit(AsInt(Gather(texels + 2, corner)), across.z);
    };
    return Dot(F3{sum_row(0), sum_row(1), sum_row(2)}, weights(y - row));
  }

  const Shadows& shadows_;
  Mat3f to_light_;
  Vec3f eye_m_;         // In light space.
  float texels_per_m_;  // Of range, at the finest level.
  std::array<Known, 32> known_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SHADOW_INL_H_
