#ifndef ROADLENS_RENDER_POST_MOTION_BLUR_H_
#define ROADLENS_RENDER_POST_MOTION_BLUR_H_

#include <array>
#include <vector>

#include "core/vector.h"
#include "render/post/post.h"
#include "render/post/rgb_row.h"

namespace roadlens::render {

// Smears each tile along the fastest motion near it, so that a moving thing
// also spreads over what stands behind it (McGuire et al., "A Reconstruction
// Filter for Plausible Motion Blur", 2012). A tile's pixels share their taps,
// which makes the taps plain loads.
class MotionBlur {
 public:
  static constexpr int kTile = kBandRows;
  static constexpr int kMaxTaps = 32;

  // The line that one tile is blurred along.
  struct Smear {
    // Opposite pairs, one step farther each.
    std::array<glm::ivec2, kMaxTaps> taps;
    int tap_count = 0;
    Vec2f steps_per_motion;
    float max_steps = 0;
  };

  // `in.motion` is set, and outlives this.
  MotionBlur(const PostInputs& in, const PostSettings& settings);

  // Writes rows [kTile x tile_row, + kTile) of `nits`, blurred, to the first
  // rows of `band`.
  void BlurBand(const RgbPlanes& nits, int tile_row, RgbPlanes& band) const;

 private:
  Smear ChooseSmear(int column, int row) const;

  const MotionPlanes& motion_;
  const Plane<float>& range_m_;
  float reach_per_motion_;  // Half a smear's length for each pixel of motion.
  float max_reach_px_;
  int columns_;
  int rows_;
  std::vector<Vec2f> fastest_px_;  // In each tile.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_MOTION_BLUR_H_
