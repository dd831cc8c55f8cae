// Filtered reads of the sun's shadow pages.
#if defined(ROADLENS_RENDER_SHADE_SHADOW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SHADOW_INL_H_
#undef ROADLENS_RENDER_SHADE_SHADOW_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SHADOW_INL_H_
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>

#include "render/image/lanes-inl.h"
#include "render/image/simd-inl.h"
#include "render/shade/shadows.h"
#include "render/shade/texture-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

enum class ShadowFilter { kNearest, kBilinear, kSmooth };

// One thread's reader for one camera. It takes many points at once, and goes
// over them in short loops, so that what one waits for hides behind the others.
class ShadowReader {
 public:
  static constexpr int kMaxProbes = 24;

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

  // Asks for the sun's visibility at points given from the eye and moved by
  // `lift` texels, which keeps a surface from shading itself.
  HWY_INLINE void Ask(F3 point_m, F3 lift, I level, M active) {
    Probe& probe = probes_[probe_count_++];
    const F texel_m =
        AsFloat(hn::ShiftLeft<23>(level + SplatInt(127))) * kFinestShadowTexelM;
    const F3 light_m = to_light_ * (point_m + lift * texel_m) + Splat(eye_m_);
    probe.nearness_m = light_m.z + 0.5F * texel_m;
    const F pages_per_m = AsFloat(hn::ShiftLeft<23>(SplatInt(127) - level)) *
                          (1 / (kShadowPageStep * kFinestShadowTexelM));
    const F page_x = hn::Floor(light_m.x * pages_per_m);
    const F page_y = hn::Floor(light_m.y * pages_per_m);
    const auto within = [&](F along_m, F page) HWY_ATTR {
      // The clamp also keeps the lanes of other pages, or of none, in bounds,
      // even if they are not finite.
      const F part = along_m * pages_per_m - page;
      return hn::IfThenElseZero(part > 0, Min(part, 1)) *
                 float{kShadowPageStep} +
             (kShadowPageBorder - 0.5F);
    };
    const F x = within(light_m.x, page_x);
    const F y = within(light_m.y, page_y);

    const I column = RoundToInt(x);
    const I row = RoundToInt(y);
    const auto block_of = [](I texel) HWY_ATTR {
      return hn::ShiftRight<std::countr_zero(unsigned{kShadowBlockTexels})>(
                 texel) &
             SplatInt(kShadowPageBlocks - 1);
    };
    Store(hn::ShiftLeft<1>(block_of(row) * SplatInt(kShadowPageBlocks) +
                           block_of(column)),
          probe.block.data());
    probe.x = x;
    probe.y = y;
    probe.page_x = page_x;
    probe.page_y = page_y;
    probe.keys = Keys(level, RoundToInt(page_x), RoundToInt(page_y));
    probe.active = active;
    probe.visibility = Splat(1);
  }

  // Answers all that was asked, for Next to give in order, and starts afresh.
  template <ShadowFilter kFilter>
  HWY_INLINE void Run() {
    Part* end = parts_.data();
    for (Probe& probe : std::span(probes_.data(), probe_count_)) {
      ForEachKey(probe.keys, probe.active, [&](int32_t key, M lanes) HWY_ATTR {
        const Known& page = Find(key, [&]() HWY_ATTR {
          const size_t lane = std::countr_zero(Bits(lanes));
          return ShadowPageKey{
              key & 15, static_cast<int>(hn::ExtractLane(probe.page_x, lane)),
              static_cast<int>(hn::ExtractLane(probe.page_y, lane))};
        });
        *end = {lanes, &probe, page.texels, page.ranges_m};
        end += page.texels != nullptr;
      });
    }
    Part* unsure = parts_.data();
    for (const Part part : std::span(parts_.data(), end)) {
      Probe& probe = *part.probe;
      const Pair range_m = LoadPairs(
          reinterpret_cast<const int32_t*>(part.ranges_m), probe.block);
      const M under_some =
          hn::AndNot(AsFloat(range_m.second) < probe.nearness_m, part.lanes);
      probe.visibility = hn::IfThenZeroElse(under_some, probe.visibility);
      *unsure = part;
      unsure->lanes = under_some;
      unsure +=
          Any(hn::And(under_some, AsFloat(range_m.first) < probe.nearness_m));
    }
    for (const Part& part : std::span(parts_.data(), unsure)) {
      Probe& probe = *part.probe;
      Store(FirstTexel<kFilter>(probe.x, probe.y), probe.texel.data());
      for (const int lane : {0, kLanes / 2, kLanes - 1}) {
        for (ptrdiff_t row = 0; row < Side(kFilter); ++row)
          hwy::Prefetch(part.texels + probe.texel[lane] +
                        row * kShadowPageTexels);
      }
    }
    for (const Part& part : std::span(parts_.data(), unsure)) {
      Probe& probe = *part.probe;
      probe.visibility = Select(part.lanes, Filter<kFilter>(part.texels, probe),
                                probe.visibility);
    }
    probe_count_ = next_ = 0;
  }

