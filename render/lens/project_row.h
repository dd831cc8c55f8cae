#ifndef ROADLENS_RENDER_LENS_PROJECT_ROW_H_
#define ROADLENS_RENDER_LENS_PROJECT_ROW_H_

#include "render/lens/lens_map.h"

namespace roadlens::render {

// Lens::ProjectRow for any model.
void ProjectRowThrough(const LensMap& map, int count, PointRow points);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_PROJECT_ROW_H_
