#ifndef ROADLENS_RENDER_RASTER_LENS_RESOLVE_H_
#define ROADLENS_RENDER_RASTER_LENS_RESOLVE_H_

#include <span>
#include <vector>

#include "render/image/rect.h"
#include "render/raster/visibility.h"

namespace roadlens::render {

inline constexpr int kResolveTileWidth = 128;
inline constexpr int kResolveTileHeight = 32;

// Fills `tile` of `output` from a lens's rasterized faces. Each pixel takes the
// id of the face pixel that its ray passes through, and its distance from where
// its own ray meets that triangle's plane, so nothing is ever blended.
void ResolveLensTile(const Visibility& visibility,
                     std::span<const std::vector<SamplePlanes>> faces,
                     const Rect& tile, std::span<SamplePlanes> output);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_RASTER_LENS_RESOLVE_H_
