#include <algorithm>
#include <cmath>
#include <vector>

#include "render/scene/noise.h"
#include "render/town/textures.h"

namespace roadlens::render {
namespace {

struct SurfacePoint {
  Vec3f color;
  float height_m = 0;
  float roughness = 1;
};

SurfaceMaps MakeSurface(int size,
                        absl::FunctionRef<SurfacePoint(Vec2f)> point_at) {
  std::vector<Vec2f> relief(static_cast<size_t>(size) * size);
  const auto at = [&](Vec2f uv, int right, int up) -> Vec2f& {
    const glm::ivec2 texel =
        (glm::ivec2(uv * static_cast<float>(size)) + glm::ivec2(right, up)) &
        (size - 1);
    return relief[texel.y * size + texel.x];
  };
  SurfaceMaps maps;
  maps.albedo = Texture::Generate(Texture::Kind::kColor, size, [&](Vec2f uv) {
    const SurfacePoint point = point_at(uv);
    at(uv, 0, 0) = {point.height_m, point.roughness};
    return Vec4f(point.color, 1);
  });
  const auto span_m = static_cast<float>(2 * kGroundTileM / size);
  maps.relief = Texture::Generate(Texture::Kind::kData, size, [&](Vec2f uv) {
    const Vec3f normal =
        glm::normalize(Vec3f(at(uv, -1, 0).x - at(uv, 1, 0).x,
                             at(uv, 0, -1).x - at(uv, 0, 1).x, span_m));
    return Vec4f(0.5F + 0.5F * Vec2f(normal), at(uv, 0, 0).y, 1);
  });
  return maps;
}

TexturePtr MakeColor(int size, absl::FunctionRef<Vec3f(Vec2f)> color_at) {
  return Texture::Generate(Texture::Kind::kColor, size,
                           [&](Vec2f uv) { return Vec4f(color_at(uv), 1); });
}

TexturePtr MakeVariation(int size, absl::FunctionRef<Vec3f(Vec2f)> gain_at) {
  return Texture::Generate(Texture::Kind::kData, size, [&](Vec2f uv) {
    return Vec4f(gain_at(uv) / 2.0F, 1);
  });
}

// Rectangular stones in rows, with every other row shifted by `stagger`.
struct Stone {
  Stone(Vec2f uv, glm::ivec2 counts, float stagger) {
    Vec2f at = uv * Vec2f(counts);
    const auto row = static_cast<int>(at.y);
    at.x += stagger * static_cast<float>(row & 1);
    const auto column = static_cast<int>(at.x);
    shade = 2 * CellValue(column % counts.x, row, 5) - 1;
    hue = 2 * CellValue(column % counts.x, row, 6) - 1;
    inside = at - Vec2f(column, row);
    const Vec2f margin = glm::min(inside, 1.0F - inside) / Vec2f(counts);
    joint_distance = std::min(margin.x, margin.y);
  }

