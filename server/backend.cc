#include "server/backend.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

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

std::vector<render::MaterialPtr> BuildAllModels(Workers& workers) {
  constexpr int kClasses = static_cast<int>(ActorClass::kProp) + 1;
  std::array<std::vector<render::MaterialPtr>, kClasses> materials;
  const auto build_models = [&] {
    ParallelFor(kClasses, [&](int i) {
      materials[i] = BuildModels(static_cast<ActorClass>(i));
    });
    return absl::OkStatus();
  };
  workers.Run(build_models).IgnoreError();
  std::vector<render::MaterialPtr> all;
  for (const std::vector<render::MaterialPtr>& some : materials)
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

void Sweep(const std::stop_token& stop, Backend& backend) {
  constexpr std::chrono::milliseconds kPeriod(500);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any wake;
  while (!wake.wait_for(lock, stop, kPeriod,
                        [&] { return stop.stop_requested(); })) {
    backend.maps.Trim();
    backend.worlds.ExpireIdle();
  }
}

}  // namespace

Backend::Backend(int threads, const Limits& limits)
    : limits(limits),
      workers(threads, limits.queued_calls),
      actor_materials(BuildAllModels(workers)),
      memory(limits.memory_mib, [this] { return maps.EvictOne(); }),
      maps(this->limits, workers, memory),
      edits(this->limits),
      worlds(this->limits),
      sweeper(Sweep, std::ref(*this)) {}

BackendStats Backend::Stats() const {
  const int admitted = workers.admitted();
  const int running = std::min(admitted, workers.threads());
  BackendStats stats = {.maps = maps.map_stats(),
                        .towns = maps.town_stats(),
                        .edits = edits.stats(),
                        .calls_running = running,
                        .calls_queued = admitted - running,
                        .memory_resident_bytes = memory.ResidentBytes(),
                        .memory_reserved_bytes = memory.ReservedBytes(),
                        .memory_limit_bytes = limits.memory_bytes()};
  worlds.AddStats(stats);
  return stats;
}

}  // namespace roadlens::server
