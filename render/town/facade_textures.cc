#include <algorithm>
#include <array>
#include <cmath>

#include "render/scene/noise.h"
#include "render/town/textures.h"

namespace roadlens::render {
namespace {

constexpr Vec2f kCellM(kBayM, kFloorM);
constexpr float kFrameM = 0.065F;
constexpr Vec3f kStone(0.5F, 0.47F, 0.41F);

// `at` counts bays and floors, and the result repeats every `period` of them.
Vec3f Brick(Vec2f at, int period, Vec3f clay, Vec3f mortar) {
  // Four texels to a course at the default size, so that joints do not beat.
  constexpr glm::ivec2 kBricks(11, 32);
  Vec2f bond = at * Vec2f(kBricks);
  const auto course = static_cast<int>(bond.y);
  bond.x += 0.5F * static_cast<float>(course & 1);
  const auto brick = static_cast<int>(bond.x);
  const float firing = CellValue(brick % (kBricks.x * period), course, 20);
  const Vec2f inside = bond - Vec2f(brick, course);
  const Vec3f face = clay * (0.78F + 0.42F * firing) *
                     Vec3f(1, 0.92F + 0.2F * firing, 1.1F - 0.2F * firing);
  return glm::mix(face, mortar,
                  inside.y < 0.25F || inside.x < 0.08F ? 0.6F : 0);
}

Vec3f WallColor(Facade facade, Vec2f at, int period) {
  const Vec2f uv = at / static_cast<float>(period);
  // A blank wall repeats too often for stains, and has a variation map.
  const float weathering = period > 1 ? Clouds({uv.x * 2, uv.y}) : 0;
  const float grit = Grain(at, 128, 21);
  switch (facade) {
    case Facade::kRedBrick:
      return Brick(at, period, {0.22F, 0.092F, 0.062F}, {0.33F, 0.29F, 0.25F}) *
             (1 + 0.14F * weathering + 0.07F * grit);
    case Facade::kBuffBrick:
      return Brick(at, period, {0.36F, 0.275F, 0.185F}, {0.3F, 0.28F, 0.24F}) *
             (1 + 0.13F * weathering + 0.06F * grit);
    case Facade::kPanel: {
      const glm::ivec2 panel(at);
      const Vec2f inside_m = (at - Vec2f(panel)) * kCellM;
      const bool joint = inside_m.x < 0.035F || inside_m.y < 0.035F;
      return Vec3f(0.4F + 0.09F * CellValue(panel.x, panel.y, 22)) *
             (joint ? 0.4F : 1 + 0.14F * weathering + 0.07F * grit);
    }
    case Facade::kCurtainWall:
      return Vec3f(0.16F, 0.18F, 0.2F) * (1 + 0.05F * weathering);
    default:
      return Vec3f(0.58F) * (1 + 0.13F * weathering + 0.04F * grit);
  }
}

// What shows through a window: a dim room, with a blind or curtains in some.
// `at` runs from (-1, 0) to (1, 1) over the opening.
Vec3f Room(Facade facade, glm::ivec2 cell, Vec2f at) {
  const float dressing = CellValue(cell.x, cell.y, 23);
  const float drawn = CellValue(cell.x, cell.y, 24);
  if (facade == Facade::kCurtainWall) {
    const float blind = dressing < 0.3F && at.y > drawn ? 1.8F : 1;
    return Vec3f(0.035F, 0.06F, 0.08F) * (0.8F + 0.5F * drawn) * blind;
  }
  // The lintel shades whatever hangs just inside.
  const Vec3f cloth =
      Vec3f(0.3F, 0.28F + 0.02F * drawn, 0.22F + 0.08F * drawn) *
      (1 - 0.55F * glm::smoothstep(0.7F, 1.0F, at.y));
  if (dressing < 0.3F && at.y > 0.2F + 0.65F * drawn) return cloth;
  if (dressing > 0.65F && std::abs(at.x) > 0.15F + 0.6F * drawn) {
    return cloth * (0.65F + 0.2F * std::sin(38 * at.x));
  }
  return Vec3f(0.016F, 0.018F, 0.02F) * (0.6F + 1.2F * drawn + 0.6F * at.y);
}

// `at_m` is measured from the middle of the bay's floor.
Vec4f Window(Facade facade, glm::ivec2 cell, Vec2f at_m) {
  const WindowShape shape = WindowOf(facade);
  const float height_m = shape.head_m - shape.sill_m;
  const Vec2f at(2 * at_m.x / shape.width_m,
                 (at_m.y - shape.sill_m) / height_m);
  const float pane_m = shape.width_m / static_cast<float>(shape.panes);
  const float pane = glm::fract((at_m.x + shape.width_m / 2) / pane_m);
  const bool sash = facade == Facade::kRedBrick;
  const bool modern = facade >= Facade::kPanel;
  const float transom = modern ? 0 : sash ? 0.5F : 0.72F;
  const float edge_m = std::min({(1 - std::abs(at.x)) * shape.width_m / 2,
                                 at.y * height_m, (1 - at.y) * height_m});
  const float bar_m = std::min(std::min(pane, 1 - pane) * pane_m,
                               std::abs(at.y - transom) * height_m);
  if (edge_m > kFrameM && bar_m > kFrameM / 2) {
    return {Room(facade, cell, at), 0};
  }
  const bool dark = modern || facade == Facade::kBuffBrick;
  return {Vec3f(dark ? 0.07F : 0.68F) * (edge_m < 0.02F ? 0.35F : 1), 1};
}

// The wall of a bay, with the dressings and stains around its window.
Vec3f Surround(Facade facade, Vec3f wall, Vec2f at_m, Vec2f uv) {
  const WindowShape shape = WindowOf(facade);
  const float beside_m = std::abs(at_m.x) - shape.width_m / 2;
  const float above_m = at_m.y - shape.head_m;
  const float below_m = shape.sill_m - at_m.y;
  if (facade == Facade::kCurtainWall) return wall;
  if (below_m > 0 && beside_m < 0.12F) {
    if (below_m < 0.09F) return kStone;
    const float run_off = 0.6F + 0.5F * Clouds({uv.x * 12, uv.y});
    return wall * (1 - 0.4F * run_off * std::max(0.0F, 1 - below_m / 0.85F));
  }
  if (below_m > 0) return wall;
  if (facade <= Facade::kBuffBrick && beside_m < 0.14F && above_m > 0 &&
      above_m < 0.24F) {
    return glm::mix(wall, kStone, 0.88F);
  }
  const float outside_m = std::max(beside_m, above_m);
  if (facade == Facade::kPlaster && outside_m < 0.2F) {
    return wall * (outside_m < 0.17F ? 1.2F : 0.72F);
  }
  if (facade == Facade::kShuttered && above_m < 0 && beside_m < 0.52F) {
    const bool stile = std::abs(beside_m - 0.27F) > 0.19F;
    const bool slat = glm::fract(at_m.y * 10) < 0.5F;
    return Vec3f(0.09F, 0.13F, 0.12F) * (stile || slat ? 1 : 0.55F);
  }
  return wall;
}

}  // namespace

WindowShape WindowOf(Facade facade) {
  static constexpr std::array<WindowShape, kFacadeCount> kShapes = {{
      {1.25F, 0.8F, 2.65F, 2},
      {1.9F, 0.85F, 2.6F, 3},
      {1.3F, 0.75F, 2.7F, 2},
      {1.1F, 0.9F, 2.5F, 2},
      {2.4F, 0.95F, 2.65F, 3},
      {2.96F, 0.55F, 3.15F, 2},
  }};
  return kShapes[static_cast<int>(facade)];
}

TexturePtr FacadeTexture(Facade facade, int size) {
  const WindowShape shape = WindowOf(facade);
  return Texture::Generate(Texture::Kind::kColor, size, [&](Vec2f uv) {
    const Vec2f at = uv * float{kFacadeCells};
    const glm::ivec2 cell(at);
    const Vec2f at_m = (at - Vec2f(cell) - Vec2f(0.5F, 0)) * kCellM;
    if (std::abs(at_m.x) < shape.width_m / 2 && at_m.y > shape.sill_m &&
        at_m.y < shape.head_m) {
      return Window(facade, cell, at_m);
    }
    return Vec4f(
        Surround(facade, WallColor(facade, at, kFacadeCells), at_m, uv), 1);
  });
}

TexturePtr BlankWallTexture(Facade facade, int size) {
  return Texture::Generate(Texture::Kind::kColor, size, [&](Vec2f uv) {
    return Vec4f(WallColor(facade, uv, 1), 1);
  });
}

}  // namespace roadlens::render