  // From 0 to 1.
  HWY_INLINE F Next() { return probes_[next_++].visibility; }

  // The visibility, if it is the same all over a box from the eye along the
  // light's axes, at all those levels and with any lift up to `lift`.
  std::optional<float> Uniform(const Boundsf& box_m, int first_level,
                               int last_level, float lift) {
    // A larger box would draw pages that no point reads.
    constexpr float kWidestTexels = 1.5F * kShadowPageStep;
    bool is_lit = true, is_dark = true;
    for (int level = first_level; level <= last_level; ++level) {
      const float texel_m =
          kFinestShadowTexelM * static_cast<float>(1 << level);
      const Vec3f low_m = box_m.min + eye_m_ - lift * texel_m;
      const Vec3f high_m = box_m.max + eye_m_ + lift * texel_m;
      const Vec2f low = Vec2f(low_m) / texel_m, high = Vec2f(high_m) / texel_m;
      if (!(std::max(high.x - low.x, high.y - low.y) < kWidestTexels))
        return std::nullopt;
      const Vec2f casters_m = CasterRange(level, low, high);
      is_lit = is_lit && casters_m.y < low_m.z;
      is_dark = is_dark && casters_m.x > high_m.z + texel_m;
      if (!is_lit && !is_dark) return std::nullopt;
    }
    return is_lit ? 1 : 0;
  }

 private:
  struct Probe {
    F x, y;  // In its page, where texel centres are whole.
    F nearness_m;
    F page_x, page_y;
    I keys;
    M active;
    F visibility;
    std::array<int32_t, kLanes> block, texel;
  };
  // Some lanes of a probe, which lie on one page.
  struct Part {
    M lanes;
    Probe* probe;
    const float* texels;
    const float* ranges_m;
  };
  struct Known {
    int32_t key = 15;               // No level's.
    const float* texels = nullptr;  // Null if nothing casts a shadow there.
    const float* ranges_m = nullptr;
  };

  // A camera sees far fewer than 2^14 pages across, so these are unique.
  static HWY_INLINE I Keys(I level, I page_x, I page_y) {
    return hn::ShiftLeft<18>(page_x) |
           hn::ShiftLeft<4>(page_y & SplatInt((1 << 14) - 1)) | level;
  }

