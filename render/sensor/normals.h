#ifndef ROADLENS_RENDER_SENSOR_NORMALS_H_
#define ROADLENS_RENDER_SENSOR_NORMALS_H_

#include <span>

#include "render/raster/visibility.h"

namespace roadlens::render {

// Writes ShotBuffers::normals.
void WriteNormals(const Visibility& visibility, std::span<float> normals);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_NORMALS_H_
