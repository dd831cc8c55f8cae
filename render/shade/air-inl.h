// Haze and fog between the eye and what it sees.
#if defined(ROADLENS_RENDER_SHADE_AIR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_AIR_INL_H_
#undef ROADLENS_RENDER_SHADE_AIR_INL_H_
#else
#define ROADLENS_RENDER_SHADE_AIR_INL_H_
#endif

#include <array>
#include <optional>
#include <span>

#include "render/shade/band-inl.h"
#include "render/shade/environment.h"
#include "render/shade/fog-inl.h"
#include "render/shade/sample-inl.h"
#include "render/shade/sky-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

class Air {
 public:
  // What the air keeps of a surface's light and adds to it, as straight lines
  // over the range.
  struct Lines {
    Vec3f kept, kept_per_m, added_nits, added_nits_per_m;
  };

  Air(const Environment& environment, double eye_z_m)
      : environment_(environment),
        eye_z_m_(eye_z_m),
        toward_sun_(environment.sun.direction),
        shaft_nits_(environment.sun.lux * environment.fog.tint *
                    (environment.fog.sun_scattering / (4 * kPiF))),
        sunlit_(Luminance(shaft_nits_) /
                (Luminance(shaft_nits_) + 0.5F * environment.typical_nits)) {}

  // In two short loops, whose turns the processor can overlap.
  HWY_INLINE void Add(std::span<Samples> batch) const {
    std::array<F, kBatchVectors> through;
    for (size_t i = 0; i < batch.size(); ++i)
      through[i] = ThroughFog(batch[i].ray, batch[i].range_m);
    for (size_t i = 0; i < batch.size(); ++i) {
      Samples& samples = batch[i];
      Apply(Cross(samples.ray,
                  hn::IfThenElseZero(samples.is_surface, samples.range_m),
                  through[i], samples.shaft_share),
            samples);
    }
  }

  static HWY_INLINE void Add(const Lines lines, std::span<Samples> batch) {
    for (Samples& samples : batch) Apply(At(lines, samples.range_m), samples);
  }

  // Nothing unless they are too close to tell from the truth, in fog that is
  // wholly in the sun.
  HWY_INLINE std::optional<Lines> FitLines(const Band& band) const {
    constexpr float kTolerance = 6e-4F;
    const Vec3f ranges_m(band.near_m, (band.near_m + band.far_m) / 2,
                         band.far_m + 0.01F);
    std::array<Passage, 3> truth;
    for (int i = 0; i < 3; ++i) {
      const F range_m = Splat(ranges_m[i]);
      truth[i] =
          Cross(band.rays, range_m, ThroughFog(band.rays, range_m), Splat(1));
    }
    const auto mean = [](F3 value) HWY_ATTR {
      return Vec3f(Sum(value.x), Sum(value.y), Sum(value.z)) / float{kLanes};
    };
    const float per_m = 1 / (ranges_m[2] - ranges_m[0]);
    Lines lines;
    lines.kept_per_m = mean(truth[2].kept - truth[0].kept) * per_m;
    lines.kept = mean(truth[1].kept) - lines.kept_per_m * ranges_m[1];
    lines.added_nits_per_m =
        mean(truth[2].added_nits - truth[0].added_nits) * per_m;
    lines.added_nits =
        mean(truth[1].added_nits) - lines.added_nits_per_m * ranges_m[1];
    F squared_error = Splat(0);
    for (int i = 0; i < 3; ++i) {
      const Passage fit = At(lines, Splat(ranges_m[i]));
      const F3 kept = fit.kept - truth[i].kept;
      const F3 added = (fit.added_nits - truth[i].added_nits) *
                       (1 / environment_.typical_nits);
      squared_error =
          hn::Max(squared_error, Dot(kept, kept) * 0.1F + Dot(added, added));
    }
    if (!All(squared_error < 3 * kTolerance * kTolerance)) return std::nullopt;
    return lines;
  }

 private:
  struct Passage {
    F3 kept, added_nits;
  };

  static HWY_INLINE Passage At(const Lines& lines, F range_m) {
    return {Splat(lines.kept) + Splat(lines.kept_per_m) * range_m,
            Splat(lines.added_nits) + Splat(lines.added_nits_per_m) * range_m};
  }

  static HWY_INLINE void Apply(const Passage& passage, Samples& samples) {
    samples.nits = samples.nits * passage.kept + passage.added_nits;
    samples.mirror = samples.mirror * passage.kept.y;
  }

  HWY_INLINE F ThroughFog(F3 ray, F range_m) const {
    return Exp(-FogDepth(environment_.fog, eye_z_m_, ray.z, range_m));
  }

  // `through` is the share of light that the fog lets by.
  HWY_INLINE Passage Cross(F3 ray, F haze_m, F through, F shaft_share) const {
    const Fog& fog = environment_.fog;
    const F3 horizon = HorizonNits(environment_.sky, ray);
    // Haze is thin, so 1 / (1 + x + x^2 / 2) serves for exp(-x).
    const F3 depth = Splat(fog.haze_per_m) * haze_m;
    const auto left = [&](F x) HWY_ATTR {
      return through / (1.0F + x * (1.0F + 0.5F * x));
    };
    const F3 kept{left(depth.x), left(depth.y), left(depth.z)};
    const F fogged = 1.0F - through;
    const F3 glow =
        Splat(fog.tint) * (fogged * (1.0F - sunlit_ * (1.0F - shaft_share)));
    const F shafts = ForwardScattering(0.55F, Dot(ray, toward_sun_)) *
                     (shaft_share * fogged);
    return {kept, horizon * (F3{through, through, through} - kept + glow) +
                      Splat(shaft_nits_) * shafts};
  }

  const Environment& environment_;
  double eye_z_m_;
  Vec3f toward_sun_;
  Vec3f shaft_nits_;
  // Much of the horizon's light is the sun's too, which shaded fog lacks.
  float sunlit_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_AIR_INL_H_
