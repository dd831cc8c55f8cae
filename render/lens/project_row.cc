#include "render/lens/project_row.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/lens/project_row.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/contrib/math/math-inl.h>

#include "render/lens/point_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

namespace {

// The angle of (x, y), by its half's tangent in whichever form does not cancel.
HWY_INLINE F Atan2(F y, F x) {
  const F sum = hn::Sqrt(x * x + y * y) + hn::Abs(x) + 1e-30F;
  const F acute = 2.0F * hn::Atan(kF, hn::Abs(y) / sum);
  return hn::CopySign(Select(x < 0.0F, kPiF - acute, acute), y);
}

struct F2 {
  F x, y;
};

HWY_INLINE F2 ToPlane(LensModel model, const std::array<float, 6>& k, Vec2f p,
                      float longitude_rad, F3 ray, F angle_rad) {
  const F across = hn::Sqrt(ray.x * ray.x + ray.y * ray.y);
  F gain;
  switch (model) {
    case LensModel::kEquirectangular: {
      const F turns = (Atan2(ray.x, ray.z) - longitude_rad) * (0.5F / kPiF);
      return {(turns - hn::Round(turns)) * (2 * kPiF),
              Atan2(ray.y, hn::Sqrt(ray.x * ray.x + ray.z * ray.z))};
    }
    case LensModel::kPinhole: {
      const F x = ray.x / ray.z;
      const F y = ray.y / ray.z;
      const F s = x * x + y * y;
      gain = (1.0F + s * (k[0] + s * (k[1] + s * k[2]))) /
                 (1.0F + s * (k[3] + s * (k[4] + s * k[5]))) +
             2.0F * (x * p.x + y * p.y);
      return {x * gain + s * p.x, y * gain + s * p.y};
    }
    case LensModel::kOrthographic:
      return {ray.x, ray.y};
    case LensModel::kStereographic:
    case LensModel::kEquisolid:
      // 2 / (1 + cos a).
      gain = Select(ray.z < 0.0F,
                    2.0F * (1.0F - ray.z) / Max(across * across, 1e-20F),
                    2.0F / (1.0F + ray.z));
      if (model == LensModel::kEquisolid) gain = hn::Sqrt(gain);
      break;
    default: {
      const F s = angle_rad * angle_rad;
      gain = angle_rad *
             (1.0F + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3])))) /
             Max(across, 1e-20F);
    }
  }
  return {ray.x * gain, ray.y * gain};
}

}  // namespace

void ProjectRowThrough(const LensMap& map, int count, PointRow points) {
  const Calibration& lens = map.calibration();
  std::array<float, 6> k;
  std::ranges::copy(lens.k, k.begin());
  const Vec2f p(lens.p[1], lens.p[0]);
  const Vec2f focal(lens.frame.fx, lens.frame.fy);
  const Vec2f center(lens.frame.cx, lens.frame.cy);
  const auto longitude_rad = static_cast<float>(lens.longitude_rad);
  const float max_angle_rad = static_cast<float>(map.max_angle_rad()) + 1e-6F;
  for (int i = 0; i < count; i += kLanes) {
    const F3 ray = Normalize(Load(points, i));
    const F angle_rad = Atan2(hn::Sqrt(ray.x * ray.x + ray.y * ray.y), ray.z);
    const F2 plane = ToPlane(lens.model, k, p, longitude_rad, ray, angle_rad);
    const F3 pixel{plane.x * focal.x + center.x, plane.y * focal.y + center.y,
                   Splat(1)};
    const M is_within = angle_rad < max_angle_rad;
    const M has_direction = Dot(ray, ray) > 0.5F;
    const M seen = hn::And(hn::And(is_within, has_direction),
                           hn::Abs(pixel.x) + hn::Abs(pixel.y) < 1e30F);
    Store(Select(seen, pixel, Splat(Vec3f(0))), points, i);
  }
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

HWY_EXPORT(ProjectRowThrough);
void ProjectRowThrough(const LensMap& map, int count, PointRow points) {
  HWY_DYNAMIC_DISPATCH(ProjectRowThrough)(map, count, points);
}

}  // namespace roadlens::render
#endif
