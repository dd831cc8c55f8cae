#include "core/world.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <functional>

#include "core/blueprint.h"
#include "core/checkpoint.h"
#include "core/random.h"
#include "core/weather_presets.h"

namespace roadlens {
namespace {

constexpr int kSignals = 4;

void ExpectError(const absl::Status& status, absl::StatusCode code,
                 const std::string& words) {
  EXPECT_EQ(status.code(), code) << words;
  EXPECT_NE(status.ToString().find(words), std::string::npos) << status;
}

Actor Car(uint32_t id, double x_m = 0) {
  return {.id = id, .blueprint = "vehicle.audi.a2", .transform = {{x_m, 0, 0}}};
}

Actor Walker(const Vec3& at_m, std::optional<Vec3> velocity_mps = {}) {
  return {.id = 9,
          .blueprint = "walker.pedestrian.0001",
          .transform = {at_m},
          .velocity_mps = velocity_mps};
}

// Sends ticks to one world.
struct Sim {
  const Snapshot& Send(const Tick& tick) {
    Advanced next = Advance(state, tick, kSignals).value();
    state = next.state;
    notes = next.notes;
    return *state.snapshot;
  }
  ActorState Step(double step_s, const Actor& actor) {
    const Snapshot& last = *state.snapshot;
    return Send({.frame = last.frame + 1,
                 .time_s = last.time_s + step_s,
                 .actors = {actor}})
        .actors[0];
  }

