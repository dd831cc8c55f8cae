#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <vector>

#include "render/scene/noise.h"
#include "render/town/lettering.h"
#include "render/town/textures.h"

namespace roadlens::render {
namespace {

constexpr Vec2f kShopM(4.8F, 2.9F);

constexpr std::array<Vec3f, 8> kPaints = {{{0.02F, 0.02F, 0.022F},
                                           {0.015F, 0.065F, 0.04F},
                                           {0.17F, 0.018F, 0.018F},
                                           {0.3F, 0.3F, 0.3F},
                                           {0.015F, 0.035F, 0.11F},
                                           {0.075F, 0.04F, 0.02F},
                                           {0.6F, 0.57F, 0.48F},
                                           {0.05F, 0.055F, 0.06F}}};

constexpr std::array<std::string_view, kShopNames> kTrades = {
    "BAKERY",  "PHARMACY",  "CAFE",     "BOOKS",   "MARKET",   "FLOWERS",
    "HOTEL",   "OPTICIAN",  "PIZZERIA", "LAUNDRY", "BANK",     "HARDWARE",
    "SHOES",   "BARBER",    "DELI",     "GALLERY", "BISTRO",   "TRAVEL",
    "GROCERY", "RECORDS",   "TAILOR",   "NOODLES", "ANTIQUES", "CYCLES",
    "WINES",   "DENTIST",   "JEWELLER", "DINER",   "PHONES",   "TEA ROOM",
    "FASHION", "PRINT SHOP"};

Vec3f GoodsColor(int x, int y, uint32_t shop) {
  const float hue = CellValue(x, y, shop + 40);
  const Vec3f color = hue < 0.5F    ? Vec3f(0.17F, 0.16F, 0.14F)
                      : hue < 0.75F ? Vec3f(0.17F, 0.11F, 0.055F)
                      : hue < 0.88F ? Vec3f(0.15F, 0.045F, 0.035F)
                                    : Vec3f(0.05F, 0.08F, 0.12F);
  return color * (0.25F + 1.3F * CellValue(x, y, shop + 70));
}

// Shelves or a display in a dim room, under ceiling lamps and behind posters.
Vec3f ShopInterior(int shop, Vec2f at_m) {
  const auto bay = static_cast<int>(at_m.x / 1.2F);
  const float in_bay_m = at_m.x - 1.2F * static_cast<float>(bay);
  const float pick = CellValue(bay, shop, 30);
  if (pick < 0.22F && std::abs(in_bay_m - 0.6F) < 0.27F &&
      std::abs(at_m.y - 1.5F) < 0.38F) {
    const bool print = at_m.y < 1.45F && glm::fract(at_m.y * 11) < 0.4F;
    return at_m.y > 1.5F ? GoodsColor(bay, 0, shop) * 2.2F
                         : Vec3f(print ? 0.15F : 0.45F);
  }
  if (std::abs(at_m.y - 2.55F) < 0.03F && std::abs(in_bay_m - 0.6F) < 0.14F) {
    return {0.6F, 0.55F, 0.42F};
  }
  const Vec3f room =
      Vec3f(0.042F, 0.036F, 0.028F) *
      (0.5F + pick + 0.4F * Clouds(at_m * Vec2f(0.3F, 0.05F) + pick));
  const float shelf_m = shop % 2 == 0 ? 0.33F : 0.8F;
  if (at_m.y > (shop % 2 == 0 ? 2 : 1.65F) || pick > 0.8F) return room;
  const auto shelf = static_cast<int>(at_m.y / shelf_m);
  const float up = at_m.y / shelf_m - static_cast<float>(shelf);
  const float across =
      at_m.x / (0.3F * shelf_m) + 0.37F * static_cast<float>(shelf);
  const auto item = static_cast<int>(across);
  if (up * shelf_m < 0.035F) return room * 3.5F;
  const bool stocked =
      up < 0.95F * CellValue(item, shelf, shop) && glm::fract(across) < 0.8F;
  return stocked ? GoodsColor(item, shelf, shop) : room;
}

Vec4f ShopFront(int shop, Vec2f at_m) {
  const auto pane = static_cast<int>(at_m.x / 1.2F);
  const float in_pane_m = at_m.x - 1.2F * static_cast<float>(pane);
  const int door = shop % 4;
  const bool in_door = pane == door;
  // Display windows are two panes wide where the door leaves room.
  const bool left_bar = pane % 2 == 0 || in_door || pane == door + 1;
  const bool right_bar = pane % 2 == 1 || in_door || pane == door - 1;
  const float bar_m = in_door ? 0.11F : 0.05F;
  const float riser_m = in_door ? 0.25F : shop % 3 == 0 ? 0.2F : 0.5F;
  if (in_door && std::abs(in_pane_m - 0.2F) < 0.02F &&
      std::abs(at_m.y - 1.1F) < 0.22F) {
    return {0.5F, 0.5F, 0.5F, 1};
  }
  if (at_m.y < riser_m || at_m.y > kShopM.y - 0.07F ||
      std::abs(at_m.y - 2.25F) < 0.035F || (left_bar && in_pane_m < bar_m) ||
      (right_bar && in_pane_m > 1.2F - bar_m)) {
    return {kPaints[shop] * (0.75F + 0.25F * std::min(at_m.y * 3, 1.0F)), 1};
  }
  return {ShopInterior(shop, at_m) * (in_door ? 0.5F : 1), 0};
}

}  // namespace

TexturePtr ShopTexture(int size) {
  return Texture::Generate(Texture::Kind::kColor, size, [](Vec2f uv) {
    const Vec2f at = uv * Vec2f(kShopCells);
    const glm::ivec2 cell(at);
    return ShopFront(cell.y * kShopCells.x + cell.x,
                     (at - Vec2f(cell)) * kShopM);
  });
}

TexturePtr ShopSignTexture(int size) {
  std::vector<std::vector<Stroke>> names;
  for (const std::string_view trade : kTrades) names.push_back(Strokes(trade));
  // A board measures this many letter heights.
  constexpr Vec2f kBoard(15, 1.9F);
  return Texture::Generate(Texture::Kind::kColor, size, [&](Vec2f uv) {
    const Vec2f at = uv * Vec2f(kSignCells);
    const glm::ivec2 cell(at);
    const int sign = cell.y * kSignCells.x + cell.x;
    const Vec2f point = (at - Vec2f(cell) - 0.5F) * kBoard;
    // Pairs of rows share a paint, so that mipmaps mix fewer colours.
    const Vec3f& board = kPaints[(cell.y / 2 + 3 * cell.x) % kPaints.size()];
    if (std::abs(point.y) > 0.7F ||
        std::abs(point.x) > TextWidth(kTrades[sign]) / 2 + 0.2F) {
      return Vec4f(board, 1);
    }
    const Vec3f ink = board.g > 0.2F  ? kPaints[sign % 3]
                      : sign % 3 == 0 ? Vec3f(0.7F, 0.52F, 0.18F)
                                      : Vec3f(0.75F);
    const float distance = DistanceToStrokes(names[sign], point, 0.2F);
    return Vec4f(glm::mix(ink, board, glm::smoothstep(0.06F, 0.13F, distance)),
                 1);
  });
}

}  // namespace roadlens::render
