#ifndef ROADLENS_RENDER_SHADE_LAMPS_H_
#define ROADLENS_RENDER_SHADE_LAMPS_H_

#include <vector>

#include "core/vector.h"
#include "render/scene/mesh.h"
#include "render/shade/environment.h"

namespace roadlens::render {

// A lit Lamp as kernels read it, relative to the eye.
struct Spot {
  Vec3f position_m;
  Vec3f axis;
  Vec3f up;  // Across the axis, times sqrt(flattening^2 - 1).
  Vec3f intensity_cd;
  float inverse_range_squared;
  // The cone's edge fades as cosine x scale + offset goes from 1 to 0.
  float cone_scale, cone_offset;
};

// The rays of a tile, and the box around the surfaces that they meet.
struct TileVolume {
  Vec3f axis;
  float half_angle_rad;
  Boundsf from_eye_m;
};

bool HasLitLamps(const Environment& environment);

// Every lit lamp that can reach `volume`, however far from the eye.
std::vector<Spot> CullLamps(const Environment& environment, const Vec3& eye_m,
                            const TileVolume& volume);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SHADE_LAMPS_H_
