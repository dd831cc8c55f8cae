#include "render/scene/texture.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <glm/exponential.hpp>

#include "core/parallel.h"
#include "render/scene/noise.h"

namespace roadlens::render {
namespace {

constexpr int kRowsPerRun = 32;

int32_t Pack(Texture::Kind kind, Vec4f texel) {
  texel = glm::clamp(texel, 0.0F, 1.0F);
  if (kind != Texture::Kind::kData) {
    texel = Vec4f(glm::sqrt(Vec3f(texel)), texel.a);
  }
  const glm::uvec4 bytes(texel * 255.0F + 0.5F);
  return static_cast<int32_t>(bytes.r | bytes.g << 8 | bytes.b << 16 |
                              bytes.a << 24);
}

// Box-filters to half the size. Cut-out colours are weighted by coverage, so
// that whatever fills the holes does not bleed into the leaves.
std::vector<Vec4f> Halve(Texture::Kind kind, const std::vector<Vec4f>& fine,
                         int fine_size) {
  const int size = fine_size / 2;
  std::vector<Vec4f> coarse(static_cast<size_t>(size) * size);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const Vec4f* corner = &fine[2 * y * fine_size + 2 * x];
      Vec3f color(0);
      float weights = 0;
      float alpha = 0;
      for (const int offset : {0, 1, fine_size, fine_size + 1}) {
        const Vec4f& texel = corner[offset];
        const float weight =
            kind == Texture::Kind::kCutout ? texel.a + 1e-3F : 1;
        color += Vec3f(texel) * weight;
        weights += weight;
        alpha += texel.a;
      }
      // Equal alphas would all pass the test or all fail it, whatever the gain.
      if (kind == Texture::Kind::kCutout)
        alpha *= 0.97F + 0.06F * CellValue(x, y, size);
      coarse[y * size + x] = Vec4f(color / weights, alpha / 4);
    }
  }
  return coarse;
}

// The factor on alpha that makes `coverage` of the texels pass the cut-out
// test (Castaño, 2010). Without it, foliage thins out with distance.
float CoverageGain(const std::vector<Vec4f>& texels, double coverage) {
  std::vector<float> alphas(texels.size());
  std::ranges::transform(texels, alphas.begin(), [](Vec4f t) { return t.a; });
  const auto last_covered =
      alphas.begin() +
      static_cast<ptrdiff_t>(coverage * static_cast<double>(alphas.size() - 1));
  std::ranges::nth_element(alphas, last_covered, std::greater());
  return 0.502F / std::max(*last_covered, 0.02F);
}

}  // namespace

std::shared_ptr<const Texture> Texture::Generate(
    Kind kind, int size, absl::FunctionRef<Vec4f(Vec2f uv)> texel) {
  std::shared_ptr<Texture> texture(new Texture);
  texture->size_log2_ = std::countr_zero(static_cast<unsigned>(size));
  int total = 0;
  for (int level = 0; level <= texture->size_log2_; ++level) {
    texture->level_offsets_[level] = total;
    total += (texture->size(level) + 1) * (texture->size(level) + 1);
  }
  texture->texels_.resize(total);

  std::vector<Vec4f> linear(static_cast<size_t>(size) * size);
  ParallelRuns(size, kRowsPerRun, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < size; ++x) {
        linear[y * size + x] =
            texel((Vec2f(x, y) + 0.5F) / static_cast<float>(size));
      }
    }
  });
  const auto covered =
      std::ranges::count_if(linear, [](Vec4f t) { return t.a >= 0.5F; });
  const double coverage = static_cast<double>(covered) / (size * size);

  for (int level = 0; level <= texture->size_log2_; ++level) {
    const int side = texture->size(level);
    Vec4f gain(1);
    if (level > 0) {
      linear = Halve(kind, linear, side * 2);
      if (kind == Kind::kCutout) gain.a = CoverageGain(linear, coverage);
    }
    int32_t* packed = &texture->texels_[texture->level_offsets_[level]];
    ParallelRuns(side + 1, kRowsPerRun, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        const Vec4f* row = &linear[(y & (side - 1)) * side];
        for (int x = 0; x <= side; ++x) {
          packed[y * (side + 1) + x] = Pack(kind, row[x & (side - 1)] * gain);
        }
      }
    });
  }
  return texture;
}

bool Texture::Covers(Vec2f uv, int level) const {
  const int side = size(level);
  const glm::ivec2 at =
      glm::ivec2(glm::floor(uv * static_cast<float>(side))) & (side - 1);
  // Alpha is the top byte, so a half or more sets the sign.
  return texels_[level_offsets_[level] + at.y * (side + 1) + at.x] < 0;
}

}  // namespace roadlens::render
