#include "server/limit_flags.h"

#include <unistd.h>

#include <algorithm>

#include "absl/flags/flag.h"
#include "absl/strings/str_cat.h"
#include "core/check.h"
#include "core/status.h"
#include "core/tick.h"
#include "server/cgroup.h"

namespace {
constexpr roadlens::server::Limits kUsual;
}  // namespace

ABSL_FLAG(int64_t, max_map_bytes, kUsual.map_bytes.value,
          "The size of an OpenDRIVE file.");
ABSL_FLAG(int64_t, max_xml_depth, kUsual.xml_depth.value,
          "How deeply a map's elements may nest.");
ABSL_FLAG(int64_t, max_segments, kUsual.build_ceiling.segments,
          "Ceiling on a map's lane index entries.");
ABSL_FLAG(int64_t, max_steps, kUsual.build_ceiling.steps,
          "Ceiling on the steps that building a map may take.");
ABSL_FLAG(int64_t, max_terms, kUsual.build_ceiling.terms,
          "Ceiling on the terms that building a map may evaluate.");
ABSL_FLAG(int64_t, max_records, kUsual.build_ceiling.records,
          "Ceiling on a map's roads, sections, lanes and their records.");
ABSL_FLAG(int64_t, max_road_km, kUsual.road_km.value,
          "The length of one road of a town.");
ABSL_FLAG(int64_t, max_town_km, kUsual.town_km.value,
          "The length of all the roads of a town.");
ABSL_FLAG(int64_t, max_town_detail, kUsual.town_detail.value,
          "Multiplies the lanes, paint, objects and ground that a town may "
          "have for its length.");
ABSL_FLAG(int64_t, max_actors, kUsual.actors.value, "Actors in a tick.");
ABSL_FLAG(int64_t, max_cameras, kUsual.cameras.value, "Cameras in a request.");
ABSL_FLAG(int64_t, max_image_pixels, kUsual.image_pixels.value,
          "Pixels of one camera.");
ABSL_FLAG(int64_t, max_request_pixels, kUsual.request_pixels.value,
          "Pixels of all the cameras of a request.");
ABSL_FLAG(int64_t, max_reply_bytes, kUsual.reply_bytes.value,
          "The images of a reply, before compression.");
ABSL_FLAG(int64_t, max_points, kUsual.points.value,
          "Points or positions in a batch of lane queries.");
ABSL_FLAG(int64_t, max_waypoint_rows, kUsual.waypoint_rows.value,
          "Waypoints in the reply to a batch.");
ABSL_FLAG(int64_t, max_world_texture_bytes, kUsual.world_texture_bytes.value,
          "The uploaded textures of one world, with their mipmaps.");
ABSL_FLAG(int64_t, max_texture_bytes, kUsual.texture_bytes.value,
          "The uploaded textures of all worlds, with their mipmaps.");
ABSL_FLAG(int64_t, max_worlds, kUsual.worlds.value, "Worlds at one time.");
ABSL_FLAG(int64_t, max_streams, kUsual.streams.value, "Streams at one time.");
ABSL_FLAG(int64_t, max_queued_calls, kUsual.queued_calls.value,
          "Builds, renders and queries in progress, beyond one for each "
          "thread.");
ABSL_FLAG(int64_t, max_memory_mib, 0,
          "The server's resident memory; 0 is 90% of its cgroup's limit, or "
          "of the machine's memory.");
ABSL_FLAG(int64_t, max_idle_maps, kUsual.idle_maps.value,
          "Maps that are kept while no world uses them.");
ABSL_FLAG(int64_t, max_idle_towns, kUsual.idle_towns.value,
          "Towns that are kept while no world uses them.");
ABSL_FLAG(int64_t, max_world_idle_s, kUsual.world_idle_s.value,
          "Seconds that a world lasts with no call and no open stream; 0 is "
          "for ever.");

namespace roadlens::server {
namespace {

constexpr int64_t kMaxMessageBytes = 2'000'000'000;  // Protobuf's is 2 GiB.
constexpr int64_t kMillion = 1'000'000;
constexpr int64_t kAny = int64_t{1} << 50;

// The rest is for what is allocated between two checks, and for the kernel.
int64_t DefaultMemoryMib() {
  const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(machine, CgroupMemoryBytes().value_or(machine)) / 10 * 9 >>
         20;
}

}  // namespace

absl::StatusOr<Limits> LimitsFromFlags() {
  Limits limits;
  map::BuildWork& ceiling = limits.build_ceiling;
  const struct {
    const absl::Flag<int64_t>& flag;
    int64_t& value;
    int64_t least;
    int64_t most;
  } rows[] = {
      {FLAGS_max_map_bytes, limits.map_bytes.value, 1, kMaxMessageBytes},
      {FLAGS_max_xml_depth, limits.xml_depth.value, 1, kMillion},
      {FLAGS_max_segments, ceiling.segments, 0, INT32_MAX},
      {FLAGS_max_steps, ceiling.steps, 0, kAny},
      {FLAGS_max_terms, ceiling.terms, 0, kAny},
      {FLAGS_max_records, ceiling.records, 0, INT32_MAX},
      {FLAGS_max_road_km, limits.road_km.value, 0, 100'000},
      {FLAGS_max_town_km, limits.town_km.value, 0, 100'000},
      {FLAGS_max_town_detail, limits.town_detail.value, 1, 100},
      {FLAGS_max_actors, limits.actors.value, 0, kMaxActors},
      {FLAGS_max_cameras, limits.cameras.value, 0, 4096},
      {FLAGS_max_image_pixels, limits.image_pixels.value, 0, kAny},
      {FLAGS_max_request_pixels, limits.request_pixels.value, 0, kAny},
      {FLAGS_max_reply_bytes, limits.reply_bytes.value, 0, kMaxMessageBytes},
      // A row takes up to 120 bytes of a reply.
      {FLAGS_max_points, limits.points.value, 0, 8 * kMillion},
      {FLAGS_max_waypoint_rows, limits.waypoint_rows.value, 0, 8 * kMillion},
      {FLAGS_max_world_texture_bytes, limits.world_texture_bytes.value, 0,
       kAny},
      {FLAGS_max_texture_bytes, limits.texture_bytes.value, 0, kAny},
      {FLAGS_max_worlds, limits.worlds.value, 0, kMillion},
      {FLAGS_max_streams, limits.streams.value, 0, kMillion},
      {FLAGS_max_queued_calls, limits.queued_calls.value, 0, kMillion},
      {FLAGS_max_memory_mib, limits.memory_mib.value, 0, 1000 * kMillion},
      {FLAGS_max_idle_maps, limits.idle_maps.value, 1, kMillion},
      {FLAGS_max_idle_towns, limits.idle_towns.value, 0, kMillion},
      {FLAGS_max_world_idle_s, limits.world_idle_s.value, 0, 1000 * kMillion}};
  for (const auto& [flag, value, least, most] : rows) {
    value = absl::GetFlag(flag);
    RETURN_IF_ERROR(CheckRange(
        absl::StrCat("--", absl::GetFlagReflectionHandle(flag).Name()),
        static_cast<double>(value), least, most));
  }
  if (limits.memory_mib.value == 0)
    limits.memory_mib.value = DefaultMemoryMib();
  return limits;
}

}  // namespace roadlens::server
