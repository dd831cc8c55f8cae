#include "server/backend.h"

#include "core/blueprint.h"
#include "core/parallel.h"
#include "render/actors/actors.h"

namespace roadlens::server {
namespace {

// Models are kept from their first use on. An actor's id picks its variant.
void BuildModels(ActorClass actor_class) {
  constexpr uint32_t kVariants = 32;
  Snapshot snapshot;
  for (uint32_t id = 1; id <= kVariants; ++id) {
    snapshot.actors.push_back({.id = id,
                               .actor_class = actor_class,
                               .box_extent_m = TypicalExtentM(actor_class)});
  }
  render::BuildActorScene(snapshot);
}

}  // namespace

Backend::Backend(int threads, const map::BuildWork& build_ceiling)
    : workers(threads), maps(build_ceiling, workers) {
  const auto build_models = [] {
    ParallelFor(static_cast<int>(ActorClass::kProp) + 1,
                [](int i) { BuildModels(static_cast<ActorClass>(i)); });
    return absl::OkStatus();
  };
  workers.Run(build_models).IgnoreError();
}

}  // namespace roadlens::server
