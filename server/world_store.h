#ifndef ROADLENS_SERVER_WORLD_STORE_H_
#define ROADLENS_SERVER_WORLD_STORE_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "server/lease.h"
#include "server/limits.h"
#include "server/stats.h"
#include "server/world.h"

namespace roadlens::server {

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
