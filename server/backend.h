#ifndef ROADLENS_SERVER_BACKEND_H_
#define ROADLENS_SERVER_BACKEND_H_

#include <thread>
#include <vector>

#include "server/edit_totals.h"
#include "server/limits.h"
#include "server/map_store.h"
#include "server/memory.h"
#include "server/stats.h"
#include "server/workers.h"
#include "server/world_store.h"

namespace roadlens::server {

// Everything that a server's calls share.
struct Backend {
  // Starts the threads, of which there is at least one, and builds the usual
  // actor models, so that no client's first frame waits for them.
  Backend(int threads, const Limits& limits);

  // Quick and thread-safe.
  BackendStats Stats() const;

  const Limits limits;
  Workers workers;
  // For edits to name. They are built before `memory` takes its first measure.
  const std::vector<render::MaterialPtr> actor_materials;
  Memory memory;
  MapStore maps;
  EditTotals edits;
  WorldStore worlds;
  std::jthread sweeper;  // Expires idle worlds, and trims the caches.
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_BACKEND_H_
