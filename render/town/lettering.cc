#include "render/town/lettering.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace roadlens::render {
namespace {

constexpr float kGlyphWidth = 0.6F;
constexpr float kAdvance = 0.88F;

// Each pair of digits is a point, x from 0 to 6 and y from 0 to 8. A space
// lifts the pen.
constexpr std::array<std::string_view, 26> kLetters = {
    "003860 1353",
    "000848575544 04446361500000",
    "6657482817060211204051 5162",
    "00083857656351300000",
    "60000868 0454",
    "000868 0454",
    "665748281706021120405162 626434",
    "0008 6068 0464",
    "3038 1050 1858",
    "58524130201102",
    "0008 6803 2560",
    "080060",
    "0008326860",
    "00086068",
    "20110206172848576662514020",
    "0008486765544404",
    "20110206172848576662514020 4260",
    "0008486765544404 3460",
    "67482817061524445362514020 2001",
    "0868 3830",
    "0802112040516268",
    "083068",
    "0810365068",
    "0068 0860",
    "083468 3430",
    "08680060"};
constexpr std::array<std::string_view, 10> kDigits = {
    "20110206172848576662514020",
    "163830",
    "06172848576665540060",
    "0728485756554434 44536251402001",
    "50580262",
    "5818042545546362514020 2001",
    "57482817060211204051626354452503",
    "086820",
    "2415172848575544241302112040516253 5344",
    "11204051626657482817060514234365"};

std::string_view Glyph(char c) {
  if (c >= 'A' && c <= 'Z') return kLetters[c - 'A'];
  if (c >= '0' && c <= '9') return kDigits[c - '0'];
  return {};
}

}  // namespace

float TextWidth(std::string_view text) {
  return kAdvance * (static_cast<float>(text.size()) - 1) + kGlyphWidth;
}

std::vector<Stroke> Strokes(std::string_view text) {
  std::vector<Stroke> strokes;
  Vec2f corner(-TextWidth(text) / 2, -0.5F);
  for (const char c : text) {
    const std::string_view glyph = Glyph(c);
    const auto point = [&](size_t i) {
      return corner + Vec2f(glyph[i] - '0', glyph[i + 1] - '0') *
                          Vec2f(kGlyphWidth / 6, 1.0F / 8);
    };
    for (size_t i = 0; i + 3 < glyph.size(); i += 2) {
      if (glyph[i + 2] == ' ') {
        ++i;
      } else if (point(i) != point(i + 2)) {
        strokes.push_back({point(i), point(i + 2)});
      }
    }
    corner.x += kAdvance;
  }
  return strokes;
}

float DistanceToStrokes(std::span<const Stroke> strokes, Vec2f point,
                        float limit) {
  float nearest = limit;
  for (const auto& [from, to] : strokes) {
    if (std::abs(from.x - point.x) > kGlyphWidth + limit) continue;
    const Vec2f along = to - from;
    const float share = std::clamp(
        glm::dot(point - from, along) / glm::dot(along, along), 0.0F, 1.0F);
    nearest = std::min(nearest, glm::distance(point, from + share * along));
  }
  return nearest;
}

}  // namespace roadlens::render
