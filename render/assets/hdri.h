#ifndef ROADLENS_RENDER_ASSETS_HDRI_H_
#define ROADLENS_RENDER_ASSETS_HDRI_H_

#include "absl/status/statusor.h"
#include "render/assets/files.h"
#include "render/scene/sky_image.h"

namespace roadlens::render {

// Reads the upper half of an equirectangular Radiance picture. DataLoss if it
// is damaged or black.
absl::StatusOr<SkyImage> ReadHdri(const FileBytes& file);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_HDRI_H_
