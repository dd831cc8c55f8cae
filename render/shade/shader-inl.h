// Turns samples into luminance: surface, lights, then the air between.
#if defined(ROADLENS_RENDER_SHADE_SHADER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_SHADER_INL_H_
#undef ROADLENS_RENDER_SHADE_SHADER_INL_H_
#else
#define ROADLENS_RENDER_SHADE_SHADER_INL_H_
#endif

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "render/image/quality.h"
#include "render/shade/air-inl.h"
#include "render/shade/band-inl.h"
#include "render/shade/brdf-inl.h"
#include "render/shade/cell_lights.h"
#include "render/shade/clouds-inl.h"
#include "render/shade/material-inl.h"
#include "render/shade/shadow-inl.h"
#include "render/shade/sky-inl.h"
#include "render/shade/surface-inl.h"
#include "render/shade/water-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// One thread's shader for one cell.
class Shader {
 public:
  Shader(const Visibility& visibility, const Environment& environment,
         Quality quality, CellLights lights)
      : environment_(environment),
        sky_(environment.sky),
        quality_(quality),
        lights_(std::move(lights)),
        to_light_(environment.shadows.to_light()),
        eye_m_(visibility.pose().position_m),
        pixel_rad_(static_cast<float>(1 / visibility.lens().focal_px())),
        surfaces_(visibility, environment, quality != Quality::kFast),
        materials_(quality),
        water_(environment.wetness, eye_m_, visibility.lens().focal_px()),
        clouds_(environment, eye_m_, visibility.lens().focal_px()),
        shadows_(environment.shadows, eye_m_, visibility.lens().focal_px()),
        air_(environment, eye_m_.z) {}

  float pixel_rad() const { return pixel_rad_; }

  // The batches that follow lie in `band`, which must last until Leave.
  HWY_NOINLINE HWY_FLATTEN void Enter(const Band& band, bool has_shafts) {
    settled_ = {.far_m = band.far_m};
    if (!lights_.spots.empty()) KeepLampsOn(band.Box());
    if (!band.is_compact) return;
    settled_.unasked = &band;
    if (environment_.sun.lux != Vec3f(0))
      settled_.cloud_share = clouds_.UniformSunShare(band.Box(to_light_));
    if (!has_shafts) settled_.air = air_.FitLines(band);
  }

  // The batches that follow lie anywhere in the cell.
  void Leave() { settled_ = {.may_stray = lights_.has_lamps}; }

  void Shade(std::span<Samples> batch) {
    const std::span<MaterialUse> uses = ReadSurfaces(batch);
    if (uses.empty()) return ShadeSky(batch);
    if (settled_.may_stray) CullLampsFor(batch);
    AskForTexels(uses);
    std::array<F, kBatchVectors> sun_shares;
    FindSunShares(batch, sun_shares.data());
    ApplyMaterials(uses, batch);
    if (!lights_.undersides.empty()) DarkenUnderVehicles(batch);
    ShadeByClouds(batch, sun_shares.data());
    LightSurfaces(batch, sun_shares.data());
    AddSky(batch);
    AddAir(batch);
  }

  // For samples that all see the sky.
  void ShadeSky(std::span<Samples> batch) {
    for (Samples& samples : batch) {
      samples.is_surface = hn::Not(AllLanes());
      samples.range_m = Splat(kFarM);
      samples.mirror = Splat(0);
    }
    AddSky(batch);
    AddAir(batch);
  }

 private:
  // What holds for all of a band.
  struct Settled {
    // Its shadows are looked at only once something in it faces the sun.
    const Band* unasked = nullptr;
    float far_m = 2 * kFarM;
    bool may_stray = false;  // Out of the box that lamps were culled to.
    std::optional<float> sun_share, cloud_share;
    std::optional<Air::Lines> air;
  };

  static constexpr float kLiftTexels = 2.2F;
  static constexpr float kLeafLift = 1.5F;  // Times that.
  // Where a shadow level starts to fade into the next.
  static constexpr float kFadeStart = 0.8F;

  HWY_NOINLINE HWY_FLATTEN std::span<MaterialUse> ReadSurfaces(
      std::span<Samples> batch) {
    return surfaces_.Read(batch);
  }

