#ifndef ROADLENS_RENDER_POST_RIM_H_
#define ROADLENS_RENDER_POST_RIM_H_

#include "render/lens/lens.h"
#include "render/post/rgb_row.h"
#include "render/post/settings.h"

namespace roadlens::render {

// What happens toward the edge of the picture.

// Blacks out the pixels of row `y` that are outside the lens.
void MaskOutside(const Lens& lens, int y, const RgbRow& row);

// Fades row `y` to black between two angles from the axis.
void FadeToMask(const Lens& lens, double start_rad, double end_rad, int y,
                const RgbRow& row);

// Darkens row `y` by half of lens_circle_multiplier stops in the corners.
void DarkenRim(const PostSettings& settings, int height, int y,
               const RgbRow& row);

// Lateral chromatic aberration: magnifies red and shrinks blue.
void SplitColors(const PostSettings& settings, RgbPlanes& image);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_RIM_H_
