#ifndef ROADLENS_RENDER_TOWN_ROAD_LAYOUT_H_
#define ROADLENS_RENDER_TOWN_ROAD_LAYOUT_H_

// A map's roads cut into short spans, with what each part is made of.

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "map/map.h"
#include "render/town/limits.h"
#include "render/town/polygon.h"

namespace roadlens::render {

// Bits, so that queries can name several.
enum Paving : uint8_t {
  kTrafficLane = 1,
  kAsphalt = 2,  // Shoulders, and parking and cycle lanes.
  kGutter = 4,
  kSidewalk = 8,
  kVerge = 16,
};
inline constexpr uint8_t kCarriageway = kTrafficLane | kAsphalt | kGutter;
inline constexpr uint8_t kAnyPaving = kCarriageway | kSidewalk | kVerge;

// What lines one side of a road, from the most built up.
enum class District : uint8_t {
  kDowntown,
  kStreet,  // These two have a sidewalk.
  kSuburb,
  kRural,
  kMotorway,
};

// Indexes the arrays that hold something for each side, looking along s.
enum Side : uint8_t { kRight, kLeft };
inline constexpr std::array<Side, 2> kSides = {kRight, kLeft};

// A lane, or a lengthwise slice of one whose cross section is curved.
struct Band {
  const map::Lane* lane;
  Paving paving;
  double width_m;                     // The lane's greatest.
  std::array<double, 2> share{0, 1};  // Of the lane's width, from its right.
};

// One lane section.
struct Stretch {
  const map::Road* road;
  int section;
  std::vector<Band> bands;  // From right to left; never empty.
  std::array<District, 2> district;
  // It is in a junction of streets with sidewalks, whose corners are paved.
  bool paved_corners = false;

  int OuterBand(Side side) const {
    return side == kRight ? 0 : static_cast<int>(bands.size()) - 1;
  }
  // The outermost band with one of `pavings`, or -1.
  int OuterBand(Side side, uint8_t pavings) const;
};

// The road across one s.
struct Station {
  double s_m;
  Vec2 left;                                 // A unit vector.
  std::vector<std::array<Vec3, 2>> edges_m;  // By band and side.

  Vec2 Outward(Side side) const { return side == kLeft ? left : -left; }
  const Vec3& Edge(Side side) const {
    return (side == kRight ? edges_m.front() : edges_m.back())[side];
  }
};

// How far the straight line between a span's ends strays from the road.
inline constexpr double kSpanErrorM = 0.2;
inline constexpr double kSpanHeightErrorM = 0.02;

// A few metres of a stretch. Near by it is drawn through all its stations, and
// from afar through the first and last, which its neighbours share.
struct Span {
  int stretch;
  std::vector<Station> stations;
  bool in_tunnel = false;
  bool on_bridge = false;  // As the map declares.
  bool sunk = false;       // It has a sidewalk that is sunk under another road.

  Vec3 Middle() const;

  struct End {
    const Station& station;
    Vec3 out;  // A level unit vector.
  };
  std::array<End, 2> Ends() const {
    return {{{stations.front(), {-RightOf(stations.front().left), 0}},
             {stations.back(), {RightOf(stations.back().left), 0}}}};
  }
};

struct RoadLayout {
  std::vector<Stretch> stretches;
  std::vector<Span> spans;  // By road, then by s.

  const Stretch& StretchOf(const Span& span) const {
    return stretches[span.stretch];
  }
};

// The sections of `map` that have something to draw.
std::vector<Stretch> ClassifyStretches(const map::Map& map);

// The result points into `map`.
absl::StatusOr<RoadLayout> LayOutRoads(const map::Map& map, double tolerance_m,
                                       TownLedger& ledger);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_ROAD_LAYOUT_H_
