#include "server/backend.h"

#include <array>

#include "core/blueprint.h"
#include "core/parallel.h"
#include "render/actors/actors.h"
#include "render/edits/override_cache.h"

namespace roadlens::server {
namespace {

// Models are kept from their first use on. An actor's id picks its variant.
std::vector<render::MaterialPtr> BuildModels(ActorClass actor_class) {
  constexpr uint32_t kVariants = 32;
  Snapshot snapshot;
  for (uint32_t id = 1; id <= kVariants; ++id) {
    snapshot.actors.push_back({.id = id,
                               .actor_class = actor_class,
                               .box_extent_m = TypicalExtentM(actor_class)});
  }
  std::vector<render::MaterialPtr> materials;
  render::CollectMaterials(render::BuildActorScene(snapshot), materials);
  return materials;
}

}  // namespace

Backend::Backend(int threads, const map::BuildWork& build_ceiling)
    : workers(threads), maps(build_ceiling, workers) {
  constexpr int kClasses = static_cast<int>(ActorClass::kProp) + 1;
  std::array<std::vector<render::MaterialPtr>, kClasses> materials;
  const auto build_models = [&] {
    ParallelFor(kClasses, [&](int i) {
      materials[i] = BuildModels(static_cast<ActorClass>(i));
    });
    return absl::OkStatus();
  };
  workers.Run(build_models).IgnoreError();
  for (const std::vector<render::MaterialPtr>& some : materials)
    actor_materials.insert(actor_materials.end(), some.begin(), some.end());
}

}  // namespace roadlens::server
