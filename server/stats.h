#ifndef ROADLENS_SERVER_STATS_H_
#define ROADLENS_SERVER_STATS_H_

#include <cstdint>

#include "render/edits/override_cache.h"

// What a server holds and has done, for its metrics.

namespace roadlens::server {

struct CacheStats {
  int64_t held = 0;
  // These only grow. A build counts when it starts.
  int64_t hits = 0;
  int64_t builds = 0;
  int64_t evictions = 0;
};

struct BackendStats {
  CacheStats maps;
  CacheStats towns;
  // Summed over worlds. What is held is of those that exist; the counts of
  // events only grow, and `version` is unused.
  render::OverrideStats edits;
  int64_t worlds = 0;
  int64_t worlds_expired = 0;  // Only grows.
  int64_t streams = 0;
  // Builds, renders and queries: up to one for each thread, and the rest.
  int64_t calls_running = 0;
  int64_t calls_queued = 0;
  int64_t memory_resident_bytes = 0;
  int64_t memory_reserved_bytes = 0;
  int64_t memory_limit_bytes = 0;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_STATS_H_
