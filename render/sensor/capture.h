#ifndef ROADLENS_RENDER_SENSOR_CAPTURE_H_
#define ROADLENS_RENDER_SENSOR_CAPTURE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/snapshot.h"
#include "render/scene/scene.h"
#include "render/sensor/camera.h"
#include "render/sensor/ground_truth.h"

namespace roadlens::render {

class Registry;
class ShadowCache;
struct Credit;

// A town with the caches that make it fast to draw. They never change a pixel.
// Thread-safe, and shared by every world in that town.
class Stage {
 public:
  // `assets` and `package` are those that the town was built with. `assets` may
  // be null, and must outlive the stage.
  explicit Stage(std::shared_ptr<const Scene> town,
                 const Registry* assets = nullptr, std::string package = "");
  ~Stage();

  const Scene& town() const { return *town_; }
  const Registry* assets() const { return assets_; }
  const std::string& package() const { return package_; }
  ShadowCache& shadows() const { return *shadows_; }

 private:
  std::shared_ptr<const Scene> town_;
  const Registry* assets_;
  std::string package_;
  std::unique_ptr<ShadowCache> shadows_;
};

// Where a shot's images go: unpadded rows from the top. An empty span is not
// rendered; any other holds the whole image.
struct ShotBuffers {
  std::span<uint8_t> rgb;  // Three sRGB bytes a pixel.
  std::span<uint8_t> tags;
  std::span<float> depth_m;  // The sky is 1000.
  std::span<uint32_t> instances;
  std::span<uint8_t> valid;  // 1 inside the lens, 0 outside it.
  // Three values a pixel: the unit normal of its triangle, on the camera's
  // side, in the optical frame. Zero where there is no surface.
  std::span<float> normals;
  // Two values a pixel: where its point is, less where it was one tick ago.
  std::span<float> flow_px;
  // 1 where the pixel shows a surface that existed one tick ago, in a direction
  // that the lens could project; else 0.
  std::span<uint8_t> flow_valid;
  bool boxes = false;  // Whether to fill ShotInfo::boxes.
};

// The wall time that each stage of one shot took; 0 for those not run.
struct StageTimes {
  double visibility_s = 0;    // With tags, instances and depth.
  double ground_truth_s = 0;  // Boxes, normals and flow.
  double shading_s = 0;
  double post_s = 0;
};

struct ShotInfo {
  // If set, the view had over kMaxMeshletsInView, and the images are useless.
  bool is_overfull = false;
  double exposure_ev100 = 0;     // If RGB was rendered.
  std::vector<ObjectBox> boxes;  // By id.
  // The scenery ids in the instance image, if that was rendered; by id.
  std::vector<ObjectLabel> scenery;
  std::vector<const Credit*> credits;  // What its images owe, by id.
  StageTimes stage_times;
};

// One snapshot on a stage, ready for any number of cameras, which share its
// actor and shadow work. Thread-safe. The arguments must outlive it.
class Frame {
 public:
  Frame(const Stage& stage, const Snapshot& snapshot);
  ~Frame();

  ShotInfo Render(const Camera& camera, const ShotBuffers& buffers) const;

 private:
  struct Shared;
  std::unique_ptr<Shared> shared_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_CAPTURE_H_
