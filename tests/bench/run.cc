#include "tests/bench/run.h"

#include <list>
#include <string>

#include "core/jobs.h"
#include "core/parallel.h"

namespace roadlens::bench {
namespace {

Snapshot InWeather(Snapshot snapshot, const Weather& weather) {
  snapshot.weather = weather;
  for (ActorState& actor : snapshot.actors) {
    if (IsNight(weather))
      actor.light_state = actor.light_state.value_or(0) | kPosition | kLowBeam;
  }
  return snapshot;
}

}  // namespace

Canvas::Canvas(const Job& job) : job_(job), images_(job.cameras) {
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

render::StageTimes Canvas::Render(const render::Stage& stage,
                                  const Snapshot& snapshot) {
  const render::Frame frame(stage, snapshot);
  render::StageTimes first;
  ParallelJobs(job_.cameras, [&](int i) {
    Images& images = images_[i];
    const render::ShotInfo info =
        frame.Render(Mounted(job_.camera, snapshot, 360.0 * i / job_.cameras),
                     {.rgb = images.rgb,
                      .tags = images.labels.tags,
                      .depth_m = images.labels.depth_m,
                      .instances = images.instances,
                      .boxes = (job_.outputs & kBoxes) != 0});
    if (i == 0) first = info.stage_times;
  });
  return first;
}

Run::Run(const Course& course, const Job& job)
    : course_(course),
      weather_(job.weather),
      threads_(job.threads),
      stage_(course.town, course.assets),
      canvas_(job) {
  canvas_.Render(stage_, InWeather(course.ticks[0], weather_));
}

bool Run::TakeTurn() {
  const auto take_turn = [&] {
    for (size_t i = 0; i < kTicksPerTurn && next_ < course_.ticks.size(); ++i) {
      const Snapshot snapshot = InWeather(course_.ticks[next_++], weather_);
      render::StageTimes& stages = stages_.emplace_back();
      times_.Measure([&] { stages = canvas_.Render(stage_, snapshot); });
    }
  };
  threads_ == 0 ? take_turn() : WithThreads(threads_, take_turn);
  return next_ < course_.ticks.size();
}

std::vector<Times> TimeInTurns(const std::vector<Entrant>& entrants) {
  std::list<Run> runs;
  for (const auto& [course, job] : entrants) runs.emplace_back(course, job);
  for (bool goes_on = true; goes_on;) {
    for (Run& run : runs) goes_on = run.TakeTurn();
  }
  std::vector<Times> times;
  for (const Run& run : runs) times.push_back(run.times());
  return times;
}

render::Camera CameraOfSize(int width, int height, render::Quality quality) {
  const std::string x = std::to_string(width);
  const std::string y = std::to_string(height);
  return MakeCamera({{"image_size_x", x}, {"image_size_y", y}}, quality);
}

}  // namespace roadlens::bench
