#ifndef ROADLENS_RENDER_TOWN_LETTERING_H_
#define ROADLENS_RENDER_TOWN_LETTERING_H_

#include <span>
#include <string_view>
#include <vector>

#include "core/vector.h"

namespace roadlens::render {

struct Stroke {
  Vec2f from;
  Vec2f to;
};

// The pen strokes of a line of capitals and digits, one unit tall and centred
// on the origin, with x to the right and y up. Other characters are spaces.
std::vector<Stroke> Strokes(std::string_view text);

// The width of that line.
float TextWidth(std::string_view text);

// How far `point` is from the nearest stroke, up to `limit`.
float DistanceToStrokes(std::span<const Stroke> strokes, Vec2f point,
                        float limit);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_LETTERING_H_
