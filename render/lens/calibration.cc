#include "render/lens/calibration.h"

#include <cmath>

namespace roadlens::render {

Calibration::Radial Calibration::RadialAt(double t) const {
  const double s = t * t;
  const bool rational = model == LensModel::kPinhole;
  const double k4 = rational ? 0 : k[3];
  const double top = 1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k4)));
  const double top_slope =
      1 + s * (3 * k[0] + s * (5 * k[1] + s * (7 * k[2] + s * 9 * k4)));
  if (!rational) return {top, top_slope};
  const double bottom = 1 + s * (k[3] + s * (k[4] + s * k[5]));
  const double bottom_growth = s * (2 * k[3] + s * (4 * k[4] + s * 6 * k[5]));
  const double gain = top / bottom;
  return {gain, (top_slope - gain * bottom_growth) / bottom};
}

double Calibration::Radius(double angle_rad) const {
  switch (model) {
    case LensModel::kPinhole:
      return std::tan(angle_rad) * RadialAt(std::tan(angle_rad)).gain;
    case LensModel::kStereographic:
      return 2 * std::tan(angle_rad / 2);
    case LensModel::kEquisolid:
      return 2 * std::sin(angle_rad / 2);
    case LensModel::kOrthographic:
      return std::sin(angle_rad);
    default:
      return angle_rad * RadialAt(angle_rad).gain;
  }
}

}  // namespace roadlens::render
