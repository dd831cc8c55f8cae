#include "server/grounding.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/parallel.h"
#include "core/task.h"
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

size_t IndexOf(const Snapshot& snapshot, uint32_t id, size_t guess) {
  const std::vector<ActorState>& actors = snapshot.actors;
  if (guess < actors.size() && actors[guess].id == id) return guess;
  return FindActor(snapshot, id) - actors.data();
}

void ForEachActor(int count, absl::FunctionRef<void(int)> body) {
  const auto run = [&](int begin, int end) {
    for (int i = begin; i < end; ++i) body(i);
  };
  if (Task::CurrentRole().task == nullptr) return run(0, count);
  constexpr int kActorsPerRun = 64;
  ParallelRuns(count, kActorsPerRun, run);
}

void StandOnGround(const map::Map& map, const Tick& tick,
                   const Snapshot& before, Snapshot& after) {
  ForEachActor(std::ssize(tick.actors), [&](int i) {
    const Actor& given = tick.actors[i];
    if (!given.on_ground) return;
    ActorState& actor = after.actors[IndexOf(after, given.id, i)];
    const ActorState* last =
        actor.is_new ? nullptr : &before.actors[IndexOf(before, given.id, i)];
    Transform foot = given.transform;
    foot.location_m.z = FootM(last ? *last : actor).z;
    Transform placed = map.PlaceOnGround(foot);
    placed.location_m.z += OriginHeightM(actor);
    if (actor.actor_class == ActorClass::kWalker) {
      placed.pitch_deg = placed.roll_deg = 0;
    }
    actor.pose = ToPose(placed);
    if (!last) actor.previous_pose = actor.pose;
  });
}

void WarnOfBuriedActors(const map::Map& map, const map::Ceiling& ceiling,
                        const Tick& tick, const Snapshot& after,
                        std::vector<std::string>& warnings) {
  for (size_t i = 0; i < tick.actors.size(); ++i) {
    if (tick.actors[i].on_ground) continue;
    const ActorState& actor =
        after.actors[IndexOf(after, tick.actors[i].id, i)];
    const Vec3 foot_m = FootM(actor);
    // These spare nearly every search, and on a flat map the first does alone.
    const double clear_m = foot_m.z + kBuriedDepthM;
    if (clear_m >= map.bounds_m().max.z ||
        clear_m >= ceiling.HeightM(map, foot_m)) {
      continue;
    }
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