  void KeepLampsOn(const Boundsf& box_m) {
    spots_.clear();
    for (const Spot& spot : lights_.spots) {
      if (spot.MayLight(box_m)) spots_.push_back(spot);
    }
  }

  // A sample between pixel centres can see a thing that none of them does.
  HWY_NOINLINE HWY_FLATTEN void CullLampsFor(std::span<const Samples> batch) {
    F3 low_m = Splat(Vec3f(1e30F));
    F3 high_m = Splat(Vec3f(-1e30F));
    for (const Samples& samples : batch) {
      const F3 point_m = samples.ray * samples.range_m;
      low_m = Select(samples.is_surface, Min(low_m, point_m), low_m);
      high_m = Select(samples.is_surface, Max(high_m, point_m), high_m);
    }
    const Boundsf box_m{Least(low_m), Most(high_m)};
    Boundsf both_m = lights_.box_m;
    both_m.Add(box_m);
    if (both_m.min != lights_.box_m.min || both_m.max != lights_.box_m.max) {
      lights_.box_m = both_m;
      lights_.spots = CullLamps(environment_, eye_m_, lights_.cone, both_m);
    }
    KeepLampsOn(box_m);
  }

  HWY_NOINLINE HWY_FLATTEN void AskForTexels(std::span<MaterialUse> uses) {
    materials_.Ask(uses);
  }

  HWY_NOINLINE HWY_FLATTEN void ApplyMaterials(
      std::span<const MaterialUse> uses, std::span<Samples> batch) {
    materials_.Apply(uses);
    water_.Apply(batch);
    for (Samples& samples : batch) samples.normal = Normalize(samples.normal);
  }

  HWY_NOINLINE HWY_FLATTEN void DarkenUnderVehicles(
      std::span<Samples> batch) const {
    for (const Underside& underside : lights_.undersides) {
      const float reach_m = settled_.far_m + underside.radius_m;
      if (glm::dot(underside.center_m, underside.center_m) > reach_m * reach_m)
        continue;
      for (Samples& samples : batch) {
        const M ground = hn::And(samples.is_surface, samples.wetting > 0);
        const F3 offset_m =
            samples.ray * samples.range_m - Splat(underside.center_m);
        if (!Any(hn::And(ground, Dot(offset_m, offset_m) <
                                     underside.radius_m * underside.radius_m)))
          continue;
        const F3 local_m = underside.to_local * offset_m;
        const auto inside = [](F along_m, float extent_m) HWY_ATTR {
          return SmoothStep(-kUndersideFadeM, 0.3F,
                            extent_m - hn::Abs(along_m));
        };
        const F cover = inside(local_m.x, underside.extent_m.x) *
                        inside(local_m.y, underside.extent_m.y) *
                        Saturate(2.0F - 3.0F * hn::Abs(local_m.z));
        samples.sky_share = hn::Min(
            samples.sky_share,
            1.0F - hn::IfThenElseZero(ground, cover * underside.strength));
      }
    }
  }

  // What a shadow probe counts for in a vector's share of the sun.
  struct Blend {
    F weight;
    F* share;
  };

  template <typename Ask>
  HWY_INLINE void AskSmoothly(const Samples& samples, F level, M facing,
                              Ask ask) const {
    const F3 point_m = samples.ray * samples.range_m;
    const F finer = hn::Floor(level);
    // At a grazing angle a pixel is many texels long, and one read would break
    // a pole's shadow into dashes. Two are a quarter of it to either side.
    const F incidence = -Dot(samples.ray, samples.face_normal);
    const F spread =
        hn::IfThenElseZero(facing, Saturate(2.0F - 10.0F * incidence) *
                                       (1.0F - samples.casts_shadow));
    if (Any(spread > 0)) {
      const F3 aside_m = (samples.ray + samples.face_normal * incidence) *
                         (0.25F * pixel_rad_ * spread * samples.range_m /
                          Max(incidence, 0.02F));
      ask(point_m - aside_m, finer, Splat(1));
      ask(point_m + aside_m, finer,
          hn::IfThenElseZero(spread > 0, Splat(0.5F)));
    } else {
      ask(point_m, finer, Splat(1));
    }
    // Levels cross-fade, so that no line follows the camera.
    const F fade =
        Saturate((level - finer - kFadeStart) * (1 / (1 - kFadeStart)));
    if (Any(hn::And(facing, fade > 0))) ask(point_m, finer + 1.0F, fade);
  }

