#include "render/scene/noise.h"

#include <vector>

#include "core/random.h"

namespace roadlens::render {
namespace {

constexpr int kCloudSize = 128;

// Blends corner(x, y) over the lattice cell that holds `at`.
template <typename Corner>
double ValueNoise(Vec2 at, Corner corner) {
  const Vec2 cell = glm::floor(at);
  const Vec2 blend = glm::smoothstep(0.0, 1.0, at - cell);
  const auto x = static_cast<int>(cell.x);
  const auto y = static_cast<int>(cell.y);
  return 2 * glm::mix(glm::mix(corner(x, y), corner(x + 1, y), blend.x),
                      glm::mix(corner(x, y + 1), corner(x + 1, y + 1), blend.x),
                      blend.y) -
         1;
}

std::vector<float> MakeCloudTable() {
  std::vector<float> table(size_t{kCloudSize} * kCloudSize);
  double weight = 0.62;
  for (int cells = 4; cells <= kCloudSize; cells *= 2, weight *= 0.72) {
    for (int i = 0; i < kCloudSize * kCloudSize; ++i) {
      const glm::ivec2 texel(i % kCloudSize, i / kCloudSize);
      // Octaves are shifted so that their lattices do not line up.
      const Vec2 uv = Vec2(texel) / double{kCloudSize} + weight;
      table[i] += static_cast<float>(weight) * Blotches(uv, cells, cells);
    }
  }
  return table;
}

}  // namespace

float Blotches(Vec2f uv, int cells, uint32_t seed) {
  return static_cast<float>(
      ValueNoise(Vec2(uv) * static_cast<double>(cells), [&](int x, int y) {
        return CellValue(x & (cells - 1), y & (cells - 1), seed);
      }));
}

float Clouds(Vec2f uv) {
  static const auto& table = *new std::vector<float>(MakeCloudTable());
  const Vec2f at = (uv + 16.0F) * float{kCloudSize};
  const glm::ivec2 cell(at);
  const Vec2f blend = at - Vec2f(cell);
  const glm::ivec2 low = cell & (kCloudSize - 1);
  const glm::ivec2 high = (cell + 1) & (kCloudSize - 1);
  const auto row = [&](int y) {
    return glm::mix(table[y * kCloudSize + low.x],
                    table[y * kCloudSize + high.x], blend.x);
  };
  return glm::mix(row(low.y), row(high.y), blend.y);
}

double Landscape(Vec2 at_m, double size_m, uint64_t seed) {
  const auto salt = static_cast<uint32_t>(Mix(seed));
  return ValueNoise(at_m / size_m,
                    [&](int x, int y) { return CellValue(x, y, salt); });
}

}  // namespace roadlens::render
