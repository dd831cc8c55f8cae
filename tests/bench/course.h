#ifndef ROADLENS_TESTS_BENCH_COURSE_H_
#define ROADLENS_TESTS_BENCH_COURSE_H_

#include <memory>
#include <string>
#include <vector>

#include "core/snapshot.h"
#include "map/map.h"
#include "render/assets/registry.h"
#include "render/scene/scene.h"
#include "tests/bench/report.h"
#include "tests/bench/scene/drive.h"

namespace roadlens::bench {

// A map, its town and one drive through it.
struct Course {
  std::string name;
  std::string xodr;
  uint64_t seed = 0;
  int threads = 1;
  std::shared_ptr<const map::Map> map;
  std::shared_ptr<const render::Scene> town;
  const render::Registry* assets = nullptr;
  // The first warms each contestant up, and is not counted.
  std::vector<Snapshot> ticks;
  // Of the map, the town and the first RGB frame, as they were first made.
  Times map_times, town_times, first_frame_times;
};

// Makes the map and the town from `xodr` and `seed`, and times that.
void Build(Course& course);

// For slow rows that have no goal: the first tick and every `step`th after it.
Course Thinned(Course course, size_t step);

Course MakeCourse(std::string name, std::string xodr, const DriveOptions& drive,
                  int threads);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_COURSE_H_
