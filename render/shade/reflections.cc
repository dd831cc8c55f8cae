#include "render/shade/reflections.h"

#include <algorithm>
#include <array>
#include <span>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/reflections.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/half_size-inl.h"
#include "render/shade/sky-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {
namespace {

constexpr int kRun = 64;
constexpr int kRunVectors = kRun / kLanes;

// Follows the reflected rays of a run of half-size pixels together, so that the
// lens projects a whole run at a time.
class Tracer {
 public:
  Tracer(const HalfGeometry& geometry, const Environment& environment,
         const RgbPlanes& image)
      : geometry_(geometry),
        visibility_(geometry.visibility()),
        environment_(environment),
        image_(image),
        to_world_(glm::transpose(WorldToOptical(visibility_.pose()))),
        up_(Vec3f(0, 0, 1) * to_world_),
        pixel_rad_(static_cast<float>(1 / visibility_.lens().focal_px())),
        last_px_(image.r.width() - 1, image.r.height() - 1) {}

  // Writes reflections times coverage, and the coverage.
  void Trace(const Mirrors& mirrors, int first, int y,
             std::array<Plane<float>, 4>& out) {
    count_ = std::min(kRun, geometry_.width() - first) / kLanes;
    const F3 up = Splat(up_);
    bool any_wet = false;
    for (int i = 0; i < count_; ++i) {
      Ray& ray = rays_[i];
      const int x = first + i * kLanes;
      ray.wet = ray.marching =
          LoadEvenOdd(&mirrors.weight.At(2 * x, 2 * y))[0] > 0;
      any_wet = any_wet || Any(ray.wet);
      ray.from_m = LoadPoint(geometry_, x, y);
      const F range_m = hn::Sqrt(Dot(ray.from_m, ray.from_m));
      ray.direction =
          (ray.from_m - up * (2.0F * Dot(ray.from_m, up))) * (1.0F / range_m);
      ray.along_m = 0.03F * range_m;
      ray.passed_m = Splat(0);
      ray.passed_depth_m = Depth(ray.from_m);
    }
    if (any_wet) {
      for (int step = 0; step < kSteps && March(); ++step) {
      }
      for (Ray& ray : std::span(rays_.data(), count_))
        ray.along_m = Select(ray.marching, Splat(kFarM), ray.along_m);
      Project();
    }
    for (int i = 0; i < count_; ++i) {
      const F coverage = hn::IfThenElseZero(rays_[i].wet, Splat(1));
      const F3 nits = Any(rays_[i].wet) ? Color(i) * coverage : Splat(Vec3f(0));
      const std::array<F, 4> channels = {nits.x, nits.y, nits.z, coverage};
      for (size_t c = 0; c < channels.size(); ++c)
        Store(channels[c], &out[c].At(first + i * kLanes, y));
    }
  }

 private:
  static constexpr int kSteps = 12;
  static constexpr float kGrowth = 1.6F;

  struct Ray {
    F3 from_m, direction;
    F along_m;
    F passed_m, passed_depth_m;  // The step before.
    M wet, marching;
  };

  // In the terms of Visibility::nearness.
  HWY_INLINE F Depth(F3 point_m) const {
    return visibility_.is_pinhole() ? point_m.z
                                    : hn::Sqrt(Dot(point_m, point_m));
  }
  HWY_INLINE static F3 Tip(const Ray& ray) {
    return ray.from_m + ray.direction * ray.along_m;
  }

  HWY_INLINE void Project() {
    for (int i = 0; i < count_; ++i) {
      const F3 tip_m = Tip(rays_[i]);
      Store(tip_m.x, &pixels_[0][i * kLanes]);
      Store(tip_m.y, &pixels_[1][i * kLanes]);
      Store(tip_m.z, &pixels_[2][i * kLanes]);
    }
    visibility_.lens().ProjectRow(
        count_ * kLanes,
        {pixels_[0].data(), pixels_[1].data(), pixels_[2].data()});
  }

  struct Landing {
    I index;
    F inside_px;  // From the top or bottom; negative beyond.
  };
  HWY_INLINE Landing Land(int i) const {
    const F x = Load(&pixels_[0][i * kLanes]) - 0.5F;
    const F y = Load(&pixels_[1][i * kLanes]) - 0.5F;
    // Beyond the sides, the edge of the image is a better guess than the sky.
    const F inside_px = hn::Min(y, last_px_.y - y);
    return {RoundToInt(Clamp(y, 0, last_px_.y)) * SplatInt(image_.r.stride()) +
                RoundToInt(Clamp(x, 0, last_px_.x)),
            Select(Load(&pixels_[2][i * kLanes]) > 0, inside_px, Splat(-1))};
  }

