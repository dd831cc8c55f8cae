// Every call through the C++ client, gRPC included.

#include <span>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/random.h"
#include "tests/bench/report.h"
#include "tests/bench/wire/course.h"

namespace roadlens::bench::wire {
namespace {

template <typename Call>
void TimeCall(const std::string& name, int count, Call call) {
  Times times;
  for (int i = 0; i < count; ++i) times.Measure([&] { (void)call(i).value(); });
  PrintRow(name, times);
}

void BenchLanes(const Course& course, int points) {
  const client::Client& client = course.client();
  v1::CertifiedWaypointRequest certified;
  certified.set_map_id(course.map().map_id());
  const v1::Tick crowd = course.Crowd(points, 1, false).front();
  Random random(1);
  for (const v1::Actor& actor : crowd.actors()) {
    certified.add_points(actor.transform().x() + random.Uniform(-3, 3));
    certified.add_points(actor.transform().y() + random.Uniform(-3, 3));
    certified.add_points(actor.transform().z());
  }
  v1::WaypointRequest plain;
  plain.set_map_id(certified.map_id());
  *plain.mutable_points() = certified.points();
  v1::StepWaypointsRequest step;
  step.set_map_id(certified.map_id());
  step.set_step(v1::StepWaypointsRequest::STEP_NEXT);
  step.set_distance_m(2);
  *step.mutable_positions() = client.Waypoint(plain)->waypoints().positions();
  TimeCall(absl::StrCat("CertifiedWaypoint, ", points), 20,
           [&](int) { return client.CertifiedWaypoint(certified); });
  TimeCall(absl::StrCat("Waypoint, ", points), 20,
           [&](int) { return client.Waypoint(plain); });
  TimeCall(absl::StrCat("StepWaypoints, ", points), 20,
           [&](int) { return client.StepWaypoints(step); });
}

void BenchEdits(const client::Client& client, const std::string& world_id) {
  constexpr int kSide = 1024;
  v1::UpdateAssetsRequest edit;
  edit.set_world_id(world_id);
  v1::TextureEdit& texture = *edit.mutable_edits()->add_textures();
  texture.set_name("road/albedo");
  texture.set_width(kSide);
  texture.set_height(kSide);
  texture.set_channels(3);
  std::string& pixels = *texture.add_levels();
  TimeCall("UpdateAssets, a 1024x1024 texture", 10, [&](int i) {
    pixels.assign(size_t{3} * kSide * kSide, static_cast<char>(i));
    return client.UpdateAssets(edit);
  });
  v1::ListAssetsRequest list;
  list.set_world_id(world_id);
  TimeCall("ListAssets", 30, [&](int) { return client.ListAssets(list); });
}

}  // namespace

void BenchCalls(const Course& course) {
  PrintHeading(course.name() + ": calls through the C++ client");
  const client::Client& client = course.client();
  v1::LoadMapRequest load;
  load.set_opendrive(course.xodr());
  TimeCall("LoadMap, warm", 10, [&](int) { return client.LoadMap(load); });
  std::vector<std::string> worlds = {
      client.CreateWorld(course.Creation())->world_id()};
  TimeCall("CreateWorld, warm", 30, [&](int) {
    auto created = client.CreateWorld(course.Creation());
    worlds.push_back(created->world_id());
    return created;
  });
  TimeCall("DestroyWorld", 30, [&](int i) {
    return std::optional(client.DestroyWorld(worlds[i + 1]).ok());
  });

  v1::UpdateRequest update;
  update.set_world_id(worlds.front());
  for (const int actors : {0, 100, 5000}) {
    std::vector<v1::Tick> ticks = course.Crowd(actors, 60, false);
    client::TickStream stream = course.Stream({});
    TimeCall(absl::StrCat("StreamTicks, no camera, ", actors, " actors"), 60,
             [&](int i) { return stream.Step(ticks[i]); });
    TimeCall(absl::StrCat("Update, ", actors, " actors"), 60, [&](int i) {
      update.mutable_tick()->Swap(&ticks[i]);
      return client.Update(update);
    });
  }
  v1::RenderRequest render;
  render.set_world_id(worlds.front());
  *render.mutable_camera() = FrontCamera(kSizes[1], v1::OUTPUT_RGB).camera();
  const std::pair<const char*, decltype(&client::Client::RenderRgb)> kCalls[] =
      {{"RenderRGB, 800x600 fast", &client::Client::RenderRgb},
       {"RenderSemantic, 800x600", &client::Client::RenderSemantic},
       {"RenderDepth, 800x600", &client::Client::RenderDepth}};
  for (const auto& [name, method] : kCalls) {
    Times times;
    for (const v1::Tick& tick : std::span(course.traffic()).first(30)) {
      *update.mutable_tick() = tick;
      (void)client.Update(update).value();
      times.Measure(
          [&, call = method] { (void)(client.*call)(render).value(); });
    }
    PrintRow(name, times);
  }
  BenchEdits(client, worlds.front());
  client.DestroyWorld(worlds.front()).IgnoreError();
  for (const int points : {1, 10'000}) BenchLanes(course, points);
}

void BenchFrames(const Course& course) {
  struct Case {
    const char* name;
    v1::Output output;
    v1::Format format;
    v1::Compression compression = v1::COMPRESSION_NONE;
  };
  constexpr auto kPng = v1::COMPRESSION_PNG;
  constexpr Case kCases[] = {
      {"RGB fast", v1::OUTPUT_RGB, v1::FORMAT_RGB8},
      {"  BGRA", v1::OUTPUT_RGB, v1::FORMAT_BGRA8},
      {"  JPEG", v1::OUTPUT_RGB, v1::FORMAT_RGB8, v1::COMPRESSION_JPEG},
      {"  PNG", v1::OUTPUT_RGB, v1::FORMAT_RGB8, kPng},
      {"Semantic", v1::OUTPUT_SEMANTIC, v1::FORMAT_TAG8},
      {"  BGRA", v1::OUTPUT_SEMANTIC, v1::FORMAT_TAG_BGRA8},
      {"  CityScapes", v1::OUTPUT_SEMANTIC, v1::FORMAT_CITYSCAPES_RGB8},
      {"  PNG", v1::OUTPUT_SEMANTIC, v1::FORMAT_TAG8, kPng},
      {"Depth", v1::OUTPUT_DEPTH, v1::FORMAT_DEPTH_F32},
      {"  BGRA", v1::OUTPUT_DEPTH, v1::FORMAT_DEPTH_BGRA8},
      {"  logarithmic", v1::OUTPUT_DEPTH, v1::FORMAT_LOG_DEPTH8},
      {"  PNG", v1::OUTPUT_DEPTH, v1::FORMAT_DEPTH_BGRA8, kPng},
      {"Instance", v1::OUTPUT_INSTANCE, v1::FORMAT_INSTANCE_U32},
      {"  BGRA", v1::OUTPUT_INSTANCE, v1::FORMAT_INSTANCE_BGRA8}};
  for (const Size size : kSizes) {
    PrintHeading(absl::StrCat(course.name(), ": StreamTicks, ", size.Name()));
    for (const Case& each : kCases) {
      const v1::RigCamera camera =
          FrontCamera(size, each.output, each.format, each.compression);
      client::TickStream stream = course.Stream({&camera, 1});
      TimeCall(each.name, size.ticks,
               [&](int i) { return stream.Step(course.traffic()[i]); });
    }
  }
}

void BenchClients(const Course& course) {
  PrintHeading(course.name() + ": 480 closed-loop steps, 512x256");
  for (const v1::Output output : {v1::OUTPUT_SEMANTIC, v1::OUTPUT_RGB}) {
    const v1::RigCamera camera = FrontCamera(kSizes[0], output);
    for (const int clients : {1, 8}) {
      constexpr int kSteps = 480;
      const auto drive = [&] {
        client::TickStream stream = course.Stream({&camera, 1});
        for (int i = 0; i < kSteps / clients; ++i) {
          (void)stream.Step(course.traffic()[i % kSizes[0].ticks]).value();
        }
      };
      Times times;
      times.Measure([&] {
        std::vector<std::jthread> threads(clients);
        for (std::jthread& thread : threads) thread = std::jthread(drive);
      });
      PrintRow(absl::StrCat(output == v1::OUTPUT_RGB ? "RGB fast" : "Semantic",
                            ", streams: ", clients),
               times,
               absl::StrFormat("%.0f a second", kSteps * 1e3 / times.WallMs()));
    }
  }
}

}  // namespace roadlens::bench::wire
