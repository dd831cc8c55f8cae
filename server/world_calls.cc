#include "server/world_calls.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/cancel.h"
#include "core/checkpoint.h"
#include "core/status.h"
#include "core/weather_presets.h"
#include "server/asset_calls.h"
#include "server/call.h"
#include "server/errors.h"
#include "server/fingerprint.h"
#include "server/grounding.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

// The wire's enumerations are the core's, after UNSPECIFIED.
static_assert(static_cast<int>(ActorClass::kProp) == v1::ACTOR_CLASS_PROP - 1);
static_assert(static_cast<int>(SignalState::kGreen) ==
              v1::SIGNAL_STATE_GREEN - 1);

absl::Status ReadActor(const v1::Actor& given, Actor& actor) {
  actor.id = given.id();
  actor.blueprint = given.blueprint();
  if (given.actor_class() != v1::ACTOR_CLASS_UNSPECIFIED) {
    if (!v1::ActorClass_IsValid(given.actor_class())) {
      return BadField("actor_class", given.actor_class(), "an ActorClass");
    }
    actor.actor_class = static_cast<ActorClass>(given.actor_class() - 1);
  }
  if (given.has_tag()) {
    RETURN_IF_ERROR(CheckRange("tag", given.tag(), 0, kTagCount - 1));
    actor.tag = static_cast<Tag>(given.tag());
  }
  actor.transform = FromProto(given.transform());
  if (given.has_velocity()) actor.velocity_mps = FromProto(given.velocity());
  if (given.has_box_extent()) {
    actor.box_extent_m = FromProto(given.box_extent());
  }
  if (given.has_box_center()) {
    actor.box_center_m = FromProto(given.box_center());
  }
  actor.color = given.color();
  if (given.has_light_state()) actor.light_state = given.light_state();
  actor.teleported = given.teleported();
  actor.on_ground = given.on_ground();
  return absl::OkStatus();
}

// An `optional double` field, which has the name that the core gives it.
std::optional<double> NumberNamed(const google::protobuf::Message& message,
                                  const char* name) {
  const auto* field = message.GetDescriptor()->FindFieldByName(name);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (!reflection.HasField(message, field)) return std::nullopt;
  return reflection.GetDouble(message, field);
}

absl::StatusOr<Weather> ReadWeather(const v1::Weather& given) {
  std::vector<WeatherOverride> overrides;
  for (const WeatherField& field : WeatherFields()) {
    if (const std::optional<double> value = NumberNamed(given, field.name)) {
      overrides.push_back({field.name, *value});
    }
  }
  return MakeWeather(given.preset(), overrides);
}

absl::StatusOr<SignalChange> ReadSignal(const v1::SignalChange& given,
                                        const LoadedMap& map) {
  const auto found = map.signal_by_handle.find(given.id());
  if (found == map.signal_by_handle.end()) {
    return BadField("signals: id", Quoted(given.id()),
                    "the id of one of the map's signals");
  }
  if (given.state() == v1::SIGNAL_STATE_UNSPECIFIED ||
      !v1::SignalState_IsValid(given.state())) {
    return BadField(absl::StrCat("signal ", Quoted(given.id()), ": state"),
                    given.state(), "OFF, RED, YELLOW or GREEN");
  }
  return SignalChange{found->second,
                      static_cast<SignalState>(given.state() - 1)};
}

absl::StatusOr<Tick> ReadTick(const v1::Tick& given, const LoadedMap& map) {
  Tick tick{
      .frame = given.frame(), .time_s = given.time_s(), .reset = given.reset()};
  tick.actors.reserve(given.actors_size());
  for (const v1::Actor& actor : given.actors()) {
    const absl::Status status = ReadActor(actor, tick.actors.emplace_back());
    if (!status.ok()) {
      return WithContext(absl::StrCat("actor ", actor.id(), ": "), status);
    }
  }
  if (given.has_weather()) {
    ASSIGN_OR_RETURN(tick.weather, ReadWeather(given.weather()));
  }
  for (const v1::SignalChange& signal : given.signals()) {
    ASSIGN_OR_RETURN(tick.signals.emplace_back(), ReadSignal(signal, map));
  }
  return tick;
}

absl::StatusOr<render::TownSettings> ReadTown(const v1::TownSettings& given) {
  using Settings = render::TownSettings;
  constexpr std::pair<const char*, double Settings::*> kNumbers[] = {
      {"mesh_tolerance_m", &Settings::mesh_tolerance_m},
      {"building_density", &Settings::building_density},
      {"tree_density", &Settings::tree_density},
      {"prop_density", &Settings::prop_density},
      {"parked_vehicle_density", &Settings::parked_vehicle_density},
      {"tree_spacing_m", &Settings::tree_spacing_m},
      {"lamp_spacing_m", &Settings::lamp_spacing_m},
      {"hill_height_m", &Settings::hill_height_m},
      {"near_distance", &Settings::near_distance_m}};
  Settings settings = {.seed = given.seed(), .package = given.package()};
  if (given.has_texture_size()) settings.texture_size = given.texture_size();
  for (const auto& [name, member] : kNumbers) {
    settings.*member = NumberNamed(given, name).value_or(settings.*member);
    // BuildTown checks the ranges, but a NaN cannot be a key of the cache.
    if (std::isnan(settings.*member)) {
      return BadField(name, settings.*member, "a number");
    }
  }
  return settings;
}

absl::StatusOr<WorldState> Restore(const v1::Checkpoint& checkpoint,
                                   const LoadedMap& map,
                                   const render::Registry* assets) {
  if (checkpoint.map_id() != map.id) {
    return BadField("checkpoint.map_id", Quoted(checkpoint.map_id()),
                    absl::StrCat("the world's, ", Quoted(map.id)));
  }
  if (!checkpoint.ignore_fingerprint()) {
    RETURN_IF_ERROR(CheckFingerprint(checkpoint.fingerprint(), assets));
  }
  return LoadCheckpoint(checkpoint.world(), map.map->signals().size());
}

