#ifndef ROADLENS_SERVER_BACKEND_H_
#define ROADLENS_SERVER_BACKEND_H_

#include <vector>

#include "server/map_store.h"
#include "server/workers.h"
#include "server/world_store.h"

namespace roadlens::server {

// Everything that a server's calls share.
struct Backend {
  // Starts the threads and builds the usual actor models, so that no client's
  // first frame waits for them.
  Backend(int threads, const map::BuildWork& build_ceiling);

  Workers workers;
  MapStore maps;
  WorldStore worlds;
  std::vector<render::MaterialPtr> actor_materials;  // For edits to name.
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_BACKEND_H_