  HWY_NOINLINE HWY_FLATTEN void SettleShadows() {
    const Band& band = *std::exchange(settled_.unasked, nullptr);
    const auto level = [&](float range_m, float more) HWY_ATTR {
      return static_cast<int>(hn::GetLane(shadows_.LevelAt(Splat(range_m))) +
                              more);
    };
    settled_.sun_share = shadows_.Uniform(
        band.Box(to_light_), level(band.near_m, 0),
        level(band.far_m, quality_ == Quality::kFast ? 0 : 1 - kFadeStart),
        kLiftTexels * kLeafLift);
  }

  HWY_NOINLINE HWY_FLATTEN void FindSunShares(std::span<const Samples> batch,
                                              F* shares) {
    static_assert(3 * kBatchVectors <= ShadowReader::kMaxProbes);
    std::fill_n(shares, kBatchVectors, Splat(0));
    if (environment_.sun.lux == Vec3f(0)) return;
    const F3 sun = Splat(Vec3f(environment_.sun.direction));
    std::array<Blend, ShadowReader::kMaxProbes> blends;
    Blend* end = blends.data();
    for (const Samples& samples : batch) {
      F* const share = shares++;
      const M leaf = samples.translucency > 0;
      const M facing = hn::And(samples.is_surface,
                               hn::Or(leaf, Dot(samples.normal, sun) > 0));
      if (!Any(facing)) continue;
      if (settled_.unasked != nullptr) SettleShadows();
      if (settled_.sun_share) {
        *share = hn::IfThenElseZero(facing, Splat(*settled_.sun_share));
        continue;
      }
      // Far enough for the filter's corner to clear the surface at any slope.
      const F3 lift = Select(leaf, sun * kLeafLift, samples.face_normal) *
                      (kLiftTexels * samples.casts_shadow);
      const auto ask = [&](F3 at_m, F level, F weight) HWY_ATTR {
        *end = {hn::IfThenElseZero(facing, weight), share};
        shadows_.Ask(at_m, lift, RoundToInt(level), end++->weight > 0);
      };
      const F level = shadows_.LevelAt(samples.range_m);
      if (quality_ == Quality::kFast) {
        ask(samples.ray * samples.range_m, hn::Floor(level), Splat(1));
      } else {
        AskSmoothly(samples, level, facing, ask);
      }
    }
    if (quality_ == Quality::kFast) {
      shadows_.Run<ShadowFilter::kBilinear>();
    } else {
      shadows_.Run<ShadowFilter::kSmooth>();
    }
    for (const auto& [weight, share] : std::span(blends.data(), end))
      *share = Lerp(*share, shadows_.Next(), weight);
  }

  HWY_NOINLINE HWY_FLATTEN void ShadeByClouds(std::span<const Samples> batch,
                                              F* shares) {
    for (const Samples& samples : batch) {
      F& share = *shares++;
      if (settled_.cloud_share) {
        share = share * *settled_.cloud_share;
      } else if (Any(share > 0)) {
        share =
            share * clouds_.SunShare(samples.ray * samples.range_m, share > 0);
      }
    }
  }

