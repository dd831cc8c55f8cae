#include "tests/bench/asset_courses.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/cpp/traffic/traffic.h"
#include "core/world.h"
#include "render/town/town.h"
#include "tests/render/asset_writer/generated.h"
#include "tests/render/asset_writer/writer.h"

namespace roadlens::bench {
namespace {

constexpr char kDenseCar[] = "vehicle.bench.dense";

}  // namespace

Course WithConvoy(Course course) {
  // Fanned out, so that each shows.
  constexpr Vec2 kPlacesM[] = {{9, -4},    {9, 4},    {15, -3}, {15, 3},
                               {21, -1.9}, {21, 1.9}, {27, 0}};
  for (Snapshot& tick : course.ticks) {
    const ActorState ego = *FindActor(tick, traffic::kEgoId);
    for (const Vec2& place_m : kPlacesM) {
      const Pose ahead{.position_m = Vec3(place_m, 0)};
      tick.actors.push_back({.id = tick.actors.back().id + 1,
                             .actor_class = ActorClass::kSedan,
                             .tag = Tag::kCar,
                             .pose = ego.pose * ahead,
                             .previous_pose = ego.previous_pose * ahead,
                             .box_center_m = {0, 0, 0.75F},
                             .box_extent_m = {2.3F, 0.98F, 0.75F},
                             .blueprint = kDenseCar});
    }
  }
  return course;
}

std::unique_ptr<const render::Registry> OpenDenseCar() {
  render::TestCache cache;
  cache.Bind(kDenseCar, "model", render::DenseCar());
  return cache.Open().value();
}

Course InPackage(Course course) {
  constexpr double kMarginM = 60;
  const map::Box& roads_m = course.map->bounds_m();
  render::TestCache cache;
  cache.Bind("town.Bench", "town",
             render::PackageOf(*course.town,
                               {roads_m.min - kMarginM, roads_m.max + kMarginM},
                               3'000'000));
  Times times;
  times.Measure([&] {
    // A package's town keeps all that it needs of the registry.
    course.town = render::BuildTown(*course.map, {.package = "Bench"},
                                    cache.Open().value().get())
                      .value();
  });
  int64_t near = 0, cutout = 0;
  for (const render::Instance& instance : course.town->instances()) {
    if (instance.near_m == 0) continue;
    for (const auto& meshlet : instance.model->levels[0].mesh.meshlets) {
      near += meshlet.triangle_count;
      cutout += meshlet.material->cutout ? meshlet.triangle_count : 0;
    }
  }
  PrintHeading("A town package");
  PrintRow("reading it", times,
           absl::StrFormat("%d near triangles, %d cut out", near, cutout));
  return course;
}

}  // namespace roadlens::bench
