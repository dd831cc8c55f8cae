#ifndef ROADLENS_RENDER_SCENE_TEXTURE_H_
#define ROADLENS_RENDER_SCENE_TEXTURE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/vector.h"
#include "render/scene/coverage_mask.h"
#include "render/scene/pixels.h"

namespace roadlens::render {

class Texture;
using TexturePtr = std::shared_ptr<const Texture>;

// A square RGBA8 image with its mipmaps. Immutable.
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
  static TexturePtr Generate(Kind kind, int size,
                             absl::FunctionRef<Vec4f(Vec2f uv)> texel);

  struct Options {
    Kind kind = Kind::kColor;
    Sampler sampler;
    // A kCutout texture covers where its alpha is this or more. Unset: it gets
    // no mask.
    std::optional<float> alpha_cutoff = 0.5F;
    bool opaque = false;             // Whether to take every alpha as 1.
    int max_size = kMaxTextureSize;  // A power of two.
  };
  // `levels` are an image of any size and then any of its mipmaps, each half
  // the one before. They are resampled to squares; missing ones are made.
  static TexturePtr FromPixels(std::span<const Pixels> levels,
                               const Options& options);

  Kind kind() const { return kind_; }
  const Sampler& sampler() const { return sampler_; }
  // Whether it repeats and is bilinear, as most are.
  bool has_plain_sampler() const { return has_plain_sampler_; }
  // Null unless it is kCutout and has a cutoff.
  const CoverageMask* mask() const { return mask_ ? &*mask_ : nullptr; }
  float alpha_cutoff() const { return alpha_cutoff_; }
  size_t bytes() const { return texels_.size() * sizeof(int32_t); }

  int size_log2() const { return size_log2_; }
  int size(int level = 0) const { return 1 << (size_log2_ - level); }

  // All levels, finest first, red in the low byte. A level has size + 1 rows
  // of size + 1 texels: the last row and column repeat the first, so that a
  // bilinear fetch wraps once.
  const int32_t* texels() const { return texels_.data(); }
  const int32_t* level_offsets() const { return level_offsets_.data(); }

  // Whether the texel of `level` that holds `uv` has an alpha of a half or
  // more. A generated texture's mask holds just that.
  bool Covers(Vec2f uv, int level) const;

 private:
  // A level's linear texels, or none for it to be made from the one before.
  using LevelSource = absl::FunctionRef<std::vector<Vec4f>(int side)>;

  Texture(Kind kind, int size, const Sampler& sampler, LevelSource source);

  int size_log2_;
  Kind kind_;
  Sampler sampler_;
  bool has_plain_sampler_;
  float alpha_cutoff_ = 0.5F;
  std::vector<int32_t> texels_;
  std::array<int32_t, kMaxLevels> level_offsets_{};
  std::optional<CoverageMask> mask_;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_TEXTURE_H_
