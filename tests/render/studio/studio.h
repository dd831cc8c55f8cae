#ifndef ROADLENS_TESTS_RENDER_STUDIO_STUDIO_H_
#define ROADLENS_TESTS_RENDER_STUDIO_STUDIO_H_

// Small scenes whose pictures can be worked out by hand.

#include <memory>

#include "absl/functional/function_ref.h"
#include "render/actors/materials.h"
#include "render/lens/lens.h"
#include "render/scene/scene.h"
#include "render/scene/shapes.h"

namespace roadlens::render {

// A Lambertian grey.
MaterialPtr Matte(float reflectance, Tag tag = Tag::kStatic);

// Adds what `draw` draws, in world coordinates, as one instance.
Instance& AddShape(SceneParts& parts, const MaterialPtr& material,
                   absl::FunctionRef<void(const Shapes&)> draw,
                   const Vec3& origin_m = {});
// A level square 4 km across.
void AddGround(SceneParts& parts, const MaterialPtr& material,
               const Vec3& center_m = {});
void AddBox(SceneParts& parts, const MaterialPtr& material,
            const Vec3& center_m, const Vec3& extent_m);

std::shared_ptr<const Lens> CenteredLens(int width, int height, double fov_deg);

// Runs `test` once on each SIMD target that this processor has.
void OnEverySimdTarget(absl::FunctionRef<void()> test);

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_STUDIO_STUDIO_H_
