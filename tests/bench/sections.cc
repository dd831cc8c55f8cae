#include "tests/bench/sections.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "absl/strings/str_format.h"
#include "core/random.h"
#include "core/weather_presets.h"
#include "tests/bench/against_peers.h"
#include "tests/bench/allocations.h"
#include "tests/bench/asset_courses.h"
#include "tests/bench/goals.h"
#include "tests/bench/masks.h"
#include "tests/bench/run.h"
#include "tests/bench/tiled_map.h"

namespace roadlens::bench {
namespace {

using render::Quality;

constexpr std::pair<const char*, int> kOutputs[] = {
    {"RGB", kRgb}, {"visibility", kVisibility}};

// Prints what `other` costs against `usual`, which is a goal if `most` is set.
void Compare(const std::string& usual_name, const Entrant& usual,
             const std::string& other_name, const Entrant& other,
             double most = 0) {
  const std::vector<Times> times = TimeInTurns({usual, other});
  PrintRow(usual_name, times[0]);
  PrintRow(
      other_name, times[1],
      Cost(times[1], times[0]) +
          (most == 0 ? ""
                     : AtMost(other_name + ", to " + usual_name,
                              usual.course.name, times[1] / times[0], most)));
}

// Compares a job with the usual one, for each of kOutputs.
void CompareJobs(const Course& course, const char* usual, const char* other,
                 Job job, double most) {
  for (const auto& [name, outputs] : kOutputs) {
    job.outputs = outputs;
    Compare(usual, {course, {outputs}}, absl::StrFormat("%s, %s", other, name),
            {course, job}, most);
  }
}

void RunStart(const Course& course) {
  PrintHeading("From bytes to a picture, once");
  PrintRow("map", course.map_times);
  PrintRow("town", course.town_times);
  PrintRow("first RGB frame", course.first_frame_times);
  PrintRow("total",
           course.map_times + course.town_times + course.first_frame_times,
           "goal: about 300 for Town10HD on two cores");
}

void RunStages(const Course& course) {
  absl::PrintF("\n%-40s %10s %8s %8s %8s\n", "Stages, wall ms", "visibility",
               "boxes", "shading", "post");
  for (const auto& [name, job] :
       {std::pair<const char*, Job>{"labels, depth and boxes",
                                    {kVisibility | kBoxes}},
        {"fast", {kRgb, MakeCamera({}, Quality::kFast)}},
        {"standard", {}},
        {"high", {kRgb, MakeCamera({}, Quality::kHigh)}}}) {
    Run run(course, job);
    while (run.TakeTurn()) {
    }
    using Stages = render::StageTimes;
    const auto median_ms = [&](double Stages::*stage_s) {
      std::vector<double> times_ms;
      for (const Stages& stages : run.stages())
        times_ms.push_back(1e3 * stages.*stage_s);
      return Percentile(times_ms, 50);
    };
    absl::PrintF("  %-38s %10.2f %8.2f %8.2f %8.2f\n", name,
                 median_ms(&Stages::visibility_s),
                 median_ms(&Stages::ground_truth_s),
                 median_ms(&Stages::shading_s), median_ms(&Stages::post_s));
  }
}

void RunWeather(const Course& course) {
  PrintHeading("Weather, standard RGB");
  const std::vector<std::string> names = WeatherPresetNames();
  std::vector<Entrant> entrants;
  for (const std::string& name : names)
    entrants.push_back({course, {.weather = MakeWeather(name).value()}});
  const std::vector<Times> times = TimeInTurns(entrants);
  const Times& clear_noon =
      times.at(std::ranges::find(names, "ClearNoon") - names.begin());
  size_t worst = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    PrintRow(names[i], times[i], Cost(times[i], clear_noon));
    if (times[i] / times[worst] > 1) worst = i;
  }
  absl::PrintF("  the worst is %s%s\n", names[worst],
               AtMost("Worst weather, to clear noon", course.name,
                      times[worst] / clear_noon, 1.5));
}

void RunGroundTruth(const Course& course) {
  PrintHeading("Ground truth");
  Compare("depth", {course, {kDepth}}, "Semantic, depth, instance and boxes",
          {course, {kVisibility | kBoxes}}, 1.5);
}

void RunRig(const Course& course) {
  PrintHeading("Rigs");
  CompareJobs(course, "one camera", "Six cameras", {.cameras = 6}, 5);
}

void RunLenses(const Course& course) {
  PrintHeading("Lenses");
  CompareJobs(
      course, "a pinhole", "A 190-degree fisheye",
      {.camera = MakeCamera({{"camera_model", "equidistant"}, {"fov", "190"}})},
      2.5);
  CompareJobs(course, "a pinhole", "A distorted pinhole",
              {.camera = MakeCamera({{"k1", "-0.1"}, {"k2", "0.02"}})}, 0);
  CompareJobs(course, "a pinhole", "A panorama",
              {.camera = MakeCamera({{"equirectangular", "true"}})}, 0);
}

void RunSizes(const Course& whole) {
  const Course course = Thinned(whole, 10);
  PrintHeading("Image sizes");
  for (const auto& [width, height] : {std::pair{512, 256}, {3840, 2160}}) {
    const std::vector<Times> times = TimeInTurns(
        {{course, {kVisibility, CameraOfSize(width, height)}},
         {course, {kRgb, CameraOfSize(width, height, Quality::kFast)}},
         {course, {kRgb, CameraOfSize(width, height)}}});
    const char* const names[] = {"visibility", "fast", "standard"};
    for (size_t i = 0; i < times.size(); ++i)
      PrintRow(absl::StrFormat("%dx%d, %s", width, height, names[i]), times[i]);
  }
}

// The camera's car, and copies of the other actors strewn over the spawn
// points' neighbourhoods until there are `count`.
Course WithActors(Course course, size_t count) {
  const auto& spawn_points = course.map->spawn_points();
  for (Snapshot& tick : course.ticks) {
    std::vector<ActorState>& actors = tick.actors;
    const size_t given = actors.size();
    actors.resize(count);
    for (size_t i = given; i < count; ++i) {
      Random random(i);
      ActorState& actor = actors[i] = actors[i % given];
      actor.id = actors[i - 1].id + 1;
      const Vec3 to_m =
          spawn_points[random.Below(spawn_points.size())].location_m +
          Vec3(random.Uniform(-30, 30), random.Uniform(-30, 30), 0);
      actor.pose.position_m = {to_m.x, to_m.y, actor.pose.position_m.z};
      actor.previous_pose = actor.pose;
    }
  }
  return course;
}

void RunActors(const Course& course) {
  PrintHeading("Actors");
  const Course alone = WithActors(course, 1);
  const Course crowd = WithActors(course, 5000);
  for (const auto& [name, outputs] : kOutputs) {
    Compare("the camera's car alone", {alone, {outputs}},
            absl::StrFormat("5,000 actors, %s", name), {crowd, {outputs}});
  }
}

// How many times one thread's work the course's threads do when each renders
// by itself, which is the most that sharing a frame could gain.
double MachineSpeedup(const Course& course, const Job& job,
                      const Times& alone) {
  std::vector<double> speeds(course.threads);
  std::vector<std::jthread> threads;
  for (double& speed : speeds)
    threads.emplace_back([&] {
      speed = alone / TimeInTurns({{course, job}})[0];
    });
  threads.clear();
  return std::reduce(speeds.begin(), speeds.end());
}

void RunThreads(const Course& course) {
  PrintHeading("Threads");
  for (const auto& [name, outputs] : kOutputs) {
    std::vector<Entrant> entrants;
    for (int doubled = 1; doubled < 2 * course.threads; doubled *= 2)
      entrants.push_back(
          {course,
           {.outputs = outputs, .threads = std::min(doubled, course.threads)}});
    const std::vector<Times> times = TimeInTurns(entrants);
    for (size_t i = 0; i < times.size(); ++i) {
      const int threads = entrants[i].job.threads;
      PrintRow(
          absl::StrFormat("%s, on %d", name, threads), times[i],
          Speedup(times[i], times[0]) +
              (threads == 2 ? AtLeast(absl::StrFormat(
                                          "Two threads against one, %s", name),
                                      course.name, times[0] / times[i], 1.85)
                            : ""));
    }
    absl::PrintF("  %d threads that share nothing do %.2fx the work of one\n",
                 course.threads,
                 MachineSpeedup(course, entrants[0].job, times[0]));
  }
}

void RunSteadyState(const Course& whole) {
  const Course course = Thinned(whole, 4);
  // At 1080p, no list of draws is as large as an image.
  const Job job{kRgb | kVisibility | kBoxes, CameraOfSize(1920, 1080), 1,
                MakeWeather("HardRainSunset").value()};
  Run run(course, job);
  run.TakeTurn();
  const int count = CountAllocations(size_t{1920} * 1080 / 4, [&] {
    while (run.TakeTurn()) {
    }
  });
  absl::PrintF(
      "\nAfter %d frames of every output at 1080p, %d allocations of a quarter "
      "byte a pixel or more%s\n",
      kTicksPerTurn, count,
      AtMost("Allocations of image size, once warm", course.name, count, 0));
}

void RunScale(const Course& course) {
  constexpr double kGapM = 100;
  constexpr int kBuilds = 3;
  const map::Box& bounds_m = course.map->bounds_m();
  // Both are built again, so that neither pays for what a process makes once.
  Course small{.name = course.name,
               .xodr = course.xodr,
               .seed = course.seed,
               .ticks = course.ticks};
  Course large = small;
  large.xodr =
      TileMap(course.xodr, 5, 2, Vec2(bounds_m.max - bounds_m.min) + kGapM);
  for (int i = 0; i < kBuilds; ++i) {
    for (Course* each : {&small, &large}) {
      each->town = nullptr;
      each->map = nullptr;
      Build(*each);
    }
  }
  PrintHeading("Ten copies of the map");
  const Times one = small.map_times + small.town_times;
  const Times ten = large.map_times + large.town_times;
  PrintRow("one", one);
  PrintRow("Ten maps, build", ten,
           Cost(ten, one) +
               AtMost("Ten maps, build, to one", course.name, ten / one, 12));
  for (const auto& [name, outputs] : kOutputs)
    Compare("one", {small, {outputs}}, absl::StrFormat("Ten maps, %s", name),
            {large, {outputs}}, 1.2);
}

void RunVehicles(const Course& course) {
  const auto assets = OpenDenseCar();
  const Course procedural = WithConvoy(course);
  Course bound = procedural;
  bound.assets = assets.get();
  PrintHeading("Seven more vehicles in view, standard RGB");
  Compare("none", {course, {}}, "Seven procedural cars", {procedural, {}});
  Compare("none", {course, {}}, "Seven glTF cars of 35,000 triangles",
          {bound, {}}, 1.25);
}

constexpr Section kSections[] = {{"start", RunStart},
                                 {"visibility", RunVisibility},
                                 {"rgb", RunRgb},
                                 {"stages", RunStages},
                                 {"weather", RunWeather},
                                 {"truth", RunGroundTruth},
                                 {"rig", RunRig},
                                 {"lenses", RunLenses},
                                 {"1080p", RunFullHd},
                                 {"sizes", RunSizes},
                                 {"actors", RunActors},
                                 {"threads", RunThreads},
                                 {"steady", RunSteadyState},
                                 {"masks", RunMasks},
                                 {"scale", RunScale},
                                 {"vehicles", RunVehicles},
                                 {"package", RunPackage}};

}  // namespace

std::span<const Section> Sections() { return kSections; }

}  // namespace roadlens::bench
