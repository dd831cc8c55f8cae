#ifndef ROADLENS_RENDER_SHADE_HALF_SIZE_H_
#define ROADLENS_RENDER_SHADE_HALF_SIZE_H_

// The screen-space effects work on every second pixel of every second row.

#include "render/image/plane.h"
#include "render/raster/visibility.h"

namespace roadlens::render {

inline constexpr int kHalfRowsPerRun = 8;

// The points that pixels (2i, 2j) see, in the optical frame.
class HalfGeometry {
 public:
  // Rows can be read this far beyond either end, where points are very far.
  static constexpr int kMargin = 96;

  explicit HalfGeometry(const Visibility& visibility);

  const Visibility& visibility() const { return visibility_; }
  // Half the image's padded width, so a whole number of vectors.
  int width() const { return width_; }
  int height() const { return x_m_.height(); }
  int stride() const { return x_m_.stride(); }

  const float* x_m(int row) const { return x_m_.Row(row) + kMargin; }
  const float* y_m(int row) const { return y_m_.Row(row) + kMargin; }
  const float* z_m(int row) const { return z_m_.Row(row) + kMargin; }
  // As Visibility::nearness.
  const float* nearness(int row) const { return nearness_.Row(row) + kMargin; }

  // A plane of this size, with a spare column after each row.
  Plane<float> MakePlane() const;

 private:
  const Visibility& visibility_;
  int width_;
  Plane<float> x_m_, y_m_, z_m_, nearness_;
};

// Averages `half` over 5x5 values, without mixing across steps in depth.
Plane<float> Smooth(const HalfGeometry& geometry, const Plane<float>& half);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_HALF_SIZE_H_
