#ifndef ROADLENS_RENDER_SENSOR_GROUND_TRUTH_H_
#define ROADLENS_RENDER_SENSOR_GROUND_TRUTH_H_

#include <cstdint>
#include <string>

#include "core/pose.h"
#include "core/snapshot.h"
#include "core/tag.h"
#include "render/image/rect.h"

namespace roadlens::render {

// What an instance id stands for.
struct ObjectLabel {
  uint32_t id = 0;
  Tag tag = Tag::kUnlabeled;
  // For a light or sign, as its map gives them; otherwise empty.
  std::string signal_id;
  std::string signal_type;
  std::string signal_subtype;
  SignalState signal_state = SignalState::kOff;  // Off for all but lights.
};

// An object that at least one pixel shows. In 2D boxes pixel (i, j) spans
// [i, i + 1) x [j, j + 1).
struct ObjectBox {
  ObjectLabel label;
  // Exactly the pixels that hold its id in the instance image.
  Rect visible_box;
  int visible_pixels = 0;
  // Encloses the projected 3D box and the visible pixels' centres, and may
  // reach beyond the image.
  Vec2 full_min_px, full_max_px;
  // The 3D box in the optical frame (x right, y down, z forward).
  Vec3 center_m;
  Mat3 axes{1.0};  // Columns: the object's forward, right and up.
  Vec3 extent_m;   // Half sizes along them.
  // Of the pixels that it would cover alone, the share that others hide.
  double occlusion = 0;
  // The share of the full box that is outside the image or the lens.
  double truncation = 0;
  // The share of the light from its centre that the fog lets through.
  double fog_transmittance = 1;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SENSOR_GROUND_TRUTH_H_
