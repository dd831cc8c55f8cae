#ifndef ROADLENS_RENDER_LENS_MAKE_LENS_H_
#define ROADLENS_RENDER_LENS_MAKE_LENS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "render/lens/calibration.h"
#include "render/lens/lens.h"

namespace roadlens::render {

// Returns the lens of a calibration whose numbers are finite and whose sizes
// and focal lengths are positive, or InvalidArgument with the reason if it
// cannot be inverted over its image. Recently used lenses come from a bounded
// cache. Thread-safe.
absl::StatusOr<std::shared_ptr<const Lens>> MakeLens(
    const Calibration& calibration);

// Empties that cache. Thread-safe.
void ReleaseIdleLenses();

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_MAKE_LENS_H_
