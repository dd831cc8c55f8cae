#include "render/scene/coverage_mask.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/parallel.h"
#include "render/scene/noise.h"

namespace roadlens::render {
namespace {

constexpr int kWordsPerRun = 1024;
// A smaller image that is filtered gets a mask of this size, so that its
// outline runs between its texels.
constexpr int kLeastFilteredSize = 256;

std::vector<float> Halve(const std::vector<float>& fine, int side) {
  std::vector<float> coarse(static_cast<size_t>(side) * side);
  const int stride = 2 * side;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const float* corner = &fine[2 * y * stride + 2 * x];
      coarse[y * side + x] =
          ((corner[0] + corner[1]) + (corner[stride] + corner[stride + 1])) / 4;
    }
  }
  return coarse;
}

// Walks down the levels of one source.
class AlphaLevels {
 public:
  explicit AlphaLevels(const AlphaSource& source) : source_(source) {}

  // Moves to the level of `side`, which is half the last one. Returns whether
  // the source itself has that level, or a coarser first one.
  bool Descend(int side) {
    const int level = LevelWithSide(source_.levels, side);
    if (level < 0 && !alphas_.empty() && side < source_.levels[0].side()) {
      alphas_ = Halve(alphas_, side);
      return false;
    }
    const std::vector<Vec4f> texels =
        Resample(source_.levels[std::max(level, 0)], side, source_.sampler);
    alphas_.resize(texels.size());
    for (size_t i = 0; i < texels.size(); ++i)
      alphas_[i] = texels[i][source_.channel];
    return true;
  }
  const std::vector<float>& alphas() const { return alphas_; }

 private:
  AlphaSource source_;
  std::vector<float> alphas_;
};

// Jitters `alphas`, and returns the threshold that `coverage` of them pass.
float KeepCoverage(std::vector<float>& alphas, int side, double coverage) {
  if (coverage == 0) return 2;
  if (coverage == 1) return 0;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x)
      alphas[y * side + x] *= AlphaJitter(x, y, side);
  }
  return std::max(AlphaAtCoverage(alphas, coverage), 1e-6F);
}

}  // namespace

float AlphaAtCoverage(std::vector<float> alphas, double coverage) {
  const auto last_covered =
      alphas.begin() +
      static_cast<ptrdiff_t>(coverage * static_cast<double>(alphas.size() - 1));
  std::ranges::nth_element(alphas, last_covered, std::greater());
  return *last_covered;
}

float AlphaJitter(int x, int y, int size) {
  return 0.97F + 0.06F * CellValue(x, y, size);
}

CoverageMask::CoverageMask(
    int size_log2, int coarsest_level, const Sampler& sampler,
    absl::FunctionRef<bool(int level, int x, int y)> covers)
    : size_log2_(size_log2),
      coarsest_level_(coarsest_level),
      sampler_(sampler) {
  for (int level = 0; level <= coarsest_level; ++level)
    offsets_[level + 1] =
        offsets_[level] + (size(level) * size(level) + 31) / 32;
  words_.resize(offsets_[coarsest_level + 1] + kSpareWords);
  for (int level = 0; level <= coarsest_level; ++level) {
    const int side = size(level);
    const auto pack = [&](int begin, int end) {
      for (int i = 32 * begin; i < std::min(32 * end, side * side); ++i) {
        if (!covers(level, i & (side - 1), i >> (size_log2 - level))) continue;
        words_[offsets_[level] + i / 32] |=
            static_cast<int32_t>(0x80000000U >> i % 32);
      }
    };
    ParallelRuns(offsets_[level + 1] - offsets_[level], kWordsPerRun, pack);
  }
}

CoverageMask CoverageMask::Bake(std::span<const AlphaSource> sources,
                                float cutoff, int max_size) {
  int size = 1;
  int least_size = 1 << kCoarsestSizeLog2;
  std::vector<AlphaLevels> walks;
  for (const AlphaSource& source : sources) {
    size = std::max({size, source.levels[0].side(),
                     source.sampler.nearest ? 1 : kLeastFilteredSize});
    least_size = std::min(least_size, source.levels.back().side());
    walks.emplace_back(source);
  }
  size = std::min(size, max_size);

  std::vector<std::vector<float>> alphas;
  std::vector<float> thresholds;
  double coverage = 0;
  for (int side = size; side >= std::min(least_size, size); side /= 2) {
    std::vector<float>& product =
        alphas.emplace_back(static_cast<size_t>(side) * side, 1.0F);
    bool is_given = true;
    bool has_mipmap = false;
    for (size_t i = 0; i < walks.size(); ++i) {
      is_given &= walks[i].Descend(side);
      has_mipmap |= LevelWithSide(sources[i].levels, side) > 0;
      std::ranges::transform(product, walks[i].alphas(), product.begin(),
                             std::multiplies());
    }
    if (!is_given && !has_mipmap) {
      thresholds.push_back(KeepCoverage(product, side, coverage));
      continue;
    }
    thresholds.push_back(cutoff);
    const auto covered = std::ranges::count_if(
        product, [cutoff](float alpha) { return alpha >= cutoff; });
    coverage = static_cast<double>(covered) / (side * side);
  }
  return {std::ilogb(size), static_cast<int>(alphas.size()) - 1,
          sources.back().sampler, [&](int level, int x, int y) {
            return alphas[level][y * (size >> level) + x] >= thresholds[level];
          }};
}

bool CoverageMask::Covers(Vec2f uv, int level) const {
  const int side = size(level);
  const glm::ivec2 at(glm::floor(uv * static_cast<float>(side)));
  const int i = WrapIndex(at.y, side, sampler_.wrap_v) * side +
                WrapIndex(at.x, side, sampler_.wrap_u);
  return words(level)[i / 32] << i % 32 < 0;
}

}  // namespace roadlens::render
