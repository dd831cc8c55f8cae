#ifndef ROADLENS_SERVER_MAP_STORE_H_
#define ROADLENS_SERVER_MAP_STORE_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "map/ceiling.h"
#include "map/map.h"
#include "render/assets/registry.h"
#include "render/sensor/capture.h"
#include "render/town/town.h"
#include "server/cache.h"
#include "server/limits.h"
#include "server/memory.h"
#include "server/workers.h"

namespace roadlens::server {

struct LoadedMap {
  std::string id;  // The SHA-256 of its file.
  std::shared_ptr<const map::Map> map;
  absl::flat_hash_map<std::string, int> signal_by_handle;
  map::Ceiling ceiling;
};

// The maps that clients have loaded and the towns built on them. Each is built
// once and shared. Thread-safe.
class MapStore {
 public:
  // The arguments must outlive the store.
  MapStore(const Limits& limits, Workers& workers, Memory& memory);

  // Loads the assets of every town. Call it before anything else, if at all.
  absl::Status OpenAssets(const std::string& manifest,
                          const std::string& cache);

  // Null without any.
  const render::Registry* assets() const { return assets_.get(); }
  // ASSET_NOT_FOUND, with the cause, if a procedural town would stand in for
  // it.
  absl::Status CheckPackage(const std::string& name) const;

  // A map that is already here obeys `budget` as a fresh build would.
  absl::StatusOr<std::shared_ptr<const LoadedMap>> Load(absl::string_view xodr,
                                                        map::BuildWork budget);
  // NotFound, with the reason MAP_NOT_LOADED, if it is not here.
  absl::StatusOr<std::shared_ptr<const LoadedMap>> Find(const std::string& id);

  absl::StatusOr<std::shared_ptr<const render::Stage>> Town(
      const LoadedMap& map, const render::TownSettings& settings);

  // Frees the idle maps and towns that are over their limits.
  void Trim() {
    towns_.Trim();
    maps_.Trim();
  }
  // Frees the idle map or town that was used longest ago, if there is one.
  bool EvictOne();

  CacheStats map_stats() const { return maps_.stats(); }
  CacheStats town_stats() const { return towns_.stats(); }

 private:
  absl::StatusOr<std::shared_ptr<const LoadedMap>> BuildMap(
      const std::string& id, absl::string_view xodr,
      const map::BuildWork& budget);
  absl::StatusOr<std::shared_ptr<const render::Stage>> BuildTown(
      const map::Map& map, const render::TownSettings& settings);

  const Limits& limits_;
  Workers& workers_;
  Memory& memory_;
  std::unique_ptr<const render::Registry> assets_;
  Cache<std::string, LoadedMap> maps_;
  Cache<std::pair<std::string, render::TownSettings>, render::Stage> towns_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_MAP_STORE_H_
