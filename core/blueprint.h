#ifndef ROADLENS_CORE_BLUEPRINT_H_
#define ROADLENS_CORE_BLUEPRINT_H_

#include <optional>
#include <span>

#include "absl/strings/string_view.h"
#include "core/snapshot.h"

namespace roadlens {

// What a CARLA blueprint id stands for.
struct Blueprint {
  const char* id;
  ActorClass actor_class;
  Vec3 extent_m;  // Half sizes.
};

// The vehicles of CARLA 0.9.16.
std::span<const Blueprint> VehicleBlueprints();

// Looks up a vehicle or a walker of CARLA 0.9.16. A walker's `id` is its
// family's.
std::optional<Blueprint> FindBlueprint(absl::string_view id);

// The likeliest class of an id that FindBlueprint lacks, from its words and, if
// known, its half sizes.
ActorClass GuessClass(absl::string_view id,
                      const std::optional<Vec3>& extent_m);

// The half sizes of a typical member.
Vec3 TypicalExtentM(ActorClass actor_class);
Tag ClassTag(ActorClass actor_class);
// In lower case, such as "suv".
const char* ClassName(ActorClass actor_class);

}  // namespace roadlens

#endif  // ROADLENS_CORE_BLUEPRINT_H_
