// Decides what each lane is paved with and what kind of place lines each road.

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "core/cancel.h"
#include "render/town/road_layout.h"

namespace roadlens::render {
namespace {

constexpr double kTownSpeedMps = 23;
constexpr double kMotorwaySpeedMps = 27;

bool IsSidewalk(const map::Lane& lane) {
  return lane.id != 0 &&
         (lane.type == map::kLaneSidewalk || lane.type_name == "walking" ||
          lane.type_name == "curb");
}

double GreatestWidth(const map::Lane& lane, const map::Section& section) {
  double width_m = 0;
  const std::vector<map::Cubic>& pieces = lane.width_m.pieces;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const double end_m =
        i + 1 < pieces.size() ? pieces[i + 1].s_m : section.end_s_m;
    width_m = std::max(width_m, pieces[i].Range(pieces[i].s_m, end_m).second);
  }
  return width_m;
}

bool HasMark(const map::Lane& lane, map::MarkType type) {
  return std::ranges::count(lane.marks, type, &map::Mark::type) > 0;
}

// What lies on one hand of a lane, out to the edge of the road.
struct Neighbours {
  Neighbours(const map::Section& section, const map::Lane& lane, int step) {
    bool first = true;
    for (int id = lane.id + step; section.FindLane(id) != nullptr; id += step) {
      const map::Lane& other = *section.FindLane(id);
      if (id == 0) continue;
      next_is_sidewalk |= first && IsSidewalk(other);
      sidewalk |= IsSidewalk(other);
      used |= other.type != map::kLaneNone && other.type != map::kLaneBorder;
      first = false;
    }
  }

  bool next_is_sidewalk = false;
  bool sidewalk = false;
  bool used = false;  // Something other than spare ground.
};

// Zero for spare ground, which is left to the terrain.
int PavingOf(const map::Road& road, const map::Section& section,
             const map::Lane& lane, double width_m) {
  if (lane.carries_traffic) return kTrafficLane;
  if (IsSidewalk(lane)) return kSidewalk;
  const Neighbours outside(section, lane, lane.id > 0 ? 1 : -1);
  const Neighbours inside(section, lane, lane.id > 0 ? -1 : 1);
  // The lanes of a junction overlap, so only what is behind a sidewalk there
  // may differ from asphalt.
  const bool apart = road.junction < 0 || inside.next_is_sidewalk;
  const bool spare = apart && !outside.used && (inside.used || inside.sidewalk);
  if (spare && lane.type == map::kLaneNone) return 0;
  if (spare && lane.type == map::kLaneBorder && width_m > 1.8) return kVerge;
  if (width_m < 0.8 && (outside.next_is_sidewalk || inside.next_is_sidewalk)) {
    return kGutter;
  }
  const bool kerbed = HasMark(lane, map::MarkType::kCurb) &&
                      HasMark(map::Section::Inner(lane), map::MarkType::kCurb);
  const bool island = lane.type == map::kLaneMedian ||
                      HasMark(lane, map::MarkType::kGrass) ||
                      (kerbed && lane.type != map::kLaneParking);
  const bool mown =
      lane.type == map::kLaneMedian || lane.type == map::kLaneBorder || kerbed;
  return apart && island && mown && width_m > 1 ? kVerge : kAsphalt;
}

std::vector<Band> BandsOf(const map::Road& road, const map::Section& section) {
  std::vector<Band> bands;
  for (const map::Lane& lane : section.lanes) {
    const double width_m = lane.id == 0 ? 0 : GreatestWidth(lane, section);
    const int paving =
        width_m > 1e-3 ? PavingOf(road, section, lane, width_m) : 0;
    if (paving == 0) continue;
    const double slices =
        road.shapes.empty() ? 1 : std::min(std::ceil(width_m / 0.6), 8.0);
    for (int slice = 0; slice < slices; ++slice) {
      bands.push_back({&lane,
                       static_cast<Paving>(paving),
                       width_m,
                       {slice / slices, (slice + 1) / slices}});
    }
  }
  return bands;
}

bool HasType(const map::Road& road, std::string_view prefix) {
  return std::ranges::any_of(road.types, [&](const map::RoadType& type) {
    return type.type.starts_with(prefix);
  });
}

bool HasSidewalk(const map::Road& road) {
  return std::ranges::any_of(road.sections.front().lanes, IsSidewalk);
}

bool FasterThan(const map::Road& road, double speed_mps) {
  return std::ranges::any_of(road.types, [&](const map::RoadType& type) {
    return type.max_speed_mps > speed_mps;
  });
}

bool LooksLikeMotorway(const map::Road& road) {
  if (HasType(road, "motorway")) return true;
  if (road.junction >= 0 || HasSidewalk(road)) return false;
  std::array<int, 2> traffic_lanes{};
  bool ramp = false;
  for (const map::Lane& lane : road.sections.front().lanes) {
    traffic_lanes[lane.id > 0] += lane.carries_traffic;
    ramp |= (lane.type & (map::kLaneOnRamp | map::kLaneOffRamp |
                          map::kLaneEntry | map::kLaneExit)) != 0;
  }
  const int abreast = std::ranges::max(traffic_lanes);
  return ramp || abreast >= 3 ||
         (abreast >= 2 && FasterThan(road, kMotorwaySpeedMps));
}

// Whether either end of `road` joins a road that passes `test`.
bool Joins(const map::Map& map, const map::Road& road,
           bool test(const map::Road&)) {
  return std::ranges::any_of(
      std::array{road.predecessor.road, road.successor.road},
      [&](int other) { return other >= 0 && test(map.roads()[other]); });
}

District DistrictOf(const Stretch& stretch, Side side) {
  const int outer = stretch.OuterBand(side, kCarriageway | kSidewalk);
  if (outer >= 0 && stretch.bands[outer].paving == kSidewalk) {
    const auto traffic_lanes =
        std::ranges::count_if(stretch.road->sections[stretch.section].lanes,
                              &map::Lane::carries_traffic);
    return stretch.bands[outer].width_m >= 3 || traffic_lanes >= 4
               ? District::kDowntown
               : District::kStreet;
  }
  const map::Road& road = *stretch.road;
  return (HasType(road, "town") || HasType(road, "lowspeed")) &&
                 !FasterThan(road, kTownSpeedMps)
             ? District::kSuburb
             : District::kRural;
}

}  // namespace

int Stretch::OuterBand(Side side, uint8_t pavings) const {
  for (int band = OuterBand(side); band >= 0 && band < std::ssize(bands);
       band += side == kRight ? 1 : -1) {
    if ((bands[band].paving & pavings) != 0) return band;
  }
  return -1;
}

std::vector<Stretch> ClassifyStretches(const map::Map& map) {
  std::vector<Stretch> stretches;
  for (const map::Road& road : map.roads()) {
    CancellationPoint();
    const bool motorway =
        LooksLikeMotorway(road) ||
        (!HasSidewalk(road) && Joins(map, road, LooksLikeMotorway));
    for (int index = 0; index < std::ssize(road.sections); ++index) {
      const map::Section& section = road.sections[index];
      Stretch stretch{&road, index, BandsOf(road, section)};
      if (stretch.bands.empty() || section.end_s_m <= section.s_m) continue;
      for (const Side side : kSides) {
        stretch.district[side] =
            motorway ? District::kMotorway : DistrictOf(stretch, side);
      }
      stretch.paved_corners =
          road.junction >= 0 && !motorway && Joins(map, road, HasSidewalk);
      stretches.push_back(std::move(stretch));
    }
  }
  return stretches;
}

}  // namespace roadlens::render
