#include "render/sensor/capture.h"

#include <chrono>
#include <optional>
#include <utility>

#include "render/actors/actors.h"
#include "render/assets/registry.h"
#include "render/post/post.h"
#include "render/raster/visibility.h"
#include "render/sensor/boxes.h"
#include "render/sensor/flow.h"
#include "render/sensor/labels.h"
#include "render/sensor/normals.h"
#include "render/sensor/sightings.h"
#include "render/shade/environment.h"
#include "render/shade/shade.h"

namespace roadlens::render {
namespace {

class Stopwatch {
 public:
  // The time since the last lap, or since it was made.
  double LapS() {
    const Clock::time_point before = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

// Returns the exposure used.
double Photograph(const Visibility& visibility, const Snapshot& snapshot,
                  const Camera& camera, ShadedImage& image,
                  std::span<uint8_t> rgb) {
  std::optional<MotionPlanes> motion;
  if (BlursMotion(camera.post, camera.quality))
    motion = MakeMotionPlanes(visibility, camera, snapshot);
  const Vec3 moved_m = camera.pose.position_m - camera.previous_pose.position_m;
  return Develop({.lens = *camera.lens,
                  .pose = camera.pose,
                  .range_m = image.range_m,
                  .motion = motion ? &*motion : nullptr,
                  .step_s = snapshot.step_s,
                  .time_s = snapshot.time_s,
                  .weather = snapshot.weather,
                  .velocity_m_per_s =
                      snapshot.step_s > 0 ? moved_m / snapshot.step_s : Vec3(0),
                  .quality = camera.quality,
                  .previous_ev100 = camera.previous_ev100,
                  .since_previous_s = camera.since_previous_s},
                 camera.post, image.luminance_nits, rgb);
}

Scene BuildActors(const Registry* assets, const Snapshot& snapshot) {
  return BuildActorScene(snapshot, [&](const ActorState& actor) {
    return assets ? assets->ModelFor(actor) : nullptr;
  });
}

}  // namespace

Stage::Stage(std::shared_ptr<const Scene> town, const Registry* assets,
             std::string package)
    : town_(std::move(town)),
      assets_(assets),
      package_(std::move(package)),
      shadows_(std::make_unique<ShadowCache>()) {}

Stage::~Stage() = default;

struct Frame::Shared {
  Shared(const Stage& stage, const Snapshot& snapshot)
      : stage(stage),
        town(stage.town().With(snapshot.overrides.get())),
        actors(BuildActors(stage.assets(), snapshot)
                   .With(snapshot.overrides.get())),
        environment(town, stage.shadows(), actors, snapshot,
                    stage.assets() ? stage.assets()->SkyFor(snapshot.weather)
                                   : nullptr) {}

  const Stage& stage;
  Scene town;
  Scene actors;
  Environment environment;
};

Frame::Frame(const Stage& stage, const Snapshot& snapshot)
    : shared_(std::make_unique<Shared>(stage, snapshot)) {}

Frame::~Frame() = default;

ShotInfo Frame::Render(const Camera& camera, const ShotBuffers& buffers) const {
  Stopwatch stopwatch;
  const Environment& environment = shared_->environment;
  Sightings tally;
  const bool tallies = buffers.boxes || !buffers.instances.empty();
  const LabelImages labels{buffers.tags,    buffers.instances,
                           buffers.depth_m, camera.depth_along_ray,
                           buffers.valid,   tallies ? &tally : nullptr};
  const bool traces_flow =
      !buffers.flow_px.empty() || !buffers.flow_valid.empty();
  const Visibility visibility(
      environment.scenes, *camera.lens, camera.pose,
      buffers.rgb.empty() ? Sampling::kCenters : SamplingFor(camera.quality),
      [&](const Visibility& seen, const Tile& tile, const SlotTable& slots) {
        WriteLabels(seen, tile, slots, labels);
      },
      /*keeps_planes=*/buffers.boxes || traces_flow || !buffers.rgb.empty() ||
          !buffers.normals.empty());
  if (visibility.is_overfull()) return {.is_overfull = true};
  ShotInfo info;
  info.stage_times.visibility_s = stopwatch.LapS();
  const std::vector<Sighting> sightings = tally.Finish();
  if (buffers.boxes)
    info.boxes = MeasureBoxes(visibility, environment, sightings);
  if (!buffers.instances.empty())
    info.scenery = ListScenery(visibility, environment, sightings);
  if (!buffers.normals.empty()) WriteNormals(visibility, buffers.normals);
  if (traces_flow) {
    WriteFlow(visibility, camera, environment.snapshot, buffers.flow_px,
              buffers.flow_valid);
  }
  info.stage_times.ground_truth_s = stopwatch.LapS();
  if (!buffers.rgb.empty()) {
    ShadedImage image = Shade(visibility, environment, camera.quality);
    info.stage_times.shading_s = stopwatch.LapS();
    info.exposure_ev100 = Photograph(visibility, environment.snapshot, camera,
                                     image, buffers.rgb);
    info.stage_times.post_s = stopwatch.LapS();
  }
  if (const Stage& stage = shared_->stage; stage.assets() != nullptr) {
    info.credits = stage.assets()->CreditsFor(
        stage.package(), environment.snapshot, !buffers.rgb.empty());
  }
  return info;
}

}  // namespace roadlens::render