  // The least and the most nearness of the casters over a box of texels.
  Vec2f CasterRange(int level, Vec2f low, Vec2f high) {
    const glm::ivec2 first(glm::floor(low / float{kShadowPageStep}));
    const glm::ivec2 last(glm::floor(high / float{kShadowPageStep}));
    Vec2f range_m(-kNothingNear, kNothingNear);
    for (glm::ivec2 at = first; at.y <= last.y; ++at.y) {
      for (at.x = first.x; at.x <= last.x; ++at.x) {
        const Known& page = Find(
            hn::GetLane(Keys(SplatInt(level), SplatInt(at.x), SplatInt(at.y))),
            [&] {
              return ShadowPageKey{level, at.x, at.y};
            });
        if (page.texels == nullptr) {
          range_m.x = kNothingNear;
          continue;
        }
        const auto block_of = [&](Vec2f texel) {
          return (glm::clamp(
                      glm::ivec2(texel - Vec2f(at) * float{kShadowPageStep}), 0,
                      kShadowPageStep) +
                  kShadowPageBorder) /
                 kShadowBlockTexels;
        };
        const glm::ivec2 from = block_of(low), to = block_of(high);
        for (ptrdiff_t y = from.y; y <= to.y; ++y) {
          for (int x = from.x; x <= to.x; ++x) {
            const float* block =
                page.ranges_m + 2 * (y * kShadowPageBlocks + x);
            range_m = {std::min(range_m.x, block[0]),
                       std::max(range_m.y, block[1])};
          }
        }
      }
    }
    return range_m;
  }

  // place() says which page `key` stands for.
  template <typename Place>
  HWY_INLINE const Known& Find(int32_t key, Place place) {
    Known& known = known_[static_cast<uint32_t>(key) * 0x9e3779b1U >> 26];
    if (HWY_LIKELY(known.key == key)) return known;
    const ShadowPage* page = shadows_.Page(place());
    known = {key};
    if (page != nullptr)
      known = {key, page->nearness_m.Row(0), page->ranges_m.Row(0)};
    return known;
  }

  // How many texels a filter reads each way.
  static constexpr int Side(ShadowFilter filter) {
    return static_cast<int>(filter) + 1;
  }

  template <ShadowFilter kFilter>
  static HWY_INLINE F Corner(F at) {
    return kFilter == ShadowFilter::kBilinear ? hn::Floor(at)
           : kFilter == ShadowFilter::kSmooth ? hn::Round(at) - 1.0F
                                              : hn::Round(at);
  }
  template <ShadowFilter kFilter>
  static HWY_INLINE I FirstTexel(F x, F y) {
    return RoundToInt(Corner<kFilter>(y) * float{kShadowPageTexels} +
                      Corner<kFilter>(x));
  }

  // Percentage-closer filtering.
  template <ShadowFilter kFilter>
  static HWY_INLINE F Filter(const float* page, const Probe& probe) {
    const auto lit = [&](F caster, F weight) HWY_ATTR {
      return hn::IfThenElseZero(caster < probe.nearness_m, weight);
    };
    if constexpr (kFilter == ShadowFilter::kNearest)
      return lit(Gather(page, Load(probe.texel.data())), Splat(1));
    // Linear, or a quadratic B-spline.
    const auto weights = [](F at) HWY_ATTR {
      const F past = at - Corner<kFilter>(at);
      if constexpr (kFilter == ShadowFilter::kBilinear)
        return F3{1.0F - past, past, Splat(0)};
      return F3{0.5F * (1.5F - past) * (1.5F - past),
                0.75F - (past - 1.0F) * (past - 1.0F),
                0.5F * (past - 0.5F) * (past - 0.5F)};
    };
    const F3 across = weights(probe.x);
    const F3 down = weights(probe.y);
    const auto sum_row = [&](ptrdiff_t row) HWY_ATTR {
      const F3 casters =
          LoadTriples(page + row * kShadowPageTexels, probe.texel);
      const F two = lit(casters.x, across.x) + lit(casters.y, across.y);
      return Side(kFilter) == 2 ? two : two + lit(casters.z, across.z);
    };
    const F two = sum_row(0) * down.x + sum_row(1) * down.y;
    return Side(kFilter) == 2 ? two : two + sum_row(2) * down.z;
  }

  const Shadows& shadows_;
  Mat3f to_light_;
  Vec3f eye_m_;         // In light space.
  float texels_per_m_;  // Of range, at the finest level.
  std::array<Known, 64> known_;
  size_t probe_count_ = 0;
  size_t next_ = 0;
  std::array<Probe, kMaxProbes> probes_;
  std::array<Part, kMaxProbes * kLanes> parts_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SHADOW_INL_H_
