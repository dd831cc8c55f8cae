#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/render/camera/setups.h"

namespace roadlens::render {
namespace {

TEST(AttributesTest, DefaultsAreCarlasPinhole) {
  const CameraSetup setup = Configure("").value();
  EXPECT_EQ(setup.intrinsics.width, 800);
  EXPECT_EQ(setup.intrinsics.height, 600);
  EXPECT_DOUBLE_EQ(setup.intrinsics.fx, 400);
  EXPECT_DOUBLE_EQ(setup.intrinsics.fy, 400);
  EXPECT_EQ(setup.intrinsics.cx, 399.5);
  EXPECT_EQ(setup.intrinsics.cy, 299.5);
  EXPECT_EQ(setup.intrinsics.distortion, std::vector<double>(8));
  EXPECT_TRUE(setup.camera.lens->sources().empty());
  EXPECT_FALSE(setup.camera.depth_along_ray);
}

TEST(AttributesTest, AcceptsWhatCarlaRigsCarry) {
  const CameraSetup setup =
      Configure(
          "role_name=front image_size_x=640.0 enable_postprocess_effects=False "
          "exposure_mode=Manual sensor_tick=0.1 lens_k=-2 lens_kcube=1 "
          "fov_mask=false focal_length=0")
          .value();
  EXPECT_EQ(setup.intrinsics.width, 640);
  EXPECT_FALSE(setup.camera.post.enable_postprocess_effects);
  EXPECT_TRUE(setup.camera.post.manual_exposure);
  EXPECT_EQ(setup.sensor_tick_s, 0.1);
  EXPECT_DOUBLE_EQ(setup.intrinsics.fx, 320);
  EXPECT_TRUE(setup.camera.lens->sources().empty());
}

TEST(AttributesTest, WideAngleDepthIsAlongTheRayUnlessTold) {
  EXPECT_TRUE(Configure("camera_model=perspective")->camera.depth_along_ray);
  EXPECT_FALSE(Configure("camera_model=perspective depth_mode=axis")
                   ->camera.depth_along_ray);
  EXPECT_TRUE(Configure("depth_mode=ray")->camera.depth_along_ray);
}

TEST(AttributesTest, RefusalsSayWhatIsWrong) {
  for (const auto& [text, expected] : {
           std::pair{"fow=90", R"("fow" is "90"; a camera has no such)"},
           {"fov=180", R"("fov" is "180"; expected a number from 0.1 to 179)"},
           {"iso=nan", R"("iso" is "nan")"},
           {"gamma=2,2", R"("gamma" is "2,2")"},
           {"image_size_x=0", R"("image_size_x" is "0")"},
           {"image_size_y=8193", R"("image_size_y" is "8193")"},
           {"image_size_y=10.5", "whole number"},
           {"fov=60 fov=70", "more than once"},
           {"fov_mask=maybe", "true or false"},
           {"camera_model=fish", "one of: pinhole"},
           {"exposure_min_bright=9 exposure_max_bright=8",
            "at most exposure_max_bright"},
           {"camera_model=pinhole fov_mask=true", "needs a wide-angle"},
           {"camera_model=equidistant p1=0.1", R"("p1" is "0.1")"},
           {"camera_model=opencv-fisheye", R"("fx" is unset)"},
           {"camera_model=orthographic fov=190", "to 180"},
           {"camera_model=kannala-brandt k0=-9", "focal length"},
           {"k1=0.1 lens_circle_multiplier=1", "beside OpenCV's"},
           {"lens_k=-10 lens_circle_multiplier=2", "cannot be inverted"},
           // r - r^3 / 3 turns back at r = 1, which is 45 degrees.
           {"k1=-0.33333", "stops growing 45.0 degrees"},
           {"p1=0.2", "cannot be inverted"},
           {"camera_model=opencv-fisheye fx=300 k1=-0.2", "set fov_mask"},
           {"camera_model=orthographic cx=9000 image_size_y=8", "no pixel"},
       }) {
    const absl::Status status = Configure(text).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << text;
    EXPECT_NE(status.message().find(expected), std::string::npos) << status;
  }
}

}  // namespace
}  // namespace roadlens::render
