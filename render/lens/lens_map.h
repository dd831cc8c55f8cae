#ifndef ROADLENS_RENDER_LENS_LENS_MAP_H_
#define ROADLENS_RENDER_LENS_LENS_MAP_H_

#include <optional>

#include "absl/status/statusor.h"
#include "render/lens/calibration.h"

namespace roadlens::render {

// A calibration's one-to-one map between rays and pixels. The methods are those
// of Lens.
class LensMap {
 public:
  // InvalidArgument if the distortion turns back inside the image.
  static absl::StatusOr<LensMap> Create(const Calibration& calibration);

  const Calibration& calibration() const { return calibration_; }
  // Rays beyond this are masked, outside the model or past where it turns back.
  double max_angle_rad() const { return max_angle_rad_; }

  std::optional<Vec2> Project(const Vec3& optical) const;
  std::optional<Vec3> Unproject(const Vec2& pixel) const;

 private:
  LensMap(const Calibration& calibration, double max_angle_rad);

  // The t of Calibration::RadialAt that lands at `radius`.
  double SolveRadial(double radius) const;
  std::optional<Vec3> UndistortPinhole(const Vec2& point) const;

  Calibration calibration_;
  double max_angle_rad_;
  double max_t_;
  double max_radius_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_LENS_MAP_H_
