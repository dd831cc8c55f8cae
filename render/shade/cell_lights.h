#ifndef ROADLENS_RENDER_SHADE_CELL_LIGHTS_H_
#define ROADLENS_RENDER_SHADE_CELL_LIGHTS_H_

#include <span>
#include <vector>

#include "core/vector.h"
#include "render/scene/bounds.h"
#include "render/shade/environment.h"
#include "render/shade/undersides.h"

namespace roadlens::render {

// A lit Lamp as kernels read it, relative to the eye.
struct Spot {
  // False only if it lights nothing in the box, which may be empty.
  bool MayLight(const Boundsf& box_m) const;

  Boundsf lit_m;
  Vec3f position_m;
  Vec3f axis;
  Vec3f up;  // Across the axis, times sqrt(flattening^2 - 1).
  Vec3f intensity_cd;
  float inverse_range_squared;
  // The cone's edge fades as cosine x scale + offset goes from 1 to 0.
  float cone_scale, cone_offset;
};

// A cone from the origin, such as that around the rays of a cell.
struct Cone {
  Vec3f axis;
  float cosine;  // Of its half angle.

  bool Touches(const Vec3f& center_m, float radius_m) const;
};

// What lights or darkens the surfaces of one cell, besides sun and sky.
struct CellLights {
  Cone cone;
  std::vector<Underside> undersides;
  bool has_lamps = false;   // Whether any is lit, anywhere.
  Boundsf box_m;            // From the eye.
  std::vector<Spot> spots;  // Those that reach both the cone and the box.
};

bool HasLitLamps(const Environment& environment);

// Every lit lamp that can reach a surface inside both `cone` and `from_eye_m`,
// however far from the eye.
std::vector<Spot> CullLamps(const Environment& environment, const Vec3& eye_m,
                            const Cone& cone, const Boundsf& from_eye_m);

std::vector<Underside> CullUndersides(std::span<const Underside> undersides,
                                      const Cone& cone);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_CELL_LIGHTS_H_
