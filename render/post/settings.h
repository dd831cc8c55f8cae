#ifndef ROADLENS_RENDER_POST_SETTINGS_H_
#define ROADLENS_RENDER_POST_SETTINGS_H_

#include <optional>

namespace roadlens::render {

// The RGB camera's attributes that act after shading, with CARLA's names and
// defaults. docs/cameras.md gives each one's formula.
struct PostSettings {
  // Off leaves only rain, exposure, white balance and the tone curve.
  bool enable_postprocess_effects = true;

  bool manual_exposure = false;
  double exposure_compensation = 0;  // Stops.
  double shutter_speed = 200;        // 1/s.
  double iso = 100;
  double fstop = 1.4;
  // The meter's limits: EV100 less 3. Unset lets it go down to EV100 0.
  std::optional<double> exposure_min_bright;
  double exposure_max_bright = 12;
  double exposure_speed_up = 3;  // Stops a second, toward a brighter scene.
  double exposure_speed_down = 1;
  double calibration_constant = 16;

  double temp = 6500;  // The light that comes out white, in kelvin.
  double tint = 0;

  bool linear_tone_curve = false;  // Else filmic.
  double slope = 0.88;
  double toe = 0.55;
  double shoulder = 0.26;
  double black_clip = 0;
  double white_clip = 0.04;
  double gamma = 2.2;  // 2.2 is plain sRGB.

  double bloom_intensity = 0.675;
  double lens_flare_intensity = 0.1;
  double chromatic_aberration_intensity = 0;
  double chromatic_aberration_offset = 0;

  double motion_blur_intensity = 0.45;
  double motion_blur_max_distortion = 0.35;
  double motion_blur_min_object_screen_size = 0.1;

  double focal_distance = 1000;  // Centimetres.
  double blur_amount = 1;
  double blur_radius = 0;
  double min_fstop = 1.2;
  int blade_count = 5;

  double lens_circle_falloff = 5;
  double lens_circle_multiplier = 0;
  double lens_x_size = 0.08;
  double lens_y_size = 0.08;

  // A masked wide-angle image fades to black between these angles from the
  // axis. Equal angles mean no fade.
  double fade_start_rad = 0;
  double fade_end_rad = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_SETTINGS_H_
