#include "tests/bench/sections.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "core/jobs.h"
#include "core/parallel.h"
#include "core/weather_presets.h"
#include "render/raster/visibility.h"
#include "render/sensor/capture.h"
#include "render/town/town.h"
#include "tests/bench/asset_courses.h"
#include "tests/bench/masks.h"
#include "tests/bench/peers/embree_peer.h"
#include "tests/bench/peers/llvmpipe_peer.h"
#include "tests/bench/tiled_map.h"

namespace roadlens::bench {
namespace {

using render::Quality;

enum Output { kRgb = 1, kDepth = 2, kTags = 4, kInstances = 8, kBoxes = 16 };

// What our renderer is asked for at each tick.
struct Job {
  int outputs = kRgb;
  render::Camera camera = MakeCamera();
  int cameras = 1;  // Evenly around the car.
  Weather weather;
};

// The memory for one job's images.
class Canvas {
 public:
  explicit Canvas(const Job& job) : job_(job), images_(job.cameras) {
    const size_t pixels = job.camera.lens->width() * job.camera.lens->height();
    const auto size = [&](Output output) {
      return (job.outputs & output) != 0 ? pixels : 0;
    };
    for (Images& images : images_) {
      images.rgb.resize(3 * size(kRgb));
      images.labels.depth_m.resize(size(kDepth));
      images.labels.tags.resize(size(kTags));
      images.instances.resize(size(kInstances));
    }
  }

  // As the server renders a rig.
  void Render(const render::Stage& stage, const Snapshot& snapshot) {
    const render::Frame frame(stage, snapshot);
    ParallelJobs(job_.cameras, [&](int i) {
      Images& images = images_[i];
      frame.Render(Mounted(job_.camera, snapshot, 360.0 * i / job_.cameras),
                   {.rgb = images.rgb,
                    .tags = images.labels.tags,
                    .depth_m = images.labels.depth_m,
                    .instances = images.instances,
                    .boxes = (job_.outputs & kBoxes) != 0});
    });
  }
  const Labels& labels() const { return images_[0].labels; }

 private:
  struct Images {
    std::vector<uint8_t> rgb;
    Labels labels;
    std::vector<uint32_t> instances;
  };

  Job job_;
  std::vector<Images> images_;
};

Snapshot InWeather(Snapshot snapshot, const Weather& weather) {
  snapshot.weather = weather;
  for (ActorState& actor : snapshot.actors) {
    if (IsNight(weather))
      actor.light_state = actor.light_state.value_or(0) | kPosition | kLowBeam;
  }
  return snapshot;
}

// Each run has a stage of its own, so that no tick meets caches that it filled.
class Run {
 public:
  Run(const Course& course, const Job& job)
      : course_(course),
        weather_(job.weather),
        stage_(course.town, course.assets),
        canvas_(job) {
    canvas_.Render(stage_, InWeather(course.ticks[0], weather_));
  }

  // Times up to `count` more ticks, and returns whether any are left.
  bool Advance(size_t count) {
    for (; count > 0 && next_ < course_.ticks.size(); --count) {
      const Snapshot snapshot = InWeather(course_.ticks[next_++], weather_);
      times_.Measure([&] { canvas_.Render(stage_, snapshot); });
    }
    return next_ < course_.ticks.size();
  }
  const Times& times() const { return times_; }

 private:
  const Course& course_;
  Weather weather_;
  render::Stage stage_;
  Canvas canvas_;
  size_t next_ = 1;
  Times times_;
};

Times TimeOurs(const Course& course, const Job& job) {
  Run run(course, job);
  run.Advance(course.ticks.size());
  return run.times();
}

// A machine's speed drifts by more than some goals allow, so runs that are
// compared take turns, each long enough to keep its memory in cache.
std::pair<Times, Times> TimeInTurns(Run&& first, Run&& second) {
  constexpr size_t kTicksPerTurn = 10;
  for (bool goes_on = true; goes_on;) {
    first.Advance(kTicksPerTurn);
    goes_on = second.Advance(kTicksPerTurn);
  }
  return {first.times(), second.times()};
}

render::View ViewAt(const render::Camera& camera, const Snapshot& tick) {
  return FaceView(*camera.lens, camera.lens->faces()[0],
                  Mounted(camera, tick).pose);
}

double Mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) /
         static_cast<double>(values.size());
}