  float shade;  // These two are in [-1, 1).
  float hue;
  Vec2f inside;          // From 0 to 1 across the stone.
  float joint_distance;  // In uv.
};

// 1 on a wandering net of lines, the edges of warped Voronoi cells.
float Cracks(Vec2f uv, int cells, float width) {
  const Vec2f warp(Clouds(uv * 2.0F), Clouds(uv * 2.0F + 0.43F));
  const Vec2f at = (uv + 1.0F) * static_cast<float>(cells) + 0.16F * warp;
  float nearest = 9;
  float second = 9;
  for (int i = 0; i < 4; ++i) {
    const glm::ivec2 cell = glm::ivec2(at - 0.5F) + glm::ivec2(i & 1, i >> 1);
    const glm::ivec2 id = cell % cells;
    const Vec2f jitter(CellValue(id.x, id.y, 1), CellValue(id.x, id.y, 2));
    const float distance =
        glm::distance(at, Vec2f(cell) + 0.2F + 0.6F * jitter);
    second = std::min(second, std::max(nearest, distance));
    nearest = std::min(nearest, distance);
  }
  return 1 - glm::smoothstep(0.0F, width, second - nearest);
}

SurfacePoint Asphalt(Vec2f uv) {
  const float grit = Grain(uv, 512, 1);
  const float chip = std::max(0.0F, Grain(uv, 512, 2) - 0.9F) * 10;
  const float mottle = Clouds(uv * 5.0F);
  const float gain = 1 + 0.24F * grit + 0.09F * Grain(uv, 256, 3) +
                     0.7F * chip + 0.1F * mottle;
  return {.color = Vec3f(0.108F, 0.107F, 0.105F) * gain,
          .height_m = 0.0013F * grit + 0.001F * mottle,
          .roughness = 0.9F + 0.06F * mottle - 0.15F * chip};
}

// Trench repairs and manhole covers, on a grid of lanes 4 m wide.
float Repairs(Vec2f uv) {
  constexpr Vec2f kPlotM(4, 8);
  const Vec2f at = uv * 32.0F / kPlotM;
  const glm::ivec2 plot(at);
  const Vec2f from_middle_m = (at - Vec2f(plot) - 0.5F) * kPlotM;
  const auto pick = [&](uint32_t seed) {
    return CellValue(plot.x, plot.y, seed);
  };
  if (pick(15) > 0.88F) {
    const float radius_m = glm::length(from_middle_m - Vec2f(pick(16), 0));
    return radius_m > 0.42F ? 1 : radius_m > 0.34F ? 1.3F : 0.55F;
  }
  if (pick(15) > 0.11F) return 1;
  const Vec2f out_m = glm::abs(from_middle_m - Vec2f(pick(16) - 0.5F, 0)) -
                      Vec2f(0.45F + pick(17), 0.7F + 3 * pick(18));
  const float outside_m = std::max(out_m.x, out_m.y);
  return outside_m > 0        ? 1
         : outside_m > -0.07F ? 0.66F
                              : 0.7F + 0.2F * pick(19);
}

}  // namespace

SurfaceMaps AsphaltMaps(int size) { return MakeSurface(size, Asphalt); }

TexturePtr LaneTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const float off_middle = std::abs(uv.x - 0.5F);
    const float oil = 1 - glm::smoothstep(0.0F, 0.15F, off_middle);
    const float tyres =
        1 - glm::smoothstep(0.0F, 0.15F, std::abs(off_middle - 0.24F));
    const float streaks = Clouds({uv.x * 3, 0.3F});
    return Asphalt(uv).color *
           (1 - 0.17F * oil + 0.11F * tyres + 0.04F * streaks);
  });
}

TexturePtr SlabTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const Stone slab(uv, {4, 6}, 0.5F);
    const float face = glm::smoothstep(0.0006F, 0.0032F, slab.joint_distance);
    const float rim = glm::smoothstep(0.0F, 0.02F, slab.joint_distance);
    const float grit = Grain(uv, 512, 4);
    const float spot = Grain(uv, 128, 7) > 0.996F ? 0.6F : 1;
    const float gain = (1 + 0.12F * slab.shade + 0.1F * grit +
                        0.13F * Clouds(uv * 2.0F + slab.hue)) *
                       (0.42F + 0.5F * face + 0.08F * rim) * spot;
    return Vec3f(0.27F, 0.255F, 0.23F + 0.008F * slab.hue) * gain;
  });
}

TexturePtr PaverTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const Stone paver(uv, {12, 20}, 0.5F);
    const float face = glm::smoothstep(0.0F, 0.004F, paver.joint_distance);
    return Vec3f(0.225F + 0.012F * paver.hue, 0.21F, 0.19F) *
           (1 + 0.14F * paver.shade + 0.06F * Grain(uv, 256, 8) +
            0.08F * Clouds(uv)) *
           (0.55F + 0.45F * face);
  });
}