  // Returns whether any ray goes on.
  HWY_INLINE bool March() {
    Project();
    // In short loops, whose turns the processor can overlap.
    std::array<int, kRunVectors> list;
    int count = 0;
    for (int i = 0; i < count_; ++i) {
      list[count] = i;
      count += Any(rays_[i].marching);
    }
    std::array<std::array<int32_t, kLanes>, kRunVectors> indices;
    std::array<M, kRunVectors> has_left;
    for (int k = 0; k < count; ++k) {
      const Landing landing = Land(list[k]);
      Store(landing.index, indices[k].data());
      has_left[k] = landing.inside_px < 0;
    }
    std::array<F, kRunVectors> surfaces_m;
    const float* nearness = visibility_.nearness().Row(0);
    for (int k = 0; k < count; ++k) {
      surfaces_m[k] = 1.0F / LoadEach([&](int lane) {
                        return nearness + indices[k][lane];
                      });
    }
    M goes_on = hn::Not(AllLanes());
    for (int k = 0; k < count; ++k) {
      Ray& ray = rays_[list[k]];
      const F depth_m = Depth(Tip(ray));
      const F surface_m = surfaces_m[k];
      // A surface well in front of the step before only hides the ray, and one
      // within a pixel of the water's level is the ground itself.
      const F height_m =
          Dot(Tip(ray) * (surface_m / depth_m) - ray.from_m, up_);
      const M is_before = surface_m < depth_m;
      const M is_close = surface_m > 0.85F * ray.passed_depth_m;
      const M hits = hn::And(hn::And(is_before, is_close),
                             height_m > surface_m * pixel_rad_);
      const F part = Saturate((surface_m - ray.passed_depth_m) /
                              Max(depth_m - ray.passed_depth_m, 1e-4F));
      const F next_m =
          Select(hits, Lerp(ray.passed_m, ray.along_m, Max(part, 0.3F)),
                 ray.along_m * kGrowth);
      ray.passed_m = ray.along_m;
      ray.passed_depth_m = depth_m;
      ray.along_m = Select(ray.marching, next_m, ray.along_m);
      ray.marching = hn::AndNot(hn::Or(hits, has_left[k]), ray.marching);
      goes_on = hn::Or(goes_on, ray.marching);
    }
    return Any(goes_on);
  }

  HWY_INLINE F3 Color(int i) const {
    const Ray& ray = rays_[i];
    const Landing landing = Land(i);
    const F3 seen{Gather(image_.r.Row(0), landing.index),
                  Gather(image_.g.Row(0), landing.index),
                  Gather(image_.b.Row(0), landing.index)};
    // What stands in front of the water cannot be what it reflects, and
    // more often hides a wall than the sky.
    const M behind = Gather(visibility_.nearness().Row(0), landing.index) *
                         Depth(ray.from_m) <
                     1.15F;
    const F trust = Saturate(landing.inside_px * (12 / (last_px_.y + 1)));
    // A lamp's own glint is already shaded, and would smear into a row of dots.
    const F brightest = hn::Max(seen.x, hn::Max(seen.y, seen.z));
    const F dimming =
        Min(25 * environment_.typical_nits / (brightest + 1e-6F), 1);
    return Lerp(SurroundingsNits(environment_.sky, to_world_ * ray.direction),
                Select(behind, seen * dimming,
                       Splat(0.5F * environment_.sky.ground_nits)),
                trust);
  }

  const HalfGeometry& geometry_;
  const Visibility& visibility_;
  const Environment& environment_;
  const RgbPlanes& image_;
  Mat3f to_world_;
  Vec3f up_;  // In the optical frame.
  float pixel_rad_;
  Vec2f last_px_;
  int count_ = 0;
  std::array<Ray, kRunVectors> rays_;
  alignas(64) std::array<std::array<float, kRun>, 3> pixels_{};
};

}  // namespace

void TraceRows(const HalfGeometry& geometry, const Environment& environment,
               const Mirrors& mirrors, const RgbPlanes& image, int begin,
               int end, std::array<Plane<float>, 4>& traced) {
  Tracer tracer(geometry, environment, image);
  for (int y = begin; y < end; ++y) {
    for (int x = 0; x < geometry.width(); x += kRun)
      tracer.Trace(mirrors, x, y, traced);
  }
}

