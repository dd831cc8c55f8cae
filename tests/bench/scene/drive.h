#ifndef ROADLENS_TESTS_BENCH_SCENE_DRIVE_H_
#define ROADLENS_TESTS_BENCH_SCENE_DRIVE_H_

// The benchmark's scene, which tests use too. Errors throw.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/snapshot.h"
#include "map/map.h"
#include "render/sensor/camera.h"
#include "render/sensor/camera_attributes.h"

namespace roadlens::bench {

// From the project's root.
inline constexpr char kDemoTown[] =
    "client/python/roadlens/data/demo_town.xodr";
inline constexpr char kSharedTowns[] = "../shared/data/maps/carla/";

// Nothing if the file cannot be opened.
std::optional<std::string> ReadFile(const std::filesystem::path& path);

// "Demo", or one of the shared towns, which is null where they are absent.
std::shared_ptr<const map::Map> LoadTown(const std::string& name);

struct DriveOptions {
  uint64_t seed = 1;
  int route = 0;  // The spawn point of the camera's car.
  int ticks = 200;
  double step_s = 0.1;
};

// Snapshots of 60 vehicles and 40 walkers, or as many as fit. Ticks during
// which the camera's car stands still are passed over.
std::vector<Snapshot> RecordDrive(const map::Map& map,
                                  const DriveOptions& options);

render::Camera MakeCamera(
    const std::vector<render::CameraAttribute>& attributes = {},
    render::Quality quality = render::Quality::kStandard);

// `camera` at roof height on the camera's car, turned `yaw_deg` from its nose.
render::Camera Mounted(render::Camera camera, const Snapshot& snapshot,
                       double yaw_deg = 0);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_SCENE_DRIVE_H_
