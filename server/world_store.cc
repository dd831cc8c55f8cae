#include "server/world_store.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/grounding.h"
#include "server/limits.h"
#include "server/world_edits.h"

namespace roadlens::server {
namespace {

absl::Status WorldGone(const std::string& id) {
  return WithReason(
      absl::NotFoundError(absl::StrCat(
          "world_id ", Quoted(id), " was destroyed or is not on this server")),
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
  WarnOfBuriedActors(map, tick, *next.state.snapshot, next.notes);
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

absl::StatusOr<std::string> WorldStore::Add(std::shared_ptr<World> world) {
  std::array<char, 16> bits;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bits.data()), bits.size()) !=
      1) {
    return absl::InternalError("the system gave no random bytes for an id");
  }
  std::string id = absl::BytesToHexString({bits.data(), bits.size()});
  const std::lock_guard lock(mutex_);
  if (worlds_.size() >= kMaxWorlds) {
    return WithReason(absl::ResourceExhaustedError(absl::StrCat(
                          "the server holds its limit of ", kMaxWorlds,
                          " worlds; destroy one first")),
                      "OVERLOADED");
  }
  worlds_[id] = std::move(world);
  return id;
}

absl::StatusOr<std::shared_ptr<World>> WorldStore::Find(
    const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = worlds_.find(id);
  if (found == worlds_.end()) return WorldGone(id);
  return found->second;
}

absl::Status WorldStore::Remove(const std::string& id) {
  const std::lock_guard lock(mutex_);
  return worlds_.erase(id) ? absl::OkStatus() : WorldGone(id);
}

}  // namespace roadlens::server
