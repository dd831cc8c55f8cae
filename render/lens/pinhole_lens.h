#ifndef ROADLENS_RENDER_LENS_PINHOLE_LENS_H_
#define ROADLENS_RENDER_LENS_PINHOLE_LENS_H_

#include <memory>

#include "render/lens/lens.h"

namespace roadlens::render {

// An undistorted lens, whose one face is `pinhole` itself. It holds no tables.
std::shared_ptr<const Lens> MakePinholeLens(const Pinhole& pinhole);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_PINHOLE_LENS_H_
