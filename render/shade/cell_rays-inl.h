// The rays of one cell of the image, and the space that they sweep.
#if defined(ROADLENS_RENDER_SHADE_CELL_RAYS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_SHADE_CELL_RAYS_INL_H_
#undef ROADLENS_RENDER_SHADE_CELL_RAYS_INL_H_
#else
#define ROADLENS_RENDER_SHADE_CELL_RAYS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cmath>

#include "render/image/lanes-inl.h"
#include "render/raster/visibility.h"
#include "render/shade/cell_lights.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// The optical rays through a cell's pixel centres.
class CellRays {
 public:
  CellRays(const Visibility& visibility, const Rect& cell)
      : to_world_(glm::transpose(WorldToOptical(visibility.pose()))) {
    for (int y = 0; y < cell.height(); ++y) {
      const int at = y * kCellWidth;
      visibility.lens().UnprojectRow(
          cell.x0, cell.y0 + y, cell.width(),
          {&axes_[0][at], &axes_[1][at], &axes_[2][at]});
    }
  }

  // Pixels are numbered y x kCellWidth + x within the cell.
  HWY_INLINE F3 Row(int pixel) const {
    return {Load(&axes_[0][pixel]), Load(&axes_[1][pixel]),
            Load(&axes_[2][pixel])};
  }
  HWY_INLINE F3 EverySecond(int pixel) const {
    return {LoadEvenOdd(&axes_[0][pixel])[0], LoadEvenOdd(&axes_[1][pixel])[0],
            LoadEvenOdd(&axes_[2][pixel])[0]};
  }
  HWY_INLINE F3 At(I pixel) const {
    return {Gather(axes_[0].data(), pixel), Gather(axes_[1].data(), pixel),
            Gather(axes_[2].data(), pixel)};
  }
  HWY_INLINE F3 ToWorld(F3 optical) const { return to_world_ * optical; }
  const Mat3f& to_world() const { return to_world_; }

 private:
  Mat3f to_world_;
  alignas(64) std::array<std::array<float, kCellPixels>, 3> axes_;
};

// From every fourth row; the margin covers the rest, and samples off centre.
inline Cone ConeAround(const Visibility& visibility, const Rect& cell,
                       const CellRays& rays) {
  const F3 middle =
      rays.At(SplatInt(cell.height() / 2 * kCellWidth + cell.width() / 2));
  F cosine = Splat(1);
  for (int y = 0; y < cell.height(); y += 4) {
    for (int x = 0; x < cell.width(); x += kLanes)
      cosine = hn::Min(cosine, Dot(rays.Row(y * kCellWidth + x), middle));
  }
  const double half_angle_rad =
      std::acos(std::max(Least(cosine) - 1e-6F, -1.0F)) +
      6 / visibility.lens().focal_px();
  const F3 axis = rays.ToWorld(middle);
  return {{hn::GetLane(axis.x), hn::GetLane(axis.y), hn::GetLane(axis.z)},
          static_cast<float>(std::cos(std::min(half_angle_rad, kPi)))};
}

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_SHADE_CELL_RAYS_INL_H_
