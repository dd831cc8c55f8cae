#ifndef ROADLENS_RENDER_LENS_PATCH_H_
#define ROADLENS_RENDER_LENS_PATCH_H_

#include <array>
#include <cstdint>

#include "core/vector.h"
#include "render/image/tile.h"

namespace roadlens::render {

// A distorted image is drawn in tiles of this size.
inline constexpr int kPatchWidth = 64;
inline constexpr int kPatchHeight = 32;
inline constexpr int kPatchBlocks = kPatchWidth * kPatchHeight / kBlockPixels;

// Where the rays of one tile's pixels cross one face of a lens. Positions are
// in the face's pixels, from its middle unless they are whole.
struct alignas(64) LensPatch {
  struct Rays {
    PerBlockPixel<float> x_px, y_px;
    // Of the angle to the face's axis; 0 if the pixel is not on this face.
    PerBlockPixel<float> cosine;
  };
  template <typename T>
  using PerBlock = std::array<T, kPatchBlocks>;

  PerBlock<Rays> rays;
  // Bounds on each block's samples, and the face pixels that they touch, as a
  // PackedRect. That is empty for a block with none.
  PerBlock<float> middle_x_px, middle_y_px, reach_x_px, reach_y_px;
  PerBlock<int32_t> lows, highs;
  // How far a pixel's further samples lie from its first.
  std::array<Vec2f, kMaxSamples> sample_offsets_px;
  Rect face_pixels;  // Around all blocks.
  int face;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_LENS_PATCH_H_
