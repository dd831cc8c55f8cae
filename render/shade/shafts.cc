#include "render/shade/shafts.h"

#include <algorithm>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/shade/shafts.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "render/shade/half_size-inl.h"
#include "render/shade/shadow-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

void MarchRows(const HalfGeometry& geometry, const Environment& environment,
               int begin, int end, Plane<float>& shares) {
  constexpr int kSteps = 4;
  constexpr int kLevel = 4;  // Texels of 0.32 m.
  constexpr float kFarthestM = 150;
  // Each pixel of a 4x4 block starts elsewhere, which the blur turns into 64
  // steps. A row is repeated to fill a vector.
  static constexpr float kBayer[4][8] = {{0, 8, 2, 10, 0, 8, 2, 10},
                                         {12, 4, 14, 6, 12, 4, 14, 6},
                                         {3, 11, 1, 9, 3, 11, 1, 9},
                                         {15, 7, 13, 5, 15, 7, 13, 5}};
  const Pose& pose = geometry.visibility().pose();
  const Mat3f to_world(glm::transpose(WorldToOptical(pose)));
  ShadowReader shadows(environment.shadows, pose.position_m,
                       geometry.visibility().lens().focal_px());
  const Fog& fog = environment.fog;
  for (int y = begin; y < end; ++y) {
    const F start = (Load(kBayer[y % 4]) + 0.5F) * (1.0F / 16);
    for (int x = 0; x < geometry.width(); x += kLanes) {
      const F3 point_m = to_world * LoadPoint(geometry, x, y);
      const F range_m = hn::Sqrt(Dot(point_m, point_m));
      const F3 ray = point_m * (1.0F / range_m);
      const F length_m = Max(Min(range_m, kFarthestM) - fog.start_m, 0);
      // Steps are spaced so that each adds the same light, near fog hiding far.
      const F depth = length_m * fog.extinction_per_m;
      for (int step = 0; step < kSteps; ++step) {
        const F part = (start + static_cast<float>(step)) * (1.0F / kSteps);
        const F along_m =
            fog.start_m +
            length_m * part / (1.0F + 0.6F * depth * (1.0F - part));
        shadows.Ask(ray * along_m, Splat(Vec3f(0)), SplatInt(kLevel),
                    AllLanes());
      }
      shadows.Run<ShadowFilter::kNearest>();
      F lit = Splat(0);
      for (int step = 0; step < kSteps; ++step) lit = lit + shadows.Next();
      Store(lit * (1.0F / kSteps), &shares.At(x, y));
    }
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(MarchRows);

Plane<float> ShaftShare(const HalfGeometry& geometry,
                        const Environment& environment) {
  const Fog& fog = environment.fog;
  // What 50 m of sunlit fog adds, against the street's own brightness.
  const float shaft_nits = Luminance(environment.sun.lux) / (4 * kPiF) *
                           fog.sun_scattering *
                           std::min(50 * fog.extinction_per_m, 1.0F);
  if (shaft_nits < 0.02F * environment.typical_nits) return {};
  Plane<float> shares = geometry.MakePlane();
  ParallelRuns(geometry.height(), kHalfRowsPerRun, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(MarchRows)(geometry, environment, begin, end, shares);
  });
  return Smooth(geometry, shares);
}

}  // namespace roadlens::render
#endif
