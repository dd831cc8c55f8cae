#include "render/town/ground_mesh.h"

#include <memory>
#include <vector>

#include "core/parallel.h"
#include "render/scene/noise.h"

namespace roadlens::render {

Vertex GroundMesh::Grass(const Vec3& point_m, Vec3f normal) const {
  return At(point_m, normal,
            Vec3f(0.88 + 0.16 * Landscape(point_m, 170, 1),
                  0.88 + 0.1 * Landscape(point_m, 230, 2), 0.9) /
                kGrassGain);
}

void AddGround(int count, absl::FunctionRef<Vec3(int chunk)> origin_m,
               absl::FunctionRef<Model(int chunk, const Vec3& origin_m)> draw,
               SceneParts& parts) {
  std::vector<std::shared_ptr<const Model>> models(count);
  ParallelFor(count, [&](int i) {
    models[i] = std::make_shared<const Model>(draw(i, origin_m(i)));
  });
  for (int i = 0; i < count; ++i) {
    if (models[i]->levels.front().mesh.triangle_count == 0) continue;
    parts.instances.push_back({.model = models[i].get(),
                               .placement = {.position_m = origin_m(i)},
                               .object_id = kFirstSceneryId,
                               .tag = Tag::kGround});
    parts.models.push_back(std::move(models[i]));
  }
}

}  // namespace roadlens::render
