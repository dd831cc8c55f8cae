#ifndef ROADLENS_RENDER_SENSOR_LENS_ATTRIBUTES_H_
#define ROADLENS_RENDER_SENSOR_LENS_ATTRIBUTES_H_

#include "render/lens/calibration.h"
#include "render/sensor/attribute_reader.h"

namespace roadlens::render {

struct LensAttributes {
  Calibration calibration;
  bool wide_angle = false;  // CARLA's wide-angle camera, or OpenCV's fisheye.
  double fade_rad = 0;      // The width of the fade inside the lens's rim.
};

// Reads the attributes that decide where rays land. `circle_multiplier` is
// lens_circle_multiplier, the strength of CARLA's radial distortion. The result
// means nothing if `reader` has an error.
LensAttributes ReadLensAttributes(AttributeReader& reader,
                                  double circle_multiplier);

Intrinsics ToIntrinsics(const Calibration& calibration);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_LENS_ATTRIBUTES_H_
