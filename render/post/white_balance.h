#ifndef ROADLENS_RENDER_POST_WHITE_BALANCE_H_
#define ROADLENS_RENDER_POST_WHITE_BALANCE_H_

#include "core/vector.h"
#include "render/post/rgb_row.h"

namespace roadlens::render {

// Makes light of one colour look as daylight (6500 K) does. So a higher
// temperature warms the picture, and a positive tint, which expects greener
// light, turns it magenta.
class WhiteBalance {
 public:
  WhiteBalance(double temperature_k, double tint);

  void Apply(const RgbRow& row) const;

 private:
  Mat3f matrix_{1};
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_WHITE_BALANCE_H_
