#ifndef ROADLENS_TESTS_BENCH_SECTIONS_H_
#define ROADLENS_TESTS_BENCH_SECTIONS_H_

#include <memory>
#include <span>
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

Course MakeCourse(std::string xodr, const DriveOptions& drive, int threads);

struct Section {
  const char* name;
  void (*run)(const Course& course);
};

std::span<const Section> Sections();

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_SECTIONS_H_
