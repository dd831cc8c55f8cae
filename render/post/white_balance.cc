#include "render/post/white_balance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/post/white_balance.cc"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include "render/post/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

void TransformColors(Mat3f matrix, RgbRow row) {
  for (int x = 0; x < row.width; x += kLanes)
    Store(matrix * Load(row, x), row, x);
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace roadlens::render {

namespace {

HWY_EXPORT(TransformColors);

constexpr double kDaylightK = 6500;

// A black body in the CIE 1960 diagram, Krystek (1985): 1000 to 15000 K.
Vec2 BlackBodyUv(double t) {
  return {(0.860117757 + t * (1.54118254e-4 + t * 1.28641212e-7)) /
              (1 + t * (8.42420235e-4 + t * 7.08145163e-7)),
          (0.317398726 + t * (4.22806245e-5 + t * 4.20481691e-8)) /
              (1 + t * (-2.89741816e-5 + t * 1.61456053e-7))};
}

// At unit luminance. Tint moves at right angles to the black bodies' locus.
Vec3 LightXyz(double temperature_k, double tint) {
  constexpr double kUvPerTint = 0.03;
  const Vec2 along = glm::normalize(BlackBodyUv(temperature_k + 1) -
                                    BlackBodyUv(temperature_k));
  const Vec2 uv =
      BlackBodyUv(temperature_k) + kUvPerTint * tint * Vec2(along.y, -along.x);
  return Vec3(3 * uv.x, 2 * uv.y, 4 - uv.x - 10 * uv.y) / (2 * uv.y);
}

}  // namespace

WhiteBalance::WhiteBalance(double temperature_k, double tint) {
  if (temperature_k == kDaylightK && tint == 0) return;
  // Von Kries scaling of Bradford's cone responses. GLM lists columns.
  const Mat3 xyz_to_cones(0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685,
                          -0.1614, 0.0367, 1.0296);
  const Mat3 rgb_to_xyz(0.4124, 0.2126, 0.0193, 0.3576, 0.7152, 0.1192, 0.1805,
                        0.0722, 0.9505);
  // The reddest lights have next to no blue to scale up.
  const Vec3 light =
      glm::max(xyz_to_cones * LightXyz(temperature_k, tint), 0.05);
  const Vec3 gain = xyz_to_cones * LightXyz(kDaylightK, 0) / light;
  const Mat3 rgb_to_cones = xyz_to_cones * rgb_to_xyz;
  matrix_ = glm::inverse(rgb_to_cones) *
            Mat3(gain.x, 0, 0, 0, gain.y, 0, 0, 0, gain.z) * rgb_to_cones;
}

void WhiteBalance::Apply(const RgbRow& row) const {
  if (matrix_ != Mat3f(1)) HWY_DYNAMIC_DISPATCH(TransformColors)(matrix_, row);
}

}  // namespace roadlens::render
#endif