void WriteGrounded(const Tick& tick, const Snapshot& after,
                   v1::Acknowledgement& acknowledgement) {
  std::vector<const ActorState*> grounded;
  for (size_t i = 0; i < tick.actors.size(); ++i) {
    if (!tick.actors[i].on_ground) continue;
    grounded.push_back(&after.actors[IndexOf(after, tick.actors[i].id, i)]);
    acknowledgement.add_grounded()->set_id(tick.actors[i].id);
  }
  auto& out = *acknowledgement.mutable_grounded();
  ForEachActor(std::ssize(grounded), [&](int i) {
    ToProto(ToTransform(grounded[i]->pose), *out[i].mutable_transform());
  });
}

// A small tick is done before a helper wakes, and no tick waits for a render.
absl::Status OnPoolIfWorthIt(Workers& workers, const Tick& tick,
                             absl::FunctionRef<absl::Status()> apply) {
  constexpr int kCrowd = 500;
  if (std::ranges::count(tick.actors, true, &Actor::on_ground) < kCrowd) {
    return apply();
  }
  if (const auto place = workers.Admit();
      place.ok() && workers.admitted() == 1) {
    return workers.Run(apply);
  }
  return apply();
}

}  // namespace

absl::StatusOr<std::shared_ptr<World>> MakeWorld(
    Backend& backend, const std::string& map_id, const v1::TownSettings& town,
    const v1::Checkpoint* checkpoint, const v1::AssetEdits& edits) {
  ASSIGN_OR_RETURN(auto map, backend.maps.Find(map_id));
  ASSIGN_OR_RETURN(const render::TownSettings settings, ReadTown(town));
  if (town.require_package() && !town.package().empty())
    RETURN_IF_ERROR(backend.maps.CheckPackage(town.package()));
  WorldState state;
  if (checkpoint) {
    ASSIGN_OR_RETURN(state, Restore(*checkpoint, *map, backend.maps.assets()));
    RETURN_IF_ERROR(CheckSize("actors", state.snapshot->actors.size(),
                              backend.limits.actors));
  }
  ASSIGN_OR_RETURN(auto stage, backend.maps.Town(*map, settings));
  auto world = std::make_shared<World>(std::move(map), std::move(stage),
                                       std::move(state));
  RETURN_IF_ERROR(StartWithEdits(backend, edits, *world));
  if (checkpoint && !checkpoint->ignore_edits_digest() &&
      checkpoint->edits_digest() != EditsDigest(*world->snapshot())) {
    return WithReason(
        absl::FailedPreconditionError("the checkpoint's world had other asset "
                                      "edits; give as `edits` those "
                                      "that ListAssets returned for it"),
        "EDITS_MISMATCH");
  }
  return world;
}

absl::StatusOr<std::shared_ptr<const Snapshot>> ApplyTick(
    Workers& workers, World& world, const v1::Tick& tick,
    v1::Acknowledgement& acknowledgement) {
  ASSIGN_OR_RETURN(const Tick read, ReadTick(tick, world.map()));
  Advanced next;
  const auto apply = [&]() -> absl::Status {
    const Uninterrupted whole;
    ASSIGN_OR_RETURN(next, world.Update(read));
    WriteGrounded(read, *next.state.snapshot, acknowledgement);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(OnPoolIfWorthIt(workers, read, apply));
  acknowledgement.set_frame(tick.frame());
  acknowledgement.set_time_s(tick.time_s());
  for (const std::string& note : next.notes) {
    acknowledgement.add_warnings(ValidUtf8(note));
  }
  if (tick.return_checkpoint()) {
    v1::Checkpoint& checkpoint = *acknowledgement.mutable_checkpoint();
    checkpoint.set_map_id(world.map().id);
    checkpoint.set_world(SaveCheckpoint(next.state));
    checkpoint.set_edits_digest(EditsDigest(*next.state.snapshot));
    *checkpoint.mutable_fingerprint() = OwnFingerprint(world.stage().assets());
  }
  return next.state.snapshot;
}

absl::Status CreateWorld(Backend& backend,
                         const v1::CreateWorldRequest& request,
                         v1::CreateWorldResponse& response) {
  RETURN_IF_ERROR(backend.worlds.CheckRoom());
  ASSIGN_OR_RETURN(
      auto world,
      MakeWorld(backend, request.map_id(), request.town(),
                request.has_checkpoint() ? &request.checkpoint() : nullptr,
                request.edits()));
  // A client that has gone could never destroy it.
  RETURN_IF_ERROR(CallScope::Current().Check());
  v1::Checkpoint cameras;
  *cameras.mutable_cameras() = request.checkpoint().cameras();
  world->set_camera_history(cameras.SerializeAsString());
  ASSIGN_OR_RETURN(*response.mutable_world_id(),
                   backend.worlds.Add(std::move(world)));
  return absl::OkStatus();
}

absl::Status DestroyWorld(Backend& backend,
                          const v1::DestroyWorldRequest& request,
                          v1::DestroyWorldResponse& /*response*/) {
  RETURN_IF_ERROR(backend.worlds.Remove(request.world_id()));
  backend.maps.Trim();
  return absl::OkStatus();
}

absl::Status Update(Backend& backend, const v1::UpdateRequest& request,
                    v1::Acknowledgement& response) {
  ASSIGN_OR_RETURN(const auto world, backend.worlds.Find(request.world_id()));
  if (!request.has_tick()) return BadField("tick", "unset", "a Tick");
  return ApplyTick(backend.workers, *world, request.tick(), response).status();
}

}  // namespace roadlens::server
