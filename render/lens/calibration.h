#ifndef ROADLENS_RENDER_LENS_CALIBRATION_H_
#define ROADLENS_RENDER_LENS_CALIBRATION_H_

#include <array>
#include <cstdint>

#include "render/lens/lens.h"

namespace roadlens::render {

// How a ray at angle a from the axis reaches the plane that `frame` turns into
// pixels.
enum class LensModel : uint8_t {
  kPinhole,          // At radius tan a, then OpenCV's distortion.
  kStereographic,    // 2 tan(a / 2)
  kEquidistant,      // a
  kEquisolid,        // 2 sin(a / 2)
  kOrthographic,     // sin a
  kKannalaBrandt,    // a (1 + k[0] a^2 + k[1] a^4 + k[2] a^6 + k[3] a^8)
  kEquirectangular,  // At (longitude, -latitude), in radians.
};

// Everything that defines a lens.
struct Calibration {
  LensModel model = LensModel::kPinhole;
  Pinhole frame;
  std::array<double, 6> k{};  // For kPinhole, OpenCV's k1 to k6.
  std::array<double, 2> p{};  // OpenCV's p1 and p2.
  // Rays farther than this from the axis are outside the lens.
  double max_angle_rad = kPi;
  // For kEquirectangular, how far right of the axis the image's middle looks.
  double longitude_rad = 0;

  // The radius at which a ray lands, leaving out tangential distortion. Not for
  // kEquirectangular.
  double Radius(double angle_rad) const;
  // The polynomial of kPinhole or kKannalaBrandt at t, which is tan a or a: its
  // value over t, and its slope.
  struct Radial {
    double gain, slope;
  };
  Radial RadialAt(double t) const;

  bool operator==(const Calibration&) const = default;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_CALIBRATION_H_
