#include "server/grounding.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/world.h"

namespace roadlens::server {
namespace {

// More than a kerb, or the sag of a suspension.
constexpr double kBuriedDepthM = 0.25;

// From the actor's origin down to the bottom of its box.
double OriginHeightM(const ActorState& actor) {
  return actor.box_extent_m.z - actor.box_center_m.z;
}

Vec3 FootM(const ActorState& actor) {
  return actor.pose.position_m - Vec3(0, 0, OriginHeightM(actor));
}

}  // namespace

void StandOnGround(const map::Map& map, const Tick& tick,
                   const Snapshot& before, Snapshot& after) {
  for (const Actor& given : tick.actors) {
    if (!given.on_ground) continue;
    ActorState& actor =
        *std::ranges::lower_bound(after.actors, given.id, {}, &ActorState::id);
    const ActorState* last =
        actor.is_new ? nullptr : FindActor(before, given.id);
    Transform foot = given.transform;
    foot.location_m.z = FootM(last ? *last : actor).z;
    Transform placed = map.PlaceOnGround(foot);
    placed.location_m.z += OriginHeightM(actor);
    if (actor.actor_class == ActorClass::kWalker) {
      placed.pitch_deg = placed.roll_deg = 0;
    }
    actor.pose = ToPose(placed);
    if (!last) actor.previous_pose = actor.pose;
  }
}

void WarnOfBuriedActors(const map::Map& map, const Tick& tick,
                        const Snapshot& after,
                        std::vector<std::string>& warnings) {
  for (const Actor& given : tick.actors) {
    if (given.on_ground) continue;
    const ActorState& actor = *FindActor(after, given.id);
    const Vec3 foot_m = FootM(actor);
    // On a flat map this spares nearly every search.
    if (foot_m.z + kBuriedDepthM >= map.bounds_m().max.z) continue;
    const std::optional<map::Ground> ground = map.GroundAt(foot_m);
    if (!ground || ground->distance_m > 0) continue;
    const double depth_m = ground->z_m - foot_m.z;
    if (depth_m <= kBuriedDepthM) continue;
    warnings.push_back(absl::StrFormat(
        "actor %d is buried %.2f m under the road; raise it, or set on_ground",
        actor.id, depth_m));
  }
}

}  // namespace roadlens::server