void CompareVisibility(const Course& course, const render::Camera& camera,
                       double embree_goal, double llvmpipe_goal) {
  const int width = camera.lens->width();
  const int height = camera.lens->height();
  const Times ours = TimeOurs(course, {kDepth, camera});

  const render::Stage stage(course.town);
  Canvas canvas({kDepth | kTags, camera});
  LlvmpipePeer llvmpipe(width, height, course.threads);
  Times embree_times, llvmpipe_times, warm_up;
  std::vector<double> triangles, embree_agreement, llvmpipe_agreement;
  for (const Snapshot& tick : course.ticks) {
    const bool counted = &tick != course.ticks.data();
    const Soup soup = MakeSoup(*course.town, tick, ViewAt(camera, tick));
    EmbreePeer embree(soup, EmbreePeer::Aim::kSpeed);
    (counted ? embree_times : warm_up).Measure([&] { embree.Draw(); });
    llvmpipe.Upload(soup);
    (counted ? llvmpipe_times : warm_up).Measure([&] {
      llvmpipe.DrawVisibility();
    });
    canvas.Render(stage, tick);
    triangles.push_back(static_cast<double>(soup.TriangleCount()));
    embree_agreement.push_back(Agreement(canvas.labels(), embree.Read()));
    llvmpipe_agreement.push_back(
        Agreement(canvas.labels(), llvmpipe.ReadLabels()));
  }
  PrintHeading(absl::StrFormat("Visibility, %dx%d", width, height));
  PrintRow("roadlens, depth", ours,
           absl::StrFormat("%.0f triangles in the frustum", Mean(triangles)));
  PrintRow(
      absl::StrFormat("Embree, %.3f%% the same", 100 * Mean(embree_agreement)),
      embree_times, "we are " + Speedup(ours, embree_times, embree_goal));
  PrintRow(absl::StrFormat("llvmpipe, %.3f%% the same",
                           100 * Mean(llvmpipe_agreement)),
           llvmpipe_times,
           "we are " + Speedup(ours, llvmpipe_times, llvmpipe_goal));
}

