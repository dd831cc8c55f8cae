#include "render/sensor/capture.h"

#include <utility>

#include "render/actors/actors.h"
#include "render/post/post.h"
#include "render/raster/visibility.h"
#include "render/sensor/labels.h"
#include "render/shade/environment.h"
#include "render/shade/shade.h"

namespace roadlens::render {

Stage::Stage(std::shared_ptr<const Scene> town)
    : town_(std::move(town)), shadows_(std::make_unique<ShadowCache>()) {}

Stage::~Stage() = default;

struct Frame::Shared {
  Shared(const Stage& stage, const Snapshot& snapshot)
      : actors(BuildActorScene(snapshot)),
        environment(stage.town(), stage.shadows(), actors, snapshot) {}

  Scene actors;
  Environment environment;
};

Frame::Frame(const Stage& stage, const Snapshot& snapshot)
    : shared_(std::make_unique<Shared>(stage, snapshot)) {}

Frame::~Frame() = default;

ShotInfo Frame::Render(const Camera& camera, const ShotBuffers& buffers) const {
  const Environment& environment = shared_->environment;
  const LabelImages labels{buffers.tags, buffers.instances, buffers.depth_m,
                           camera.depth_along_ray};
  const Visibility visibility(
      environment.scenes, *camera.lens, camera.pose,
      buffers.rgb.empty() ? 1 : SampleCount(camera.quality),
      [&](const Visibility& seen, const Rect& tile) {
        WriteLabels(seen, tile, labels);
      });
  ShotInfo info;
  if (!buffers.rgb.empty()) {
    const Snapshot& snapshot = environment.snapshot;
    ShadedImage image = Shade(visibility, environment, camera.quality);
    info.exposure_ev100 =
        Develop({.lens = *camera.lens,
                 .pose = camera.pose,
                 .range_m = image.range_m,
                 .step_s = snapshot.step_s,
                 .time_s = snapshot.time_s,
                 .weather = snapshot.weather,
                 .quality = camera.quality,
                 .previous_ev100 = camera.previous_ev100,
                 .since_previous_s = camera.since_previous_s},
                camera.post, image.luminance_nits, buffers.rgb);
  }
  return info;
}

}  // namespace roadlens::render
