#include "render/shade/weather_noise.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "render/scene/noise.h"

namespace roadlens::render {

const Texture& WeatherNoise() {
  static const auto& texture = *new TexturePtr([] {
    constexpr int kSize = 256;
    const auto billows = [](Vec2f uv) {
      const Vec2f warp(Clouds(uv * 2.0F + 0.3F), Clouds(uv * 2.0F + 0.7F));
      return Clouds(uv + 0.012F * warp) +
             0.6F * Clouds(Vec2f(uv.x + uv.y, uv.y - uv.x) * 2.0F);
    };
    std::vector<float> sorted;
    for (int i = 0; i < kSize * kSize; i += 13)
      sorted.push_back(
          billows(Vec2f(glm::ivec2(i % kSize, i / kSize)) / float{kSize}));
    std::ranges::sort(sorted);
    return Texture::Generate(Texture::Kind::kData, kSize, [&](Vec2f uv) {
      const float value = billows(uv);
      const auto rank = static_cast<float>(
          std::ranges::lower_bound(sorted, value) - sorted.begin());
      const auto slope = [&](Vec2f step) {
        return 0.5F + 0.5F * (billows(uv + step) - billows(uv - step));
      };
      return Vec4f(rank / static_cast<float>(sorted.size()), slope({0.01F, 0}),
                   slope({0, 0.01F}), 0.5F + 0.5F * Clouds(uv * 2.0F + 0.5F));
    });
  }());
  return *texture;
}

}  // namespace roadlens::render
