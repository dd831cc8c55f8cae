#include "render/scene/texture.h"

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/parallel.h"

namespace roadlens::render {
namespace {

constexpr int kRowsPerRun = 32;

int32_t Pack(Texture::Kind kind, const Vec4f& texel, float alpha_gain) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::Full128<float> channels;
  const auto color = hn::FirstN(channels, 3);
  const auto one = hn::Set(channels, 1);
  auto value = hn::LoadU(channels, &texel.x) *
               hn::IfThenElse(color, one, hn::Set(channels, alpha_gain));
  value = hn::Clamp(value, hn::Zero(channels), one);
  if (kind != Texture::Kind::kData) {
    value = hn::IfThenElse(color, hn::Sqrt(value), value);
  }
  const auto rounded =
      hn::ConvertTo(hn::Full128<int32_t>(),
                    value * hn::Set(channels, 255) + hn::Set(channels, 0.5F));
  return hn::GetLane(hn::BitCast(hn::Full32<int32_t>(),
                                 hn::DemoteTo(hn::Full32<uint8_t>(), rounded)));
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
      if (kind != Texture::Kind::kCutout) {
        coarse[y * size + x] =
            0.25F *
            (corner[0] + corner[1] + corner[fine_size] + corner[fine_size + 1]);
        continue;
      }
      Vec3f color(0);
      float weights = 0;
      float alpha = 0;
      for (const int offset : {0, 1, fine_size, fine_size + 1}) {
        const Vec4f& texel = corner[offset];
        const float weight = texel.a + 1e-3F;
        color += Vec3f(texel) * weight;
        weights += weight;
        alpha += texel.a;
      }
      alpha *= AlphaJitter(x, y, size);
      coarse[y * size + x] = Vec4f(color / weights, alpha / 4);
    }
  }
  return coarse;
}

// The factor on alpha that makes `coverage` of the texels pass the cut-out
// test. Without it, foliage thins out with distance.
float CoverageGain(const std::vector<Vec4f>& texels, double coverage) {
  std::vector<float> alphas(texels.size());
  std::ranges::transform(texels, alphas.begin(), [](Vec4f t) { return t.a; });
  return 0.502F / std::max(AlphaAtCoverage(std::move(alphas), coverage), 0.02F);
}

}  // namespace

Texture::Texture(Kind kind, int size, const Sampler& sampler,
                 LevelSource source)
    : size_log2_(std::countr_zero(static_cast<unsigned>(size))),
      kind_(kind),
      sampler_(sampler),
      has_plain_sampler_(sampler == Sampler()) {
  int total = 0;
  for (int level = 0; level <= size_log2_; ++level) {
    level_offsets_[level] = total;
    total += ((size >> level) + 1) * ((size >> level) + 1);
  }
  texels_.resize(total);

  std::vector<Vec4f> linear;
  double coverage = 0;
  for (int level = 0; level <= size_log2_; ++level) {
    const int side = size >> level;
    float gain = 1;
    if (std::vector<Vec4f> given = source(side); !given.empty()) {
      linear = std::move(given);
      const auto covered = kind != Kind::kCutout
                               ? 0
                               : std::ranges::count_if(linear, [](Vec4f t) {
                                   return t.a >= 0.5F;
                                 });
      coverage = static_cast<double>(covered) / (side * side);
    } else {
      linear = Halve(kind, linear, side * 2);
      if (kind == Kind::kCutout) gain = CoverageGain(linear, coverage);
    }
    int32_t* packed = &texels_[level_offsets_[level]];
    ParallelRuns(side + 1, kRowsPerRun, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        const Vec4f* row = &linear[(y & (side - 1)) * side];
        for (int x = 0; x <= side; ++x) {
          packed[y * (side + 1) + x] = Pack(kind, row[x & (side - 1)], gain);
        }
      }
    });
  }
}

TexturePtr Texture::Generate(Kind kind, int size,
                             absl::FunctionRef<Vec4f(Vec2f uv)> texel) {
  const auto first_level = [&](int side) {
    if (side != size) return std::vector<Vec4f>();
    std::vector<Vec4f> linear(static_cast<size_t>(size) * size);
    const float texel_size = 1.0F / static_cast<float>(size);
    ParallelRuns(size, kRowsPerRun, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        for (int x = 0; x < size; ++x) {
          // Written in place: a copy would reload two halves as one, and stall.
          new (&linear[y * size + x])
              Vec4f(texel((Vec2f(x, y) + 0.5F) * texel_size));
        }
      }
    });
    return linear;
  };
  std::shared_ptr<Texture> texture(new Texture(kind, size, {}, first_level));
  if (kind != Kind::kCutout) return texture;
  const int size_log2 = texture->size_log2_;
  texture->mask_.emplace(
      size_log2, std::max(size_log2 - CoverageMask::kCoarsestSizeLog2, 0),
      Sampler(), [&](int level, int x, int y) {
        const auto side = static_cast<float>(size >> level);
        return texture->Covers(Vec2f(x, y) / side, level);
      });
  return texture;
}

TexturePtr Texture::FromPixels(std::span<const Pixels> levels,
                               const Options& options) {
  const int size = levels[0].side(options.max_size);
  const auto given_level = [&](int side) {
    const int level = LevelWithSide(levels, side);
    if (level < 0 && side != size) return std::vector<Vec4f>();
    std::vector<Vec4f> linear =
        Resample(levels[std::max(level, 0)], side, options.sampler);
    if (options.opaque) {
      for (Vec4f& texel : linear) texel.a = 1;
    }
    return linear;
  };
  std::shared_ptr<Texture> texture(
      new Texture(options.kind, size, options.sampler, given_level));
  if (options.kind == Kind::kCutout && options.alpha_cutoff) {
    const AlphaSource alpha{.levels = levels, .sampler = options.sampler};
    texture->alpha_cutoff_ = *options.alpha_cutoff;
    texture->mask_ = CoverageMask::Bake(
        {&alpha, 1}, options.opaque ? 0 : *options.alpha_cutoff,
        options.max_size);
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
