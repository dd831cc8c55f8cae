#ifndef ROADLENS_SERVER_WORLD_STORE_H_
#define ROADLENS_SERVER_WORLD_STORE_H_

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/world.h"
#include "server/map_store.h"

namespace roadlens::server {

class WorldEdits;

// One client's simulation, in a town that it may share. Thread-safe.
class World {
 public:
  World(std::shared_ptr<const LoadedMap> map,
        std::shared_ptr<const render::Stage> stage, WorldState state);
  ~World();

  const LoadedMap& map() const { return *map_; }
  const render::Stage& stage() const { return *stage_; }

  // The latest tick. Later ones leave it as it is.
  std::shared_ptr<const Snapshot> snapshot() const;

  // Publishes the world after `tick`, or on an error changes nothing. Advance
  // in core/world.h gives the rules.
  absl::StatusOr<Advanced> Update(const Tick& tick);

  // What the checkpoint that made it said of cameras, for its first stream.
  std::string camera_history() const;
  void set_camera_history(std::string bytes);

  // Runs `use` on the world's asset edits, which `make` makes the first time,
  // and publishes them. Calls take turns; ticks and captures go on meanwhile.
  absl::Status Edit(absl::FunctionRef<std::unique_ptr<WorldEdits>()> make,
                    absl::FunctionRef<absl::Status(WorldEdits&)> use);

 private:
  const std::shared_ptr<const LoadedMap> map_;
  const std::shared_ptr<const render::Stage> stage_;
  mutable std::mutex mutex_;
  WorldState state_;
  std::string camera_history_;
  std::mutex edits_mutex_;  // Taken before `mutex_`.
  std::unique_ptr<WorldEdits> edits_;
};

// The worlds that clients can name. Thread-safe.
class WorldStore {
 public:
  // Returns a new id of 128 random bits, or ResourceExhausted, with the reason
  // OVERLOADED, if the store is full.
  absl::StatusOr<std::string> Add(std::shared_ptr<World> world);

  // These return NotFound, with the reason WORLD_GONE, for an unknown id. A
  // world outlives its removal for as long as a call is using it.
  absl::StatusOr<std::shared_ptr<World>> Find(const std::string& id) const;
  absl::Status Remove(const std::string& id);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<World>> worlds_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORLD_STORE_H_
