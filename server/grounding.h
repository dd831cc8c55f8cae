#ifndef ROADLENS_SERVER_GROUNDING_H_
#define ROADLENS_SERVER_GROUNDING_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/snapshot.h"
#include "core/tick.h"
#include "map/ceiling.h"
#include "map/map.h"

namespace roadlens::server {

// The index of an actor that `snapshot` has. Most ticks list theirs by id, as
// snapshots do, so that its place in the tick is a good `guess`.
size_t IndexOf(const Snapshot& snapshot, uint32_t id, size_t guess);

// Calls body(0) to body(count - 1): in Workers::Run on its threads, and else on
// this one.
void ForEachActor(int count, absl::FunctionRef<void(int)> body);

// Stands the box of each of the tick's `on_ground` actors on the drawn surface,
// on the level nearest to where it was `before`, or for a new or teleported
// actor, to where the tick puts it. Walkers stay upright. `after` is the
// snapshot that the tick made.
void StandOnGround(const map::Map& map, const Tick& tick,
                   const Snapshot& before, Snapshot& after);

// Appends a line for each of the tick's other actors that is well below the
// lane that it is on.
void WarnOfBuriedActors(const map::Map& map, const map::Ceiling& ceiling,
                        const Tick& tick, const Snapshot& after,
                        std::vector<std::string>& warnings);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_GROUNDING_H_
