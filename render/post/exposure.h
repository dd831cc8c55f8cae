#ifndef ROADLENS_RENDER_POST_EXPOSURE_H_
#define ROADLENS_RENDER_POST_EXPOSURE_H_

#include <optional>

#include "render/image/plane.h"
#include "render/lens/lens.h"
#include "render/post/settings.h"

namespace roadlens::render {

// The scene's typical luminance: the squared mean of the square roots of the
// pixels inside the lens, which neither black areas nor lamps can sway. The sky
// counts a quarter, as it is the street that must be well exposed.
double MeterNits(const RgbPlanes& luminance_nits, const Plane<float>& range_m,
                 const Lens& lens);

// The exposure, as EV100, for a scene that meters at `metered_nits`. A metered
// exposure moves from `previous_ev100` no faster than the settings allow.
double ChooseEv100(const PostSettings& settings, double metered_nits,
                   std::optional<double> previous_ev100,
                   double since_previous_s);

// What luminance is multiplied by: ISO 12232's saturation-based speed.
double ExposureScale(double ev100);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_EXPOSURE_H_
