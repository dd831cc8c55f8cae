#ifndef ROADLENS_TESTS_RENDER_ASSET_WRITER_GENERATED_H_
#define ROADLENS_TESTS_RENDER_ASSET_WRITER_GENERATED_H_

// Assets of the size of real ones.

#include <cstdint>
#include <string>

#include "render/scene/scene.h"

namespace roadlens::render {

// A .glb of a car that faces +x, in a little over 35,000 triangles. Its body is
// curved all over, so that no simplification is free.
std::string DenseCar();

// A .glb package of `town` within `area_m`. Its far meshes are the models' last
// levels. Its near meshes are their first, split evenly into at least
// `near_triangles`.
std::string PackageOf(const Scene& town, const Bounds& area_m,
                      int64_t near_triangles);

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_ASSET_WRITER_GENERATED_H_
