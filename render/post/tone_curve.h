#ifndef ROADLENS_RENDER_POST_TONE_CURVE_H_
#define ROADLENS_RENDER_POST_TONE_CURVE_H_

#include <array>
#include <cstdint>
#include <span>

#include "render/post/rgb_row.h"
#include "render/post/settings.h"

namespace roadlens::render {

// Exposure, the tone curve, gamma and sRGB's encoding, as one table that is
// indexed by a float's leading bits.
class ToneCurve {
 public:
  // The table spans 2^-14 to 2^6 in steps of under 0.8%, which is under one
  // 8-bit level anywhere on the default and the linear curve.
  static constexpr int kLowestExponent = -14;
  static constexpr int kMantissaBits = 7;
  static constexpr int kEntries = 20 << kMantissaBits;

  ToneCurve(const PostSettings& settings, float exposure_scale);

  // Writes row `y` as dithered bytes, three a pixel. Black stays 0 and white
  // 255. Overwrites `nits`.
  void Encode(const RgbRow& nits, int y, std::span<uint8_t> rgb8) const;

 private:
  float exposure_scale_;
  std::array<int32_t, kEntries> levels_;  // 256 times the 8-bit level.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_TONE_CURVE_H_
