#ifndef ROADLENS_RENDER_SCENE_NOISE_H_
#define ROADLENS_RENDER_SCENE_NOISE_H_

#include <cstdint>

#include "core/vector.h"

namespace roadlens::render {

// A uniform value in [0, 1) for each cell of a lattice.
inline float CellValue(int x, int y, uint32_t seed) {
  uint32_t bits = static_cast<uint32_t>(x) * 0x9e3779b1U ^
                  static_cast<uint32_t>(y) * 0x85ebca77U ^ seed * 0xc2b2ae3dU;
  bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
  bits = (bits ^ bits >> 13) * 0x297a2d39U;
  return static_cast<float>(bits >> 8) * 0x1p-24F;
}

// White noise in [-1, 1) on `cells` squares per unit of `uv`, which is not
// negative.
inline float Grain(Vec2f uv, float cells, uint32_t seed) {
  return 2 * CellValue(static_cast<int>(uv.x * cells),
                       static_cast<int>(uv.y * cells), seed) -
         1;
}

// Smooth noise in [-1, 1] on `cells` squares per unit of `uv`, which is not
// negative. It repeats once per unit; `cells` is a power of two.
float Blotches(Vec2f uv, int cells, uint32_t seed);

// Fractal noise, mostly in [-1, 1], that repeats once per unit. Its largest
// features are a quarter of a unit across. `uv` is above -16.
float Clouds(Vec2f uv);

// Smooth noise in [-1, 1] over the whole map, with features `size_m` across.
double Landscape(Vec2 at_m, double size_m, uint64_t seed);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_NOISE_H_