  WorldState state;
  std::vector<std::string> notes;
};

TEST(WorldTest, ActorsAreSortedAndAnAbsentOneIsDestroyed) {
  Sim sim;
  EXPECT_EQ(sim.Send({.actors = {Car(7), Car(2)}}).actors[0].id, 2U);
  EXPECT_EQ(FindActor(sim.Send({.frame = 1, .actors = {Car(7)}}), 2), nullptr);
  const Snapshot& back =
      sim.Send({.frame = 2, .actors = {Car(2, 5), Car(7, 5)}});
  EXPECT_EQ(FindActor(back, 2)->previous_pose.position_m.x, 5);
  EXPECT_EQ(FindActor(back, 7)->previous_pose.position_m.x, 0);
  EXPECT_TRUE(FindActor(back, 2)->is_new);
  EXPECT_FALSE(FindActor(back, 7)->is_new);
}

TEST(WorldTest, WeatherAndSignalsStayUntilChanged) {
  Sim sim;
  sim.Send({.time_s = 3,
            .weather = Weather{.wetness = 40},
            .signals = {{1, SignalState::kRed}, {2, SignalState::kRed}}});
  EXPECT_EQ(sim.state.snapshot->step_s, 0);
  const Snapshot& now = sim.Send(
      {.frame = 1, .time_s = 3.25, .signals = {{2, SignalState::kGreen}}});
  EXPECT_EQ(now.step_s, 0.25);
  EXPECT_EQ(now.weather.wetness, 40);
  EXPECT_EQ(*now.signals,
            (std::vector{SignalState::kOff, SignalState::kRed,
                         SignalState::kGreen, SignalState::kOff}));
}

TEST(WorldTest, ResendingTheLastTickAdvancesNothing) {
  Sim sim;
  sim.Send({.frame = 1, .actors = {Car(1)}});
  const Tick tick{.frame = 2,
                  .time_s = 1,
                  .actors = {Car(1, 3), {.id = 2, .blueprint = "vehicle.x"}}};
  sim.Send(tick);
  const Sim before = sim;
  sim.Send(tick);
  EXPECT_EQ(sim.state.snapshot, before.state.snapshot);
  EXPECT_EQ(sim.notes, before.notes);
  EXPECT_EQ(sim.notes.size(), 1U);
}

TEST(WorldTest, AnyOtherStepBackIsRefused) {
  Sim sim;
  sim.Send({.frame = 5, .time_s = 2, .actors = {Car(1)}});
  const std::pair<Tick, const char*> cases[] = {
      {{.frame = 5, .time_s = 2, .actors = {Car(1, 1e-9)}}, "frame is 5"},
      {{.frame = 4, .time_s = 3}, "frame is 4"},
      {{.frame = 6, .time_s = 1.5}, "time_s is 1.5"}};
  for (const auto& [tick, words] : cases) {
    ExpectError(Advance(sim.state, tick, kSignals).status(),
                absl::StatusCode::kFailedPrecondition, words);
  }
}

TEST(WorldTest, ResetEqualsAFreshWorld) {
  Sim used;
  used.Send({.frame = 8,
             .time_s = 9,
             .actors = {Car(1, 4)},
             .weather = Weather{.wetness = 1},
             .signals = {{0, SignalState::kRed}}});
  Sim fresh;
  for (Sim* sim : {&used, &fresh}) {
    sim->Send({.frame = 1, .time_s = 1, .reset = true, .actors = {Car(1)}});
  }
  EXPECT_EQ(SaveCheckpoint(used.state), SaveCheckpoint(fresh.state));
}

TEST(WorldTest, ATeleportedActorHasNoMotion) {
  Sim sim;
  sim.Step(0, Car(1));
  Actor car = Car(1, 50);
  car.teleported = true;
  const ActorState state = sim.Step(1, car);
  EXPECT_EQ(state.previous_pose.position_m.x, 50);
  EXPECT_TRUE(state.is_new);
}

TEST(WorldTest, BadValuesAreNamed) {
  const std::pair<std::function<void(Tick&)>, const char*> cases[] = {
      {[](Tick& t) { t.time_s = NAN; }, "time_s is nan"},
      {[](Tick& t) { t.actors[0].id = 0; }, "id is 0"},
      {[](Tick& t) { t.actors[0].id = 1U << 31; }, "id is 2147483648"},
      {[](Tick& t) { t.actors.push_back(Car(3)); }, "duplicate id 3"},
      {[](Tick& t) { t.actors.resize(100'001); }, "100001 entries"},
      {[](Tick& t) { t.actors[0].transform.yaw_deg = INFINITY; },
       "actor 3: transform.yaw is inf"},
      {[](Tick& t) { t.actors[0].velocity_mps = Vec3(0, NAN, 0); },
       "velocity.y is nan"},
      {[](Tick& t) { t.actors[0].box_extent_m = Vec3(1, 1, -2); },
       "box_extent.z is -2"},
      {[](Tick& t) { t.actors[0].color = "1,2,256"; }, "color is \"1,2,256\""},
      {[](Tick& t) { t.actors[0].color = "a\nb"; }, R"("a\nb")"},
      {[](Tick& t) { t.weather = Weather{.cloudiness = 101}; },
       "weather.cloudiness is 101"},
      {[](Tick& t) { t.signals = {{kSignals}}; }, "signal index is 4"}};
  for (const auto& [spoil, words] : cases) {
    Tick tick{.actors = {Car(3)}};
    spoil(tick);
    ExpectError(Advance({}, tick, kSignals).status(),
                absl::StatusCode::kInvalidArgument, words);
  }
}

TEST(BlueprintTest, EveryVehicleIsFoundByItsId) {
  EXPECT_EQ(VehicleBlueprints().size(), 41U);
  for (const Blueprint& row : VehicleBlueprints()) {
    EXPECT_STREQ(FindBlueprint(row.id).value().id, row.id);
  }
}

TEST(BlueprintTest, VehiclesStandOnTheirOriginAndWalkersAreCentredOnIt) {
  Sim sim;
  Actor car = Car(1);
  car.color = "255, 16,1";
  const ActorState state = sim.Step(0, car);
  EXPECT_EQ(state.box_extent_m, Vec3f(1.855, 0.895, 0.775));
  EXPECT_EQ(state.box_center_m, Vec3f(0, 0, 0.775));
  EXPECT_EQ(state.color_srgb, 0xFF1001U);
  EXPECT_EQ(state.tag, Tag::kCar);
  const ActorState child =
      sim.Step(0, {.id = 2, .blueprint = "walker.pedestrian.0010"});
  EXPECT_EQ(child.box_extent_m.z, 0.55F);
  EXPECT_EQ(child.box_center_m, Vec3f(0));
  EXPECT_TRUE(sim.notes.empty());
}

TEST(BlueprintTest, OnlyFallBacksAreNoted) {
  const std::tuple<Actor, Tag, float, size_t> cases[] = {
      {{.actor_class = ActorClass::kBus, .box_extent_m = Vec3(6, 1, 2)},
       Tag::kBus,
       1,
       0},
      {{.blueprint = "static.prop.bin", .box_extent_m = Vec3(2)},
       Tag::kStatic,
       2,
       0},
      {{.blueprint = "vehicle.firetruck.actors"}, Tag::kTruck, 1.25, 1},
      {{.blueprint = "vehicle.a", .box_extent_m = Vec3(6, 1, 2)},
       Tag::kBus,
       1,
       1},
      {{.blueprint = "vehicle.bh.crossbike", .box_extent_m = Vec3(1, 0, 1)},
       Tag::kBicycle,
       0.435,
       1},
      {{.blueprint = "walker.pedestrian.0099"}, Tag::kPedestrian, 0.1875, 1},
      {{.blueprint = "cow"}, Tag::kDynamic, 0.5, 1}};
  for (auto [actor, tag, half_width_m, notes] : cases) {
    SCOPED_TRACE(actor.blueprint);
    actor.id = 1;
    Sim sim;
    const ActorState state = sim.Step(0, actor);
    EXPECT_EQ(state.tag, tag);
    EXPECT_EQ(state.box_extent_m.y, half_width_m);
    EXPECT_EQ(sim.notes.size(), notes);
  }
}

TEST(GaitTest, FollowsTheHandCalculation) {
  Sim sim;
  const Vec3 velocity_mps(1.2, 1.6, -9);  // 2 m/s over the ground.
  EXPECT_EQ(sim.Step(1, Walker({}, velocity_mps)).gait, Gait());
  const Gait first = sim.Step(0.15, Walker({}, velocity_mps)).gait;
  EXPECT_NEAR(first.phase, 0.2, 1e-12);
  EXPECT_NEAR(first.amplitude_deg, 15.1709, 1e-4);  // 24 (1 - 1/e).
  EXPECT_EQ(sim.Step(0, Walker({1, 0, 0}, velocity_mps)).gait, first);
  // 4 m/s by displacement: 0.2 + 20 / 1.5 cycles, and the swing at its limit.
  const ActorState running = sim.Step(5, Walker({21, 0, 0}));
  EXPECT_NEAR(running.gait.phase, 0.53333, 1e-5);
  EXPECT_NEAR(running.gait.amplitude_deg, 30, 1e-9);
  EXPECT_EQ(running.previous_gait, first);
}

TEST(GaitTest, RestFallsAndTeleportsAddNoStride) {
  Actor flagged = Walker({0.5, 0, 0});
  flagged.teleported = true;
  for (const Actor& next :
       {Walker({}), Walker({0, 0, -1}), Walker({1.81, 0, 0}),
        Walker({1, 0, 0}, Vec3()), flagged}) {
    Sim sim;
    sim.Step(0, Walker({}));
    const Gait walking = sim.Step(5, Walker({}, Vec3(1, 0, 0))).gait;
    const Gait after = sim.Step(0.15, next).gait;
    EXPECT_EQ(after.phase, walking.phase);
    EXPECT_NEAR(after.amplitude_deg, 4.4146, 1e-4);  // 12 / e.
  }
}

TEST(WeatherTest, PresetsTakeOverrides) {
  EXPECT_EQ(WeatherPresetNames().size(), 22U);
  EXPECT_EQ(MakeWeather("ClearNoon").value(), Weather());
  const WeatherOverride low_sun[] = {{"sun_altitude_angle", 3}};
  const Weather weather = MakeWeather("HardRainNight", low_sun).value();
  EXPECT_EQ(weather.sun_altitude_deg, 3);
  EXPECT_EQ(weather.precipitation_deposits, 90);
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  ExpectError(MakeWeather("Snow").status(), kInvalid,
              "\"Snow\"; expected one of ClearNoon");
  ExpectError(MakeWeather("", {{{"hail", 1}}}).status(), kInvalid, "\"hail\"");
  ExpectError(MakeWeather("", {{{"wetness", NAN}}}).status(), kInvalid,
              "wetness is nan");
}

Tick RandomTick(Random& random, uint64_t frame) {
  Tick tick{.frame = frame, .time_s = 0.05 * frame};
  for (uint32_t id = 1; id <= 6; ++id) {
    if (random.Chance(0.2)) continue;
    Actor actor = id % 2 == 0 ? Car(id) : Walker({});
    actor.id = id;
    actor.transform = {{random.Uniform(), random.Uniform(), 0},
                       random.Uniform(-90, 90),
                       random.Uniform(0, 360),
                       7};
    actor.teleported = random.Chance(0.1);
    if (random.Chance(0.5)) actor.color = "#10a0FF";
    if (random.Chance(0.5)) actor.light_state = random.Below(512);
    tick.actors.push_back(actor);
  }
  if (random.Chance(0.3)) tick.weather = Weather{.wetness = random.Uniform()};
  if (random.Chance(0.3))
    tick.signals = {{random.Below(kSignals), SignalState::kRed}};
  return tick;
}

bool SameActor(const ActorState& a, const ActorState& b) {
  const auto fields = [](const ActorState& actor) {
    // Stops compiling if ActorState gains a field that checkpoints might miss.
    const auto& [id, kind, tag, pose, last_pose, center, extent, color, lights,
                 gait, last_gait, is_new, blueprint] = actor;
    return std::tuple(id, kind, tag, pose, last_pose, center, extent, color,
                      lights, gait, last_gait, is_new, blueprint);
  };
  return fields(a) == fields(b);
}

TEST(CheckpointTest, AWorldRestoredAtEveryTickMatchesTheOriginal) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Random random(seed);
    Sim original;
    Sim restored;
    for (uint64_t frame = 0; frame < 8; ++frame) {
      const Tick tick = RandomTick(random, frame);
      const Snapshot& want = original.Send(tick);
      restored.Send(tick);
      restored.state =
          LoadCheckpoint(SaveCheckpoint(restored.state), kSignals).value();
      const Snapshot& got = restored.Send(tick);  // A retry after failing over.
      RC_ASSERT(std::ranges::equal(got.actors, want.actors, SameActor));
      RC_ASSERT(got.weather == want.weather && got.step_s == want.step_s);
      const bool same_signals =
          want.signals ? *got.signals == *want.signals : !got.signals;
      RC_ASSERT(same_signals);
    }
  }));
}

TEST(CheckpointTest, DamageAndOtherMapsAreRefused) {
  Sim sim;
  sim.Send({.actors = {Car(1)}, .signals = {{0, SignalState::kRed}}});
  const std::string bytes = SaveCheckpoint(sim.state);
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] ^= 0x40;
    EXPECT_FALSE(LoadCheckpoint(flipped, kSignals).ok()) << i;
    EXPECT_FALSE(LoadCheckpoint(bytes.substr(0, i), kSignals).ok()) << i;
  }
  ExpectError(LoadCheckpoint(bytes, 9).status(),
              absl::StatusCode::kInvalidArgument, "4 signals");

  Snapshot impossible = *sim.state.snapshot;
  impossible.actors[0].pose.rotation[0].x = NAN;
  sim.state.snapshot = std::make_shared<Snapshot>(impossible);
  EXPECT_FALSE(LoadCheckpoint(SaveCheckpoint(sim.state), kSignals).ok());
}

}  // namespace
}  // namespace roadlens
