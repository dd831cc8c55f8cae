#ifndef ROADLENS_SERVER_WORLD_STORE_H_
#define ROADLENS_SERVER_WORLD_STORE_H_

#include <chrono>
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

// The worlds that clients can name, and the streams on them. Thread-safe.
class WorldStore {
 public:
  // `limits` must outlive it.
  explicit WorldStore(const Limits& limits) : limits_(limits) {}

  // OVERLOADED if Add would be refused now.
  absl::Status CheckRoom() const;
  // Returns a new id of 128 random bits, or OVERLOADED if the store is full.
  absl::StatusOr<std::string> Add(std::shared_ptr<World> world);

  // These return NotFound, with the reason WORLD_GONE, for an unknown id. A
  // world outlives its removal for as long as a call is using it.
  absl::StatusOr<std::shared_ptr<World>> Find(const std::string& id);
  absl::Status Remove(const std::string& id);
  // The world does not expire while the lease is held.
  absl::StatusOr<Lease> Keep(const std::string& id);

  // Removes the worlds that have been idle for longer than the limit.
  void ExpireIdle();

  // Counts a stream, or refuses it as OVERLOADED.
  absl::StatusOr<Lease> AdmitStream();

  void AddStats(BackendStats& stats) const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::shared_ptr<World> world;
    Clock::time_point last_use = Clock::now();
    int keepers = 0;
  };

  const Limits& limits_;
  mutable std::mutex mutex_;  // Guards all below.
  std::unordered_map<std::string, Entry> worlds_;
  int64_t expired_ = 0;
  int64_t streams_ = 0;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORLD_STORE_H_