void CompareRgb(const Course& course, render::Camera camera, double fast_goal,
                double standard_goal) {
  LlvmpipePeer llvmpipe(camera.lens->width(), camera.lens->height(),
                        course.threads);
  Times shadows, color, warm_up;
  std::vector<double> triangles, casters;
  for (const Snapshot& tick : course.ticks) {
    const bool counted = &tick != course.ticks.data();
    const Soup seen =
        MakeSoup(*course.town, tick, ViewAt(camera, tick), SoupUse::kColor);
    const Soup lit = MakeSoup(*course.town, tick, SunView(seen.view));
    llvmpipe.Upload(seen);
    llvmpipe.Upload(lit);
    (counted ? shadows : warm_up).Measure([&] { llvmpipe.DrawShadows(); });
    (counted ? color : warm_up).Measure([&] { llvmpipe.DrawColor(); });
    triangles.push_back(static_cast<double>(seen.TriangleCount()));
    casters.push_back(static_cast<double>(lit.TriangleCount()));
  }
  const Times peer = shadows + color;
  PrintHeading(absl::StrFormat("RGB, %dx%d", camera.lens->width(),
                               camera.lens->height()));
  PrintRow("llvmpipe", peer,
           absl::StrFormat("%.0f triangles in the frustum", Mean(triangles)));
  PrintRow("  of which its shadow map", shadows,
           absl::StrFormat("%.0f triangles", Mean(casters)));
  for (const auto& [name, quality, goal] :
       {std::tuple{"fast", Quality::kFast, fast_goal},
        {"standard", Quality::kStandard, standard_goal},
        {"high", Quality::kHigh, 0}}) {
    camera.quality = quality;
    const Times ours = TimeOurs(course, {kRgb, camera});
    PrintRow(absl::StrFormat("roadlens, %s", name), ours,
             Speedup(ours, peer, goal));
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

void RunVisibility(const Course& course) {
  CompareVisibility(course, MakeCamera(), 2, 5);
}

void RunRgb(const Course& course) { CompareRgb(course, MakeCamera(), 3, 1); }

void RunFullHd(const Course& course) {
  const render::Camera camera =
      MakeCamera({{"image_size_x", "1920"}, {"image_size_y", "1080"}});
  CompareVisibility(course, camera, 0, 0);
  CompareRgb(course, camera, 0, 0);
}

void RunWeather(const Course& course) {
  PrintHeading("Weather, standard RGB");
  for (const std::string& name : WeatherPresetNames()) {
    const auto [clear_noon, times] = TimeInTurns(
        {course, {}}, {course, {.weather = MakeWeather(name).value()}});
    PrintRow(name, times, Cost(times, clear_noon, 1.5));
  }
}

void RunGroundTruth(const Course& course) {
  PrintHeading("Ground truth");
  const auto [depth, all] = TimeInTurns(
      {course, {kDepth}}, {course, {kDepth | kTags | kInstances | kBoxes}});
  PrintRow("depth", depth);
  PrintRow("semantic, depth, instance and boxes", all, Cost(all, depth, 1.5));
}

// Compares a job with the usual one, for RGB and for depth.
void CompareJobs(const Course& course, const char* usual, const char* other,
                 Job job, double goal) {
  for (const auto& [name, output] :
       {std::pair{"RGB", kRgb}, {"depth", kDepth}}) {
    job.outputs = output;
    const auto [base, times] = TimeInTurns({course, {output}}, {course, job});
    PrintRow(absl::StrFormat("%s, %s", name, usual), base);
    PrintRow(absl::StrFormat("%s, %s", name, other), times,
             Cost(times, base, goal));
  }
}

void RunRig(const Course& course) {
  PrintHeading("Rigs");
  CompareJobs(course, "one camera", "six cameras", {.cameras = 6}, 5);
}

void RunFisheye(const Course& course) {
  PrintHeading("Lenses");
  CompareJobs(
      course, "pinhole", "190-degree fisheye",
      {.camera = MakeCamera({{"camera_model", "equidistant"}, {"fov", "190"}})},
      2.5);
}

void RunThreads(const Course& course) {
  PrintHeading("Threads");
  for (const auto& [name, output] :
       {std::pair{"RGB", kRgb}, {"depth", kDepth}}) {
    const Job job{output};
    Times alone;
    for (int doubled = 1; doubled < 2 * course.threads; doubled *= 2) {
      const int threads = std::min(doubled, course.threads);
      Times times;
      WithThreads(threads, [&] { times = TimeOurs(course, job); });
      if (threads == 1) alone = times;
      PrintRow(absl::StrFormat("%s, on %d", name, threads), times,
               Speedup(times, alone));
    }
  }
}

void Build(Course& course) {
  course.map_times.Measure(
      [&] { course.map = map::Map::Load(course.xodr).value(); });
  course.town_times.Measure([&] {
    course.town = render::BuildTown(*course.map, {.seed = course.seed}).value();
  });
}

void RunScale(const Course& course) {
  constexpr double kGapM = 100;
  constexpr int kBuilds = 3;
  const map::Box& bounds_m = course.map->bounds_m();
  // Both are built again, so that neither pays for what a process makes once.
  Course small{.xodr = course.xodr, .seed = course.seed, .ticks = course.ticks};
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
  PrintRow("build, one", one);
  PrintRow("build, ten", ten, Cost(ten, one, 12));
  for (const auto& [name, output] :
       {std::pair{"RGB", kRgb}, {"depth", kDepth}}) {
    const auto [base, times] =
        TimeInTurns({small, {output}}, {large, {output}});
    PrintRow(absl::StrFormat("%s, one", name), base);
    PrintRow(absl::StrFormat("%s, ten", name), times, Cost(times, base, 1.2));
  }
}

void RunVehicles(const Course& course) {
  const auto assets = OpenDenseCar();
  Course convoy = WithConvoy(course);
  const Times base = TimeOurs(course, {});
  const Times procedural = TimeOurs(convoy, {});
  convoy.assets = assets.get();
  const Times bound = TimeOurs(convoy, {});
  PrintHeading("Seven more vehicles in view, standard RGB");
  PrintRow("without them", base);
  PrintRow("procedural", procedural, Cost(procedural, base));
  PrintRow("glTF, 35,000 triangles each", bound, Cost(bound, base, 1.25));
}

void RunPackage(const Course& course) {
  CompareVisibility(InPackage(course), MakeCamera(), 2, 0);
}

constexpr Section kSections[] = {
    {"start", RunStart},       {"visibility", RunVisibility},
    {"rgb", RunRgb},           {"weather", RunWeather},
    {"truth", RunGroundTruth}, {"rig", RunRig},
    {"fisheye", RunFisheye},   {"1080p", RunFullHd},
    {"masks", RunMasks},       {"threads", RunThreads},
    {"scale", RunScale},       {"vehicles", RunVehicles},
    {"package", RunPackage}};

}  // namespace

Course MakeCourse(std::string xodr, const DriveOptions& drive, int threads) {
  Course course{
      .xodr = std::move(xodr), .seed = drive.seed, .threads = threads};
  Build(course);
  DriveOptions with_warm_up = drive;
  ++with_warm_up.ticks;
  course.ticks = RecordDrive(*course.map, with_warm_up);
  course.first_frame_times.Measure([&] {
    Canvas(Job()).Render(render::Stage(course.town), course.ticks[0]);
  });
  return course;
}

std::span<const Section> Sections() { return kSections; }

}  // namespace roadlens::bench
