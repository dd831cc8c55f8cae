// Reads ready triangles into vectors.
#if defined(ROADLENS_RENDER_RASTER_TRIANGLES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef ROADLENS_RENDER_RASTER_TRIANGLES_INL_H_
#undef ROADLENS_RENDER_RASTER_TRIANGLES_INL_H_
#else
#define ROADLENS_RENDER_RASTER_TRIANGLES_INL_H_
#endif

#include "render/image/simd-inl.h"
#include "render/raster/setup.h"

HWY_BEFORE_NAMESPACE();
namespace roadlens::render::HWY_NAMESPACE {

// A column's values for one triangle in each lane.
HWY_INLINE F Each(ReadyTriangles triangles, int column) {
  return Load(triangles[column]);
}

// The first triangle's value in every lane.
HWY_INLINE F First(ReadyTriangles triangles, int column) {
  return Splat(*triangles[column]);
}
HWY_INLINE F3 FirstPlane(ReadyTriangles triangles, int column) {
  return {First(triangles, column), First(triangles, column + 1),
          First(triangles, column + 2)};
}

HWY_INLINE F Evaluate(const F3& plane, F x_px, F y_px) {
  return hn::MulAdd(plane.y, y_px, hn::MulAdd(plane.x, x_px, plane.z));
}

// What is written where one triangle covers a sample.
struct Surface {
  explicit HWY_INLINE Surface(ReadyTriangles triangle)
      : triangle(triangle),
        plane(FirstPlane(triangle, ReadyTriangles::kNearness)),
        least(First(triangle, ReadyTriangles::kLeast)),
        most(First(triangle, ReadyTriangles::kMost)),
        id(AsInt(First(triangle, ReadyTriangles::kId))) {}

  // It never falls as the plane rises, so it also bounds a block from a corner.
  HWY_INLINE F Nearness(F x_px, F y_px) const {
    return hn::Min(hn::Max(Evaluate(plane, x_px, y_px), least), most);
  }

  ReadyTriangles triangle;
  F3 plane;
  F least, most;
  I id;
};

}  // namespace roadlens::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROADLENS_RENDER_RASTER_TRIANGLES_INL_H_