TexturePtr KerbTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const Stone stone({uv.x, 0.5F}, {4, 1}, 0);
    const float face = glm::smoothstep(0.001F, 0.005F, stone.joint_distance);
    return Vec3f(0.34F, 0.33F, 0.31F) *
           (1 + 0.09F * stone.shade + 0.1F * Grain(uv, 256, 9) +
            0.13F * Clouds(uv * 2.0F)) *
           (0.45F + 0.55F * face);
  });
}

TexturePtr GrassTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const float tufts = Blotches(uv, 64, 25);
    const float blades = Grain(uv, 512, 10);
    const float straw = glm::smoothstep(
        0.1F, 1.3F, 0.5F * Blotches(uv, 32, 26) + 0.8F * Grain(uv, 256, 11));
    return glm::mix(Vec3f(0.078F, 0.112F, 0.036F), Vec3f(0.19F, 0.18F, 0.075F),
                    straw) *
           (1 + 0.28F * tufts + 0.35F * blades);
  });
}

TexturePtr WornPaintTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const float grit = Grain(uv, 256, 12);
    const float wear = glm::smoothstep(
        0.1F, 1.2F,
        0.55F * Clouds(uv) + 0.55F * Clouds(uv * 5.0F) + 0.45F * grit);
    return Vec3f(glm::mix(0.88F + 0.1F * grit, 0.25F, wear));
  });
}

TexturePtr RoadWearTexture(int size) {
  return MakeVariation(size, [](Vec2f uv) {
    const float age = Clouds(uv + 0.21F);
    const float cracked = glm::smoothstep(0.05F, 0.3F, Clouds(uv + 0.57F));
    const float tar = cracked > 0 ? cracked * Cracks(uv, 7, 0.02F) : 0;
    const float oil = glm::smoothstep(0.65F, 1.1F, Clouds(uv * 4.0F + 0.7F));
    return Vec3f(1 + 0.012F * age, 1, 1 - 0.02F * age) *
           (1 + 0.15F * age + 0.09F * Clouds({uv.x * 8, uv.y})) *
           (1 - 0.45F * tar) * (1 - 0.25F * oil) * Repairs(uv);
  });
}

TexturePtr StainTexture(int size) {
  return MakeVariation(size, [](Vec2f uv) {
    const float stain = glm::smoothstep(0.3F, 1.0F, Clouds(uv * 2.0F + 0.4F));
    return (1.02F + 0.11F * Clouds(uv)) *
           (1.0F - stain * Vec3f(0.17F, 0.18F, 0.2F));
  });
}

TexturePtr MeadowTexture(int size) {
  return MakeVariation(size, [](Vec2f uv) {
    const float dry =
        glm::smoothstep(-0.5F, 0.9F,
                        0.45F * Clouds(uv) + 0.4F * Blotches(uv, 32, 27) +
                            0.35F * Blotches(uv, 128, 28));
    return glm::mix(Vec3f(0.9F, 0.95F, 0.9F), Vec3f(1.45F, 1.16F, 1.3F), dry) *
           (1 + 0.12F * Blotches(uv, 64, 29) + 0.1F * Grain(uv, 256, 30));
  });
}

TexturePtr ConcreteTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    return Vec3f(0.88F + 0.04F * Clouds(uv) + 0.05F * Grain(uv, 128, 13));
  });
}

TexturePtr RoofTileTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const Stone tile(uv, {4, 4}, 0.5F);
    const float lap = 1 - 0.6F * glm::smoothstep(0.7F, 1.0F, tile.inside.y);
    const float roll = 0.8F + 0.8F * tile.inside.x * (1 - tile.inside.x);
    return Vec3f((0.88F + 0.12F * tile.shade) * lap * roll);
  });
}

TexturePtr BarkTexture(int size) {
  return MakeColor(size, [](Vec2f uv) {
    const float furrow = std::abs(Clouds({uv.x * 4, uv.y}));
    return Vec3f(0.42F + 0.5F * glm::smoothstep(0.0F, 0.5F, furrow) +
                 0.08F * Grain(uv, 128, 14));
  });
}

}  // namespace roadlens::render
