#ifndef ROADLENS_CORE_ACTOR_H_
#define ROADLENS_CORE_ACTOR_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/snapshot.h"
#include "core/tick.h"

namespace roadlens {

// Fills a new `state` with that of `actor` were it new: at rest, with every
// default filled in. Appends a line to `notes` for each fall-back.
// InvalidArgument names the actor, the field and the value.
absl::Status ResolveActor(const Actor& actor, ActorState& state,
                          std::vector<std::string>& notes);

// InvalidArgument, naming a member of `field`, unless the angles are finite and
// the coordinates within kMaxCoordinateM.
absl::Status CheckTransform(const Transform& transform,
                            absl::string_view field);

}  // namespace roadlens

#endif  // ROADLENS_CORE_ACTOR_H_
