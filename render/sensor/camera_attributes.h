#ifndef ROADLENS_RENDER_SENSOR_CAMERA_ATTRIBUTES_H_
#define ROADLENS_RENDER_SENSOR_CAMERA_ATTRIBUTES_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "render/sensor/camera.h"

namespace roadlens::render {

// A setting as a CARLA blueprint takes it, such as {"fov", "90"}. Calibrations
// are attributes too: fx, fy, cx, cy, k1 to k6, p1, p2 and camera_model.
// docs/cameras.md lists them all.
struct CameraAttribute {
  std::string_view name;
  std::string_view value;
};

// A lens as a reply reports it, in OpenCV's convention: pixel (i, j) has its
// centre at (i, j), so an image's middle is ((width - 1) / 2, ...).
struct Intrinsics {
  int width = 0;
  int height = 0;
  // "pinhole", "opencv-fisheye" (which covers CARLA's equidistant and
  // kannala-brandt), "stereographic", "equisolid", "orthographic" or
  // "equirectangular".
  std::string model;
  double fx = 0, fy = 0, cx = 0, cy = 0;
  // OpenCV's distCoeffs: k1, k2, p1, p2, k3, k4, k5, k6 for "pinhole" and k1 to
  // k4 for "opencv-fisheye". Otherwise empty.
  std::vector<double> distortion;
};

struct CameraSetup {
  // Its poses, quality and previous exposure are the caller's to fill in.
  Camera camera;
  Intrinsics intrinsics;
  double sensor_tick_s = 0;  // The least time between images in a stream.
};

// Makes a camera from its attributes, whose order does not matter. Returns
// InvalidArgument, naming the attribute and its value, if one is unknown,
// repeated, out of range or at odds with another, or if the lens cannot be
// inverted. Quick, except for the first use of a lens that is not a plain
// pinhole. Thread-safe.
absl::StatusOr<CameraSetup> ConfigureCamera(
    std::span<const CameraAttribute> attributes);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_CAMERA_ATTRIBUTES_H_
