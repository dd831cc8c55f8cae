#include "server/world.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "server/errors.h"
#include "server/grounding.h"
#include "server/world_edits.h"

namespace roadlens::server {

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

}  // namespace roadlens::server
