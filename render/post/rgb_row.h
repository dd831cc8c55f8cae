#ifndef ROADLENS_RENDER_POST_RGB_ROW_H_
#define ROADLENS_RENDER_POST_RGB_ROW_H_

#include "render/image/plane.h"

namespace roadlens::render {

// Rows that one task of a pass takes.
inline constexpr int kBandRows = 16;

// One padded row of RgbPlanes.
struct RgbRow {
  RgbRow(RgbPlanes& planes, int y)
      : r(planes.r.Row(y)),
        g(planes.g.Row(y)),
        b(planes.b.Row(y)),
        width(planes.r.width()) {}

  float* r;
  float* g;
  float* b;
  int width;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_RGB_ROW_H_
