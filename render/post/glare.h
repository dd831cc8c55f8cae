#ifndef ROADLENS_RENDER_POST_GLARE_H_
#define ROADLENS_RENDER_POST_GLARE_H_

#include "render/post/rgb_row.h"
#include "render/post/settings.h"

namespace roadlens::render {

// Bloom and lens flare, kept at a quarter of the image's size. Only light that
// is exposed beyond white spreads, so an ordinary scene keeps its contrast.
class Glare {
 public:
  Glare() = default;
  // The padding of `nits` must be finite.
  Glare(const RgbPlanes& nits, const PostSettings& settings,
        float exposure_scale);

  // What one thread needs to Add to rows of `width`.
  static Plane<float> MakeScratch(int width) {
    return {width + 4 * kRowAlignment, 2};
  }

  // Adds the glare of row `y`.
  void Add(int y, const RgbRow& nits, Plane<float>& scratch) const;

 private:
  RgbPlanes quarter_nits_;  // Empty if nothing glares.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_GLARE_H_
