#ifndef ROADLENS_CORE_WORLD_H_
#define ROADLENS_CORE_WORLD_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/actor.h"
#include "core/snapshot.h"
#include "core/tick.h"

namespace roadlens {

// A world between two ticks; by default a fresh one, empty at a clear noon.
// Cheap to copy.
struct WorldState {
  std::shared_ptr<const Snapshot> snapshot = std::make_shared<Snapshot>();
  // A digest of the tick that made `snapshot`; unset before the first.
  std::optional<uint64_t> tick_digest;
};

struct Advanced {
  WorldState state;
  // One line for each fall-back taken. They depend on the tick alone.
  std::vector<std::string> notes;
};

// The world after `tick`, on a map with `signal_count` signals. Pure.
//
// The last tick, sent again unchanged, returns `state` and the same notes. Any
// other tick must raise the frame and not lower the time, unless it is the
// first or says `reset`; else FailedPrecondition. A bad value is
// InvalidArgument, naming the field and the value.
absl::StatusOr<Advanced> Advance(const WorldState& state, const Tick& tick,
                                 int signal_count);

// Null if the snapshot has no such actor.
const ActorState* FindActor(const Snapshot& snapshot, uint32_t id);

}  // namespace roadlens

#endif  // ROADLENS_CORE_WORLD_H_
