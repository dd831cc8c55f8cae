#include "render/sensor/camera_attributes.h"

#include "core/status.h"
#include "render/lens/make_lens.h"
#include "render/sensor/attribute_reader.h"
#include "render/sensor/lens_attributes.h"

namespace roadlens::render {
namespace {

struct PostNumber {
  std::string_view name;
  double PostSettings::*field;
  double low, high;
};

#define POST_NUMBER(name, low, high) \
  PostNumber { #name, &PostSettings::name, low, high }
constexpr PostNumber kPostNumbers[] = {
    POST_NUMBER(exposure_compensation, -15, 15),
    POST_NUMBER(shutter_speed, 0.01, 1e6),
    POST_NUMBER(iso, 1, 1e7),
    POST_NUMBER(fstop, 0.5, 64),
    POST_NUMBER(exposure_max_bright, -20, 30),
    POST_NUMBER(exposure_speed_up, 0, 1000),
    POST_NUMBER(exposure_speed_down, 0, 1000),
    POST_NUMBER(calibration_constant, 1, 100),
    POST_NUMBER(temp, 1500, 15000),
    POST_NUMBER(tint, -1, 1),
    POST_NUMBER(slope, 0, 1),
    POST_NUMBER(toe, 0, 1),
    POST_NUMBER(shoulder, 0, 1),
    POST_NUMBER(black_clip, 0, 1),
    POST_NUMBER(white_clip, 0, 1),
    POST_NUMBER(gamma, 0.1, 10),
    POST_NUMBER(bloom_intensity, 0, 20),
    POST_NUMBER(lens_flare_intensity, 0, 20),
    POST_NUMBER(chromatic_aberration_intensity, 0, 5),
    POST_NUMBER(chromatic_aberration_offset, 0, 1),
    POST_NUMBER(motion_blur_intensity, 0, 1),
    POST_NUMBER(motion_blur_max_distortion, 0, 100),
    POST_NUMBER(motion_blur_min_object_screen_size, 0, 100),
    POST_NUMBER(focal_distance, 0, 1e7),
    POST_NUMBER(blur_amount, 0, 100),
    POST_NUMBER(blur_radius, 0, 32),
    POST_NUMBER(min_fstop, 0, 64),
    POST_NUMBER(lens_circle_falloff, 0, 10),
    POST_NUMBER(lens_circle_multiplier, 0, 10),
    POST_NUMBER(lens_x_size, 0, 1),
    POST_NUMBER(lens_y_size, 0, 1),
};
#undef POST_NUMBER

PostSettings ReadPostSettings(AttributeReader& reader) {
  PostSettings post;
  for (const auto& [name, field, low, high] : kPostNumbers) {
    post.*field = reader.Number(name, low, high).value_or(post.*field);
  }
  post.enable_postprocess_effects =
      reader.Flag("enable_postprocess_effects").value_or(true);
  post.manual_exposure =
      reader.Choice("exposure_mode", {"histogram", "manual"}) == 1;
  post.linear_tone_curve =
      reader.Choice("tone_curve", {"filmic", "linear"}) == 1;
  post.blade_count =
      reader.Integer("blade_count", 4, 16).value_or(post.blade_count);
  post.exposure_min_bright = reader.Number("exposure_min_bright", -20, 30);
  if (reader.Has("exposure_max_bright") &&
      post.exposure_min_bright > post.exposure_max_bright) {
    reader.Refuse("exposure_min_bright",
                  "expected at most exposure_max_bright");
  }
  return post;
}

}  // namespace

absl::StatusOr<CameraSetup> ConfigureCamera(
    std::span<const CameraAttribute> attributes) {
  AttributeReader reader(attributes);
  // These mean nothing here, but CARLA's rigs carry them.
  for (const char* name :
       {"role_name", "ros_name", "ros_frame_id", "ros_publish_tf",
        "post_process_profile", "use_ray_tracing"}) {
    reader.Text(name);
  }
  CameraSetup setup;
  setup.sensor_tick_s = reader.Number("sensor_tick", 0, 1e6).value_or(0);
  PostSettings& post = setup.camera.post;
  post = ReadPostSettings(reader);
  const LensAttributes lens =
      ReadLensAttributes(reader, post.lens_circle_multiplier);
  post.fade_end_rad = lens.calibration.max_angle_rad;
  post.fade_start_rad = post.fade_end_rad - lens.fade_rad;
  const std::optional<int> depth = reader.Choice("depth_mode", {"axis", "ray"});
  setup.camera.depth_along_ray = depth ? *depth == 1 : lens.wide_angle;
  RETURN_IF_ERROR(reader.Finish());
  ASSIGN_OR_RETURN(setup.camera.lens, MakeLens(lens.calibration));
  setup.intrinsics = ToIntrinsics(lens.calibration);
  return setup;
}

}  // namespace roadlens::render
