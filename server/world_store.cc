#include "server/world_store.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/grounding.h"
#include "server/log.h"
#include "server/world_edits.h"

namespace roadlens::server {
namespace {

absl::Status WorldGone(const std::string& id) {
  return WithReason(
      absl::NotFoundError(
          absl::StrCat("world_id ", Quoted(id),
                       " was destroyed, has expired or is not on this server")),
      "WORLD_GONE");
}

}  // namespace

World::World(std::shared_ptr<const LoadedMap> map,
             std::shared_ptr<const render::Stage> stage, WorldState state)
    : map_(std::move(map)),
      stage_(std::move(stage)),
      state_(std::move(state)) {}

World::~World() = default;

std::shared_ptr<const Snapshot> World::snapshot() const {
  const std::lock_guard lock(mutex_);
  return state_.snapshot;
}

std::string World::camera_history() const {
  const std::lock_guard lock(mutex_);
  return camera_history_;
}

void World::set_camera_history(std::string bytes) {
  const std::lock_guard lock(mutex_);
  camera_history_ = std::move(bytes);
}

absl::StatusOr<Advanced> World::Update(const Tick& tick) {
  const map::Map& map = *map_->map;
  std::unique_lock lock(mutex_);
  absl::StatusOr<Advanced> advanced =
      Advance(state_, tick, map.signals().size());
  if (absl::IsFailedPrecondition(advanced.status())) {
    return WithReason(advanced.status(), "TICK_OUT_OF_ORDER");
  }
  ASSIGN_OR_RETURN(Advanced next, std::move(advanced));
  const bool resent = next.state.snapshot == state_.snapshot;
  if (!resent && std::ranges::any_of(tick.actors, &Actor::on_ground)) {
    auto grounded = std::make_shared<Snapshot>(*next.state.snapshot);
    StandOnGround(map, tick, *state_.snapshot, *grounded);
    next.state.snapshot = std::move(grounded);
  }
  state_ = next.state;
  if (tick.reset) camera_history_.clear();
  lock.unlock();
  WarnOfBuriedActors(map, map_->ceiling, tick, *next.state.snapshot,
                     next.notes);
  return next;
}

absl::Status World::Edit(absl::FunctionRef<std::unique_ptr<WorldEdits>()> make,
                         absl::FunctionRef<absl::Status(WorldEdits&)> use) {
  const std::lock_guard edits_lock(edits_mutex_);
  if (edits_ == nullptr) edits_ = make();
  RETURN_IF_ERROR(use(*edits_));
  const std::lock_guard lock(mutex_);
  if (state_.snapshot->overrides != edits_->cache().table()) {
    auto edited = std::make_shared<Snapshot>(*state_.snapshot);
    edited->overrides = edits_->cache().table();
    state_.snapshot = std::move(edited);
  }
  return absl::OkStatus();
}

absl::Status WorldStore::CheckRoom() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(worlds_) < limits_.worlds.value
             ? absl::OkStatus()
             : Full("worlds", limits_.worlds);
}

absl::StatusOr<std::string> WorldStore::Add(std::shared_ptr<World> world) {
  std::array<char, 16> bits;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bits.data()), bits.size()) !=
      1) {
    return absl::InternalError("the system gave no random bytes for an id");
  }
  std::string id = absl::BytesToHexString({bits.data(), bits.size()});
  const std::lock_guard lock(mutex_);
  if (std::ssize(worlds_) >= limits_.worlds.value)
    return Full("worlds", limits_.worlds);
  worlds_[id].world = std::move(world);
  return id;
}

absl::StatusOr<std::shared_ptr<World>> WorldStore::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = worlds_.find(id);
  if (found == worlds_.end()) return WorldGone(id);
  found->second.last_use = Clock::now();
  return found->second.world;
}

absl::Status WorldStore::Remove(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto removed = worlds_.extract(id);
  lock.unlock();  // Freeing a world may take a while.
  return removed ? absl::OkStatus() : WorldGone(id);
}

absl::StatusOr<Lease> WorldStore::Keep(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = worlds_.find(id);
  if (found == worlds_.end()) return WorldGone(id);
  ++found->second.keepers;
  return Lease([this, id] {
    const std::lock_guard lock(mutex_);
    if (const auto kept = worlds_.find(id); kept != worlds_.end()) {
      --kept->second.keepers;
      kept->second.last_use = Clock::now();
    }
  });
}

void WorldStore::ExpireIdle() {
  const std::chrono::seconds lifetime(limits_.world_idle_s.value);
  if (lifetime.count() == 0) return;
  std::vector<std::shared_ptr<World>> expired;
  {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (auto at = worlds_.begin(); at != worlds_.end();) {
      Entry& entry = at->second;
      if (entry.keepers > 0 || entry.world.use_count() > 1)
        entry.last_use = now;
      if (now - entry.last_use <= lifetime) {
        ++at;
        continue;
      }
      expired.push_back(std::move(entry.world));
      at = worlds_.erase(at);
    }
    expired_ += std::ssize(expired);
  }
  if (expired.empty()) return;
  Log(LogLevel::kInfo, "idle worlds expired", {{"count", std::ssize(expired)}});
}

absl::StatusOr<Lease> WorldStore::AdmitStream() {
  const std::lock_guard lock(mutex_);
  if (streams_ >= limits_.streams.value)
    return Full("streams", limits_.streams);
  ++streams_;
  return Lease([this] {
    const std::lock_guard lock(mutex_);
    --streams_;
  });
}

void WorldStore::AddStats(BackendStats& stats) const {
  const std::lock_guard lock(mutex_);
  stats.worlds = std::ssize(worlds_);
  stats.worlds_expired = expired_;
  stats.streams = streams_;
}

}  // namespace roadlens::server
