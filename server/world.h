#ifndef ROADLENS_SERVER_WORLD_H_
#define ROADLENS_SERVER_WORLD_H_

#include <memory>
#include <mutex>
#include <string>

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

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORLD_H_
