#ifndef ROADLENS_RENDER_LENS_LENS_H_
#define ROADLENS_RENDER_LENS_LENS_H_

#include <cstdint>
#include <optional>
#include <span>

#include "core/vector.h"
#include "render/image/plane.h"

namespace roadlens::render {

// A pinhole image: the optical point (x, y, z) lands at
// (fx x / z + cx, fy y / z + cy), and pixel (i, j) has its centre at
// (i + 0.5, j + 0.5).
struct Pinhole {
  int width = 0;
  int height = 0;
  double fx = 0, fy = 0, cx = 0, cy = 0;

  // Between the plane z = 1 and pixel coordinates.
  Vec2 ToPixel(const Vec2& point) const {
    return {fx * point.x + cx, fy * point.y + cy};
  }
  Vec2 FromPixel(const Vec2& pixel) const {
    return {(pixel.x - cx) / fx, (pixel.y - cy) / fy};
  }
  bool operator==(const Pinhole&) const = default;
};

// The longest side of an image or a face.
inline constexpr int kMaxImageSide = 8192;

// A plane on which triangles are set up on a lens's behalf.
struct LensFace {
  Mat3 optical_to_face{1.0};  // A rotation.
  Pinhole pinhole;
};

struct LensPatch;

// `count` values of each coordinate, padded to a multiple of kRowAlignment.
struct PointRow {
  float* x;
  float* y;
  float* z;
};

// Maps between output pixels and rays of the optical frame (x right, y down,
// z forward). Pixel coordinates are those of Pinhole. Immutable.
class Lens {
 public:
  // The source of a pixel outside the lens.
  static constexpr int32_t kNoSource = -1;

  virtual ~Lens() = default;

  virtual int width() const = 0;
  virtual int height() const = 0;
  // Pixels per radian at the middle of the image.
  virtual double focal_px() const = 0;

  // Nothing if the lens does not see that direction. The pixel may lie outside
  // the image.
  virtual std::optional<Vec2> Project(const Vec3& optical) const = 0;
  // A unit ray; nothing outside the lens.
  virtual std::optional<Vec3> Unproject(const Vec2& pixel) const = 0;

  // Writes the unit rays through the centres of `count` pixels from (x, y) on.
  // `x` is a multiple of kRowAlignment. Pixels outside the lens, and the
  // padding, get some finite unit ray.
  virtual void UnprojectRow(int x, int y, int count, PointRow rays) const = 0;
  // Replaces x and y of optical points with their pixel coordinates, and z with
  // 1, or with 0 (and finite x and y) where Project gives nothing.
  virtual void ProjectRow(int count, PointRow points) const = 0;

  // The views that together hold every ray of the image, each at least half a
  // pixel inside its face. There are at most eight.
  virtual std::span<const LensFace> faces() const = 0;
  // For each output pixel, the face that its ray passes through. The padding is
  // kNoSource. Empty for an undistorted pinhole, whose one face is the image
  // itself.
  virtual const Plane<int32_t>& sources() const = 0;
  // The patches of one of the image's tiles, which are numbered row by row.
  // Empty if sources() is.
  virtual std::span<const LensPatch> patches(int tile) const = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_LENS_H_
