#ifndef ROADLENS_RENDER_LENS_FACES_H_
#define ROADLENS_RENDER_LENS_FACES_H_

#include <vector>

#include "render/lens/lens_map.h"
#include "render/lens/patch.h"

namespace roadlens::render {

// The tables behind a Lens; see its methods of the same names.
struct LensTables {
  Plane<float> ray_x, ray_y, ray_z;
  std::vector<LensFace> faces;
  Plane<int32_t> sources;
  std::vector<std::vector<LensPatch>> patches;

  size_t Bytes() const;
};

// Finds each pixel's ray, and covers the rays with one plane or with parts of a
// cube's faces.
LensTables MakeLensTables(const LensMap& map);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_FACES_H_
