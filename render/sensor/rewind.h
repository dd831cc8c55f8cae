#ifndef ROADLENS_RENDER_SENSOR_REWIND_H_
#define ROADLENS_RENDER_SENSOR_REWIND_H_

#include <vector>

#include "core/snapshot.h"
#include "render/raster/visibility.h"
#include "render/sensor/camera.h"

namespace roadlens::render {

// Takes a point in the optical frame to where it was in the optical frame of
// one tick ago.
struct Rewind {
  Mat3f linear{1};
  Vec3f offset_m;
  float valid = 0;  // 1 if both the point and the camera had a pose then.
};

// The rewinds of everything that a camera drew.
class Rewinds {
 public:
  // Actors that span less than `min_size_px` count as standing still.
  Rewinds(const Visibility& visibility, const Camera& camera,
          const Snapshot& snapshot, double min_size_px);

  const Rewind& still() const { return rewinds_[0]; }
  // `draw` indexes Visibility::draws().
  const Rewind& Of(int draw) const { return rewinds_[indices_[draw]]; }
  bool any_motion() const { return any_motion_; }

 private:
  std::vector<Rewind> rewinds_;
  std::vector<int> indices_;
  bool any_motion_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_REWIND_H_
