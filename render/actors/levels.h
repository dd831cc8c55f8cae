#ifndef ROADLENS_RENDER_ACTORS_LEVELS_H_
#define ROADLENS_RENDER_ACTORS_LEVELS_H_

#include <initializer_list>
#include <utility>

#include "absl/functional/function_ref.h"
#include "render/actors/materials.h"
#include "render/scene/mesh.h"
#include "render/scene/mesh_builder.h"
#include "render/scene/shapes.h"

namespace roadlens::render {

// Makes a model by calling `draw` once for each of `errors_m`, with the matte
// material and the level's index.
inline Model BuildLevels(
    std::initializer_list<float> errors_m,
    absl::FunctionRef<void(const Shapes& matte, int level)> draw) {
  Model model;
  for (const float error_m : errors_m) {
    MeshBuilder mesh;
    draw(Shapes(mesh, SharedMaterials().matte),
         static_cast<int>(model.levels.size()));
    model.levels.push_back({std::move(mesh).Build(), error_m});
  }
  return model;
}

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_LEVELS_H_
