#ifndef ROADLENS_RENDER_POST_POST_H_
#define ROADLENS_RENDER_POST_POST_H_

#include <cstdint>
#include <optional>
#include <span>

#include "core/pose.h"
#include "core/weather.h"
#include "render/image/plane.h"
#include "render/image/quality.h"
#include "render/lens/lens.h"
#include "render/post/settings.h"

namespace roadlens::render {

inline constexpr float kSkyRangeM = 1000;

// Where each pixel's surface point is now, less where it was one tick ago.
struct MotionPlanes {
  Plane<float> x_px, y_px;  // Finite inside the image.
};

struct PostInputs {
  const Lens& lens;
  const Pose& pose;
  // Along each pixel's ray; kSkyRangeM or more for the sky.
  const Plane<float>& range_m;
  const MotionPlanes* motion = nullptr;  // Null if nothing moves.
  double step_s = 0;                     // The time that `motion` spans.
  double time_s = 0;
  const Weather& weather;
  Vec3 velocity_m_per_s;  // The camera's, which slants the rain.
  Quality quality = Quality::kStandard;
  // This camera's exposure in its last image, and that image's age.
  std::optional<double> previous_ev100;
  double since_previous_s = 0;
};

// Whether Develop reads `motion`.
bool BlursMotion(const PostSettings& settings, Quality quality);

// Turns scene luminance into the camera's picture: rain, lens effects,
// exposure and the tone curve. Overwrites `luminance_nits`, fills `rgb8` with
// unpadded rows, and returns the exposure used, as EV100: luminance was
// scaled by 1 / (1.2 x 2^EV100). Pixels outside the lens come out black,
// whatever the inputs hold there.
double Develop(const PostInputs& in, const PostSettings& settings,
               RgbPlanes& luminance_nits, std::span<uint8_t> rgb8);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_POST_H_
