#ifndef ROADLENS_TESTS_BENCH_RUN_H_
#define ROADLENS_TESTS_BENCH_RUN_H_

// Times our renderer along a course.

#include <vector>

#include "render/sensor/capture.h"
#include "tests/bench/course.h"
#include "tests/bench/peers/soup.h"

namespace roadlens::bench {

enum Output { kRgb = 1, kDepth = 2, kTags = 4, kInstances = 8, kBoxes = 16 };
inline constexpr int kVisibility = kDepth | kTags | kInstances;

// What our renderer is asked for at each tick.
struct Job {
  int outputs = kRgb;
  render::Camera camera = MakeCamera();
  int cameras = 1;  // Evenly around the car.
  Weather weather;
  int threads = 0;  // 0 is the course's.
};

// The memory for one job's images.
class Canvas {
 public:
  explicit Canvas(const Job& job);

  // As the server renders a rig. Returns the first camera's times.
  render::StageTimes Render(const render::Stage& stage,
                            const Snapshot& snapshot);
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

// One job along one course. Each run has a stage of its own, so that no tick
// meets caches that it filled.
class Run {
 public:
  Run(const Course& course, const Job& job);

  // Times up to kTicksPerTurn more ticks, and returns whether any are left.
  bool TakeTurn();
  const Times& times() const { return times_; }
  const std::vector<render::StageTimes>& stages() const { return stages_; }

 private:
  const Course& course_;
  Weather weather_;
  int threads_;
  render::Stage stage_;
  Canvas canvas_;
  size_t next_ = 1;
  Times times_;
  std::vector<render::StageTimes> stages_;
};

// A machine's speed drifts by more than some goals allow, so what is compared
// takes turns, each long enough to keep its memory in cache.
inline constexpr size_t kTicksPerTurn = 10;

struct Entrant {
  const Course& course;
  Job job;
};
std::vector<Times> TimeInTurns(const std::vector<Entrant>& entrants);

render::Camera CameraOfSize(
    int width, int height,
    render::Quality quality = render::Quality::kStandard);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_RUN_H_
