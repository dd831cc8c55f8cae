#ifndef ROADLENS_RENDER_SCENE_COVERAGE_MASK_H_
#define ROADLENS_RENDER_SCENE_COVERAGE_MASK_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/vector.h"
#include "render/scene/pixels.h"

namespace roadlens::render {

// One factor of a surface's alpha: a channel of an image.
struct AlphaSource {
  std::span<const Pixels> levels;  // The image, then any given mipmaps.
  int channel = 3;
  Sampler sampler;
};

// Where a cut-out surface exists: one bit a texel, square, with mipmaps. It
// decides coverage in every output and in shadows. Immutable.
class CoverageMask {
 public:
  // Has levels 0 to `coarsest_level`. `covers` is called in parallel.
  CoverageMask(int size_log2, int coarsest_level, const Sampler& sampler,
               absl::FunctionRef<bool(int level, int x, int y)> covers);

  // Covers where the product of `sources` is `cutoff` or more, compared as
  // floats. A level that no source gives keeps the share that the one above it
  // covers. It wraps as the last source does.
  static CoverageMask Bake(std::span<const AlphaSource> sources, float cutoff,
                           int max_size = kMaxTextureSize);

  // Below 8x8 a leaf's outline turns into blocks.
  static constexpr int kCoarsestSizeLog2 = 3;

  int size_log2() const { return size_log2_; }
  int size(int level = 0) const { return 1 << (size_log2_ - level); }
  int coarsest_level() const { return coarsest_level_; }
  const Sampler& sampler() const { return sampler_; }
  size_t bytes() const { return words_.size() * sizeof(int32_t); }

  // With i = y * size(level) + x, a texel is the sign of word i / 32 shifted
  // left by i % 32. A whole vector can be read from any level.
  const int32_t* words(int level) const { return &words_[offsets_[level]]; }

  // The bit of the texel of `level` that holds `uv`.
  bool Covers(Vec2f uv, int level) const;

 private:
  static constexpr int kSpareWords = 7;

  int size_log2_;
  int coarsest_level_;
  Sampler sampler_;
  std::array<int32_t, 16> offsets_{};
  std::vector<int32_t> words_;
};

// The alpha that `coverage` of `alphas` reach or pass (Castaño, 2010).
float AlphaAtCoverage(std::vector<float> alphas, double coverage);

// A factor near 1 for each texel of a mipmap. Without it, equal alphas would
// all pass a threshold or all fail it.
float AlphaJitter(int x, int y, int size);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_SCENE_COVERAGE_MASK_H_
