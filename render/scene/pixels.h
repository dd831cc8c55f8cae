#ifndef ROADLENS_RENDER_SCENE_PIXELS_H_
#define ROADLENS_RENDER_SCENE_PIXELS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/vector.h"

namespace roadlens::render {

inline constexpr int kMaxTextureSize = 4096;

enum class Wrap : uint8_t { kRepeat, kClamp, kMirror };

// How a texture is read between and beyond its texels.
struct Sampler {
  Wrap wrap_u = Wrap::kRepeat;
  Wrap wrap_v = Wrap::kRepeat;
  bool nearest = false;  // Else bilinear.

  bool operator==(const Sampler&) const = default;
};

// The texel that stands for `index` on an axis of `size` texels.
int WrapIndex(int index, int size, Wrap wrap);

// A view of a decoded image: unpadded rows, the first at v = 0.
struct Pixels {
  int width = 0;
  int height = 0;
  int channels = 4;       // Grey, grey and alpha, RGB or RGBA.
  bool is_float = false;  // Finite floats, clamped to [0, 1]; else bytes.
  bool srgb = false;      // Whether all but alpha are sRGB-encoded.
  const void* data = nullptr;

  // The side of the square that holds it: a power of two.
  int side(int max_size = kMaxTextureSize) const;
  // Linear RGBA.
  Vec4f At(int x, int y) const;
};

// `pixels` as `side` rows of `side` linear texels. An image of that size
// already keeps its values exactly.
std::vector<Vec4f> Resample(const Pixels& pixels, int side,
                            const Sampler& sampler);

// The index of the level that is `side` texels across, or -1. `levels` are an
// image and any of its mipmaps, in order.
int LevelWithSide(std::span<const Pixels> levels, int side);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_PIXELS_H_