  // First lists the lamps that reach the samples, so that neither loop has a
  // branch to guess.
  HWY_INLINE F3 LampNits(const Samples& samples, const Brdf& brdf) const {
    struct Arrival {
      F3 toward;
      F lux_per_cd;
      const Spot* spot;
    };
    std::array<Arrival, 16> arrivals;
    const F3 point_m = samples.ray * samples.range_m;
    F3 nits = Splat(Vec3f(0));
    for (size_t first = 0; first < spots_.size(); first += arrivals.size()) {
      Arrival* end = arrivals.data();
      for (const Spot& spot : std::span(spots_).subspan(
               first, std::min(arrivals.size(), spots_.size() - first))) {
        const F3 to_lamp_m = Splat(spot.position_m) - point_m;
        const F squared_m2 = Dot(to_lamp_m, to_lamp_m) + 1e-6F;
        const F reach = squared_m2 * spot.inverse_range_squared;
        const F above_m = Dot(to_lamp_m, spot.up);
        const F cone = Saturate(spot.cone_offset -
                                Dot(to_lamp_m, spot.axis) * spot.cone_scale /
                                    hn::Sqrt(squared_m2 + above_m * above_m));
        const F fade = Max(1.0F - reach * reach, 0) * cone;
        const F inverse_m = InverseSqrt(squared_m2);
        end->toward = to_lamp_m * inverse_m;
        // A lamp has a size, which bounds its light at close range.
        end->lux_per_cd = fade * fade * Min(inverse_m * inverse_m, 0.5F);
        end->spot = &spot;
        end += Any(hn::And(samples.is_surface, fade > 0));
      }
      for (const Arrival& light : std::span(arrivals.data(), end)) {
        nits = nits + brdf.Reflect(light.toward, light.lux_per_cd) *
                          Splat(light.spot->intensity_cd);
      }
    }
    return nits;
  }

  HWY_INLINE F3 SkyLightNits(Samples& samples, const Brdf& brdf) const {
    // A leaf also passes on the light that falls on its back.
    const F3 ambient = AmbientNits(sky_, samples.normal) *
                       (samples.sky_share + 2.0F * samples.translucency);
    F3 sheen = brdf.sheen();
    if (quality_ != Quality::kFast) {
      samples.mirror = sheen.y * samples.water * samples.sky_share;
      sheen = sheen * (1.0F - samples.water);
    }
    const F sharpness = Saturate((0.6F - samples.roughness) * 2.5F);
    if (!brdf.has_coat() && !Any(sharpness * sheen.y > 0))
      return ambient * (brdf.diffuse() + sheen);
    const F3 bounced =
        samples.ray -
        samples.normal * (2.0F * Dot(samples.ray, samples.normal));
    const F3 mirrored = SurroundingsNits(sky_, bounced) * samples.sky_share;
    return ambient * brdf.diffuse() +
           Lerp(ambient, mirrored, sharpness) * sheen + mirrored * brdf.coat();
  }

  HWY_NOINLINE HWY_FLATTEN void LightSurfaces(std::span<Samples> batch,
                                              const F* sun_shares) const {
    // Brighter glints would only make single pixels flicker and bloom.
    const float ceiling_nits = 30 * environment_.typical_nits;
    for (Samples& samples : batch) {
      const F sun_share = *sun_shares++;
      samples.mirror = Splat(0);
      if (!Any(samples.is_surface)) continue;
      const Brdf brdf(samples);
      F3 nits = SkyLightNits(samples, brdf);
      if (Any(sun_share > 0)) {
        nits = nits + brdf.Reflect(Splat(Vec3f(environment_.sun.direction)),
                                   sun_share) *
                          Splat(environment_.sun.lux);
      }
      // Lamps have no shadow maps, so occlusion stands in for them.
      if (!spots_.empty())
        nits = nits +
               LampNits(samples, brdf) * (0.15F + 0.85F * samples.sky_share);
      samples.nits =
          F3{Clamp(nits.x, 0, ceiling_nits), Clamp(nits.y, 0, ceiling_nits),
             Clamp(nits.z, 0, ceiling_nits)} +
          samples.emission_nits;
      samples.mirror = hn::IfThenElseZero(samples.is_surface, samples.mirror);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void AddSky(std::span<Samples> batch) const {
    clouds_.AddSky(batch);
  }

  HWY_NOINLINE HWY_FLATTEN void AddAir(std::span<Samples> batch) const {
    settled_.air ? Air::Add(*settled_.air, batch) : air_.Add(batch);
  }

  const Environment& environment_;
  const Sky& sky_;
  Quality quality_;
  CellLights lights_;
  std::vector<Spot> spots_;  // Those that may reach the batch.
  Mat3f to_light_;
  Vec3 eye_m_;
  float pixel_rad_;
  SurfaceReader surfaces_;
  MaterialReader materials_;
  Water water_;
  CloudLayer clouds_;
  ShadowReader shadows_;
  Air air_;
  Settled settled_;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_SHADER_INL_H_
