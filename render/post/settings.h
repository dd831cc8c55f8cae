#ifndef ROADLENS_RENDER_POST_SETTINGS_H_
#define ROADLENS_RENDER_POST_SETTINGS_H_

namespace roadlens::render {

// The RGB camera's attributes that act after shading, with CARLA's defaults.
struct PostSettings {
  double exposure_compensation = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_POST_SETTINGS_H_
