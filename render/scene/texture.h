#ifndef ROADLENS_RENDER_SCENE_TEXTURE_H_
#define ROADLENS_RENDER_SCENE_TEXTURE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/vector.h"

namespace roadlens::render {

// A square, repeating RGBA8 image with its mipmaps. Immutable.
class Texture {
 public:
  enum class Kind : uint8_t {
    kData,    // Four linear channels.
    kColor,   // Linear RGB stored as square roots, to spend bits as eyes do.
    kCutout,  // kColor whose alpha is coverage, kept constant across mipmaps.
  };
  static constexpr int kMaxLevels = 16;  // Whole vectors of offsets.

  // Evaluates `texel` in parallel at each texel centre (u, v) in (0, 1); it
  // returns linear values in [0, 1]. `size` is a power of two up to 4096.
  static std::shared_ptr<const Texture> Generate(
      Kind kind, int size, absl::FunctionRef<Vec4f(Vec2f uv)> texel);

  int size_log2() const { return size_log2_; }
  int size(int level = 0) const { return 1 << (size_log2_ - level); }

  // All levels, finest first, red in the low byte. A level has size + 1 rows
  // of size + 1 texels: the last row and column repeat the first, so that a
  // bilinear fetch wraps once.
  const int32_t* texels() const { return texels_.data(); }
  const int32_t* level_offsets() const { return level_offsets_.data(); }

  // Whether the texel of `level` that holds `uv` has an alpha of a half or
  // more: the cut-out rule of every output.
  bool Covers(Vec2f uv, int level) const;

 private:
  Texture() = default;

  int size_log2_ = 0;
  std::vector<int32_t> texels_;
  std::array<int32_t, kMaxLevels> level_offsets_{};
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_TEXTURE_H_