// A rough film smears reflections toward and away from the eye, much more than
// sideways.
void SmearRows(const HalfGeometry& geometry, const Vec3f& fallback_nits,
               const Mirrors& mirrors,
               const std::array<Plane<float>, 4>& traced, int begin, int end,
               std::array<Plane<float>, 3>& smeared) {
  const auto rows_per_roughness =
      static_cast<float>(geometry.visibility().lens().focal_px() / 7);
  for (int y = begin; y < end; ++y) {
    for (int x = 0; x < geometry.width(); x += kLanes) {
      const F roughness = LoadEvenOdd(&mirrors.roughness.At(2 * x, 2 * y))[0];
      const M wet = Load(&traced[3].At(x, y)) > 0;
      const F reach =
          hn::IfThenElseZero(
              wet, Clamp(roughness - 0.05F, 0, 0.4F) * rows_per_roughness) +
          1.5F;
      const float longest = Most(reach);
      const F per_row = 1.0F / reach;
      F3 sum = Splat(fallback_nits * 1e-3F);
      F weights = Splat(1e-3F);
      // Taps spread out with distance, and weigh as much as the rows they skip.
      for (int rows = 0, gap = 1, tap = 0; static_cast<float>(rows) < longest;
           rows += gap, gap = 1 + rows / 6, ++tap) {
        const F weight = Max(1.0F - static_cast<float>(rows) * per_row, 0) *
                         (rows == 0 ? 0.5F : static_cast<float>(gap));
        // They also stray sideways, by turns, up to half as far.
        const int aside = (tap * 3 % 5 - 2) * rows / 4;
        for (const int sign : {-1, 1}) {
          const int column =
              std::clamp(x + sign * aside, 0, geometry.width() - kLanes);
          const int row = std::clamp(y + sign * rows, 0, geometry.height() - 1);
          const auto channel = [&](int i) HWY_ATTR {
            return Load(&traced[i].At(column, row));
          };
          sum = sum + F3{channel(0), channel(1), channel(2)} * weight;
          weights = weights + channel(3) * weight;
        }
      }
      sum = sum * (1.0F / weights);
      Store(sum.x, &smeared[0].At(x, y));
      Store(sum.y, &smeared[1].At(x, y));
      Store(sum.z, &smeared[2].At(x, y));
    }
  }
}

void AddRows(const HalfGeometry& geometry, const Mirrors& mirrors,
             const std::array<Plane<float>, 3>& smeared, int begin, int end,
             RgbPlanes& image) {
  const std::array<Plane<float>*, 3> channels = {&image.r, &image.g, &image.b};
  for (int y = begin; y < end; ++y) {
    for (int x = 0; x < geometry.width(); x += kLanes) {
      const std::array<F, 2> weight = LoadEvenOdd(&mirrors.weight.At(2 * x, y));
      if (!Any(weight[0] + weight[1] > 0)) continue;
      const auto nits =
          Enlarge<3>(geometry, {&smeared[0], &smeared[1], &smeared[2]}, x, y);
      for (size_t c = 0; c < channels.size(); ++c) {
        float* pixels = &channels[c]->At(2 * x, y);
        const std::array<F, 2> held = LoadEvenOdd(pixels);
        hn::StoreInterleaved2(held[0] + nits[c][0] * weight[0],
                              held[1] + nits[c][1] * weight[1], kF, pixels);
      }
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(TraceRows);
HWY_EXPORT(SmearRows);
HWY_EXPORT(AddRows);

void AddReflections(const HalfGeometry& geometry,
                    const Environment& environment, const Mirrors& mirrors,
                    RgbPlanes& luminance_nits) {
  std::array<Plane<float>, 4> traced;
  std::array<Plane<float>, 3> smeared;
  for (Plane<float>& plane : traced) plane = geometry.MakePlane();
  for (Plane<float>& plane : smeared) plane = geometry.MakePlane();
  ParallelRuns(geometry.height(), kHalfRowsPerRun, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(TraceRows)
    (geometry, environment, mirrors, luminance_nits, begin, end, traced);
  });
  ParallelRuns(geometry.height(), kHalfRowsPerRun, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(SmearRows)
    (geometry, environment.sky.ambient_nits.mean, mirrors, traced, begin, end,
     smeared);
  });
  ParallelRuns(luminance_nits.r.height(), 2 * kHalfRowsPerRun,
               [&](int begin, int end) {
                 HWY_DYNAMIC_DISPATCH(AddRows)
                 (geometry, mirrors, smeared, begin, end, luminance_nits);
               });
}

}  // namespace roadlens::render
#endif
