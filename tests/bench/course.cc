#include "tests/bench/course.h"

#include <utility>

#include "render/actors/actors.h"
#include "render/town/town.h"
#include "tests/bench/run.h"

namespace roadlens::bench {

void Build(Course& course) {
  course.map_times.Measure(
      [&] { course.map = map::Map::Load(course.xodr).value(); });
  course.town_times.Measure([&] {
    course.town = render::BuildTown(*course.map, {.seed = course.seed}).value();
  });
}

Course Thinned(Course course, size_t step) {
  std::vector<Snapshot> ticks = {course.ticks[0]};
  for (size_t i = 1; i < course.ticks.size(); i += step)
    ticks.push_back(course.ticks[i]);
  course.ticks = std::move(ticks);
  return course;
}

Course MakeCourse(std::string name, std::string xodr, const DriveOptions& drive,
                  int threads) {
  Course course{.name = std::move(name),
                .xodr = std::move(xodr),
                .seed = drive.seed,
                .threads = threads};
  Build(course);
  DriveOptions with_warm_up = drive;
  ++with_warm_up.ticks;
  course.ticks = RecordDrive(*course.map, with_warm_up);
  course.first_frame_times.Measure([&] {
    Canvas(Job()).Render(render::Stage(course.town), course.ticks[0]);
  });
  // A server builds its actors' models before it is ready.
  for (const Snapshot& tick : course.ticks) render::BuildActorScene(tick);
  return course;
}

}  // namespace roadlens::bench
