#ifndef ROADLENS_RENDER_SCENE_CANVAS_H_
#define ROADLENS_RENDER_SCENE_CANVAS_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/vector.h"
#include "render/scene/bounds.h"
#include "render/scene/texture.h"

namespace roadlens::render {

// Linear RGB, and the alpha of a kColor texture: 0 for glass.
using Ink = Vec4f;
constexpr Ink Grey(float reflectance) {
  return {reflectance, reflectance, reflectance, 1};
}

// A square image being painted.
class Canvas {
 public:
  Canvas(int size, Ink ground)
      : size_(size), texels_(static_cast<size_t>(size) * size, ground) {}

  TexturePtr ToTexture() const;

 private:
  friend class Painter;

  int size_;
  std::vector<Ink> texels_;
};

// Paints smooth-edged shapes on a rectangle of a canvas, in its own units.
class Painter {
 public:
  // `area` appears with its low corner at `corner_uv`. Nothing outside it is
  // touched. `canvas` must outlive this.
  Painter(Canvas& canvas, const BoundsOf<Vec2>& area, Vec2 corner_uv,
          double uv_per_unit)
      : canvas_(&canvas),
        area_(area),
        origin_uv_(corner_uv - area.min * uv_per_unit),
        uv_per_unit_(uv_per_unit) {}

  // A convex polygon, moved out by `grow` and with corners rounded by `radius`.
  void Polygon(const std::vector<Vec2>& corners, Ink ink, double radius = 0,
               double grow = 0) const;
  void Rectangle(Vec2 low, Vec2 high, Ink ink, double radius = 0) const;
  void Disc(Vec2 center, double radius, Ink ink) const;
  void Stroke(const std::vector<Vec2>& path, double width, Ink ink) const;
  // Multiplies the colour by a function of position.
  void Shade(Vec2 low, Vec2 high, absl::FunctionRef<double(Vec2)> gain) const;

 private:
  template <typename Visit>
  void ForTexels(Vec2 low, Vec2 high, Visit visit) const;
  template <typename Distance>
  void Fill(const BoundsOf<Vec2>& bounds, double margin, Ink ink,
            Distance distance) const;

  Canvas* canvas_;
  BoundsOf<Vec2> area_;
  Vec2 origin_uv_;
  double uv_per_unit_;
};

// Unit vectors along the outward normals of a convex polygon's edges; the i-th
// edge starts at corner i.
std::vector<Vec2> OutwardNormals(const std::vector<Vec2>& corners);

// The corners of a regular polygon about the origin, the first at `first_deg`.
std::vector<Vec2> RegularPolygon(int sides, double radius, double first_deg);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_CANVAS_H_
