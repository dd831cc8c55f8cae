#include "core/world.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/digest.h"
#include "core/gait.h"
#include "core/status.h"
#include "core/weather_presets.h"

namespace roadlens {
namespace {

// Each step of a Digest waits for the one before. These terms do not.
[[gnu::flatten]] uint64_t SumOfDigests(const auto&... values) {
  uint64_t sum = 0;
  int place = 0;
  ((sum += Digest().Add(++place, values).value()), ...);
  return sum;
}

uint64_t DigestOf(const Actor& actor) {
  const Transform& at = actor.transform;
  return SumOfDigests(actor.id, actor.blueprint, actor.actor_class, actor.tag,
                      at.location_m.x, at.location_m.y, at.location_m.z,
                      at.pitch_deg, at.yaw_deg, at.roll_deg, actor.velocity_mps,
                      actor.box_extent_m, actor.box_center_m, actor.color,
                      actor.light_state, actor.teleported, actor.on_ground);
}

// `digest` holds the tick's actors.
uint64_t DigestOf(const Tick& tick, Digest digest) {
  digest.Add(tick.frame, tick.time_s, tick.reset, tick.actors.size());
  digest.Add(tick.weather.has_value());
  if (tick.weather) {
    for (const WeatherField& field : WeatherFields()) {
      digest.Add(*tick.weather.*field.member);
    }
  }
  // A sum, as the changes may arrive in any order.
  uint64_t signals = 0;
  for (const SignalChange& change : tick.signals) {
    signals += Digest().Add(change.signal, change.state).value();
  }
  return digest.Add(signals).value();
}

absl::StatusOr<std::vector<const Actor*>> SortById(
    const std::vector<Actor>& actors) {
  if (actors.size() > kMaxActors) {
    return absl::InvalidArgumentError(
        absl::StrFormat("actors has %d entries; expected at most %d",
                        actors.size(), kMaxActors));
  }
  std::vector<const Actor*> sorted;
  sorted.reserve(actors.size());
  for (const Actor& actor : actors) sorted.push_back(&actor);
  if (!std::ranges::is_sorted(sorted, {}, &Actor::id)) {
    std::ranges::sort(sorted, {}, &Actor::id);
  }
  const auto twin = std::ranges::adjacent_find(sorted, {}, &Actor::id);
  if (twin != sorted.end()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "actors has the duplicate id %d; expected each id once", (*twin)->id));
  }
  return sorted;
}

absl::Status CheckOrder(const Snapshot& last, const Tick& tick) {
  constexpr const char* kAdvice = "or set reset to start again";
  if (tick.frame <= last.frame) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "frame is %d; expected one after %d, or that tick unchanged, %s",
        tick.frame, last.frame, kAdvice));
  }
  if (tick.time_s < last.time_s) {
    return absl::FailedPreconditionError(
        absl::StrFormat("time_s is %.15g; expected at least %.15g, %s",
                        tick.time_s, last.time_s, kAdvice));
  }
  return absl::OkStatus();
}

absl::Status ApplySignals(std::span<const SignalChange> changes,
                          int signal_count, Snapshot& snapshot) {
  if (changes.empty()) return absl::OkStatus();
  std::vector<SignalState> states;
  if (snapshot.signals) states = *snapshot.signals;
  states.resize(signal_count, SignalState::kOff);
  for (const SignalChange& change : changes) {
    RETURN_IF_ERROR(
        CheckRange("signal index", change.signal, 0, signal_count - 1));
    states[change.signal] = change.state;
  }
  snapshot.signals =
      std::make_shared<const std::vector<SignalState>>(std::move(states));
  return absl::OkStatus();
}

double WalkingSpeedMps(const Actor& actor, const ActorState& before,
                       double step_s) {
  if (actor.velocity_mps) return glm::length(Vec2(*actor.velocity_mps));
  if (actor.teleported || step_s == 0) return 0;
  const Vec2 moved_m(actor.transform.location_m - before.pose.position_m);
  const double speed_mps = glm::length(moved_m) / step_s;
  return speed_mps > kMaxWalkingSpeedMps ? 0 : speed_mps;
}

// Gives `now`, the state of `actor`, the history that follows from `before`.
void CarryHistory(const Actor& actor, const ActorState& before, double step_s,
                  ActorState& now) {
  if (now.actor_class == ActorClass::kWalker) {
    now.gait = AdvanceGait(before.gait, WalkingSpeedMps(actor, before, step_s),
                           step_s);
  }
  now.is_new = actor.teleported;
  now.previous_pose = actor.teleported ? now.pose : before.pose;
  now.previous_gait = actor.teleported ? now.gait : before.gait;
}

}  // namespace

absl::StatusOr<Advanced> Advance(const WorldState& state, const Tick& tick,
                                 int signal_count) {
  RETURN_IF_ERROR(CheckRange("time_s", tick.time_s, -kMaxTimeS, kMaxTimeS));
  if (tick.weather) RETURN_IF_ERROR(CheckWeather(*tick.weather));
  ASSIGN_OR_RETURN(const std::vector<const Actor*> actors,
                   SortById(tick.actors));

  const bool first = tick.reset || !state.tick_digest;
  const Snapshot fresh;
  const Snapshot& last = first ? fresh : *state.snapshot;
  Snapshot next{.frame = tick.frame,
                .time_s = tick.time_s,
                .step_s = first ? 0 : tick.time_s - last.time_s,
                .weather = tick.weather.value_or(last.weather),
                .signals = last.signals,
                .overrides = state.snapshot->overrides};
  RETURN_IF_ERROR(ApplySignals(tick.signals, signal_count, next));
  std::vector<std::string> notes;
  next.actors.reserve(actors.size());
  Digest of_actors;
  auto before = last.actors.begin();
  // One pass, since thousands of actors do not stay in the cache.
  for (const Actor* actor : actors) {
    ActorState& now = next.actors.emplace_back();
    RETURN_IF_ERROR(ResolveActor(*actor, now, notes));
    of_actors.Add(DigestOf(*actor));
    while (before != last.actors.end() && before->id < now.id) ++before;
    // An id that changes class has been given to another actor.
    if (before != last.actors.end() && before->id == now.id &&
        before->actor_class == now.actor_class) {
      CarryHistory(*actor, *before, std::max(next.step_s, 0.0), now);
    }
  }

  const uint64_t digest = DigestOf(tick, of_actors);
  if (digest == state.tick_digest) return Advanced{state, std::move(notes)};
  if (!first) RETURN_IF_ERROR(CheckOrder(last, tick));
  return Advanced{{std::make_shared<const Snapshot>(std::move(next)), digest},
                  std::move(notes)};
}

const ActorState* FindActor(const Snapshot& snapshot, uint32_t id) {
  const auto found =
      std::ranges::lower_bound(snapshot.actors, id, {}, &ActorState::id);
  return found != snapshot.actors.end() && found->id == id ? &*found : nullptr;
}

}  // namespace roadlens
