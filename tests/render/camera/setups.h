#ifndef ROADLENS_TESTS_RENDER_CAMERA_SETUPS_H_
#define ROADLENS_TESTS_RENDER_CAMERA_SETUPS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "render/sensor/camera_attributes.h"

namespace roadlens::render {

// From attributes written as "fov=60 iso=200".
inline absl::StatusOr<CameraSetup> Configure(const std::string& text) {
  std::vector<CameraAttribute> attributes;
  for (const absl::string_view pair :
       absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const std::string_view view(pair.data(), pair.size());
    attributes.push_back(
        {view.substr(0, view.find('=')), view.substr(view.find('=') + 1)});
  }
  return ConfigureCamera(attributes);
}

// One lens of each kind, for images of about 200x150.
inline constexpr const char* kLenses[] = {
    "fov=90",
    "fx=140 fy=135 cx=90 cy=80 k1=-0.3 k2=0.1 p1=0.002 p2=-0.001",
    "fx=170 k1=0.5 k2=-0.1 k3=0.01 k4=0.8 k5=0.02 k6=0.005",
    "lens_circle_multiplier=3 lens_kcube=0.3",
    "camera_model=opencv-fisheye fx=60 fy=62 cx=104 k1=0.05 k2=0.004",
    "camera_model=perspective fov=150 fov_mask=true",
    "camera_model=stereographic fov=200",
    "camera_model=equidistant fov=190",
    "camera_model=equisolid fov=360",
    "camera_model=orthographic fov=180",
    "camera_model=kannala-brandt fov=170 fov_mask=true",
    "equirectangular=true longitude_offset=-70",
};

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_CAMERA_SETUPS_H_
