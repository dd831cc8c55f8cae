#ifndef ROADLENS_SERVER_LIMITS_H_
#define ROADLENS_SERVER_LIMITS_H_

#include <cstdint>

#include "map/budget.h"

// What one server accepts. docs/limits.md explains each limit.

namespace roadlens::server {

// A value, and the flag that sets it.
struct Limit {
  const char* flag;
  int64_t value;
};

struct Limits {
  Limit map_bytes = {"max_map_bytes", 256 << 20};
  Limit xml_depth = {"max_xml_depth", 64};
  // No LoadMap may spend more.
  map::BuildWork build_ceiling = {
      .segments = 4 * map::kDefaultBuildBudget.segments,
      .steps = 4 * map::kDefaultBuildBudget.steps,
      .terms = 4 * map::kDefaultBuildBudget.terms,
      .records = 4 * map::kDefaultBuildBudget.records};
  Limit road_km = {"max_road_km", 300};
  Limit town_km = {"max_town_km", 5000};
  Limit town_detail = {"max_town_detail", 1};

  Limit actors = {"max_actors", 10'000};
  Limit cameras = {"max_cameras", 64};
  Limit image_pixels = {"max_image_pixels", 8192 * 4096};
  Limit request_pixels = {"max_request_pixels", 8 * 3840 * 2160};
  Limit reply_bytes = {"max_reply_bytes", 1 << 30};
  Limit points = {"max_points", 1 << 21};
  Limit waypoint_rows = {"max_waypoint_rows", 1 << 22};
  Limit world_texture_bytes = {"max_world_texture_bytes", 512 << 20};

  Limit texture_bytes = {"max_texture_bytes", int64_t{4} << 30};
  Limit worlds = {"max_worlds", 1024};
  Limit streams = {"max_streams", 1024};
  Limit queued_calls = {"max_queued_calls", 128};
  // The flag's default follows the machine.
  Limit memory_mib = {"max_memory_mib", 4096};

  Limit idle_maps = {"max_idle_maps", 64};
  Limit idle_towns = {"max_idle_towns", 4};
  Limit world_idle_s = {"max_world_idle_s", 3600};

  int64_t memory_bytes() const { return memory_mib.value << 20; }
};

// No use comes near these, so they have no flags.
inline constexpr int kMaxCameraAttributes = 256;
inline constexpr int kMaxEdits = 1 << 16;
inline constexpr int kMaxRequestEntries = 1 << 22;

// How far above its default a client may raise a query budget.
inline constexpr int kQueryBudgetHeadroom = 16;

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_LIMITS_H_
