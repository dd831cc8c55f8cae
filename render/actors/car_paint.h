#ifndef ROADLENS_RENDER_ACTORS_CAR_PAINT_H_
#define ROADLENS_RENDER_ACTORS_CAR_PAINT_H_

#include <array>
#include <memory>

#include "render/actors/car_design.h"
#include "render/actors/shell.h"
#include "render/scene/canvas.h"
#include "render/scene/texture.h"

namespace roadlens::render {

// Lays the four drawings of a car's right half out on one texture, to one
// scale.
class CarAtlas {
 public:
  explicit CarAtlas(const CarDesign& design);

  Vec2f Uv(Aspect aspect, const Vec3& point_m) const;
  // Paints in metres: (x, z) on the side, (x, y) on top and (y, z) on an end.
  Painter PainterFor(Aspect aspect, Canvas& canvas) const;

 private:
  struct Drawing {
    BoundsOf<Vec2> area_m;
    Vec2 corner_m;
  };

  std::array<Drawing, 4> drawings_;
  double uv_per_m_;
};

// Glass, pillars, shut lines and grilles on white, for the paint to tint.
// Mipmaps keep them calm at a distance, where thin geometry would sparkle.
TexturePtr PaintCar(const CarDesign& design);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_CAR_PAINT_H_
