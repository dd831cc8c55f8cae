// The server's Update handler, without gRPC.

#include <string>

#include "server/map_calls.h"
#include "server/world_calls.h"
#include "tests/bench/wire/course.h"

namespace roadlens::bench::wire {

void BenchUpdateHandler(const Course& course, int threads) {
  PrintHeading(course.name() + ": Update with 5,000 actors");
  server::Backend backend(threads, {});
  v1::LoadMapRequest load;
  load.set_opendrive(course.xodr());
  v1::LoadMapResponse map;
  Require(server::LoadMap(backend, load, map));
  v1::CreateWorldResponse world;
  Require(server::CreateWorld(backend, course.Creation(), world));
  for (const bool on_ground : {false, true}) {
    Times parsing, handling;
    for (const v1::Tick& tick : course.Crowd(5000, 60, on_ground)) {
      v1::UpdateRequest sent, request;
      sent.set_world_id(world.world_id());
      *sent.mutable_tick() = tick;
      const std::string bytes = sent.SerializeAsString();
      parsing.Measure([&] { request.ParseFromString(bytes); });
      v1::Acknowledgement response;
      handling.Measure(
          [&] { Require(server::Update(backend, request, response)); });
    }
    PrintRow("Parsing the message", parsing);
    // Finding the road under each actor is a lane query on top of the update.
    PrintRow(
        on_ground ? "The handler, with every actor on_ground" : "The handler",
        handling,
        on_ground ? Cost(handling, parsing)
                  : CostGoal("Update with 5,000 actors, to parsing it",
                             course.name(), handling, parsing, 3));
  }
}

}  // namespace roadlens::bench::wire
