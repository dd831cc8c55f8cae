#include "render/lens/calibration.h"

#include <cmath>

namespace roadlens::render {

double Calibration::Radius(double angle_rad) const {
  switch (projection) {
    case Projection::kPinhole: {
      const double r = std::tan(angle_rad);
      const double s = r * r;
      return r * (1 + s * (k[0] + s * (k[1] + s * k[2]))) /
             (1 + s * (k[3] + s * (k[4] + s * k[5])));
    }
    case Projection::kStereographic:
      return 2 * std::tan(angle_rad / 2);
    case Projection::kEquisolid:
      return 2 * std::sin(angle_rad / 2);
    case Projection::kOrthographic:
      return std::sin(angle_rad);
    default: {
      const double s = angle_rad * angle_rad;
      return angle_rad * (1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3]))));
    }
  }
}

}  // namespace roadlens::render
