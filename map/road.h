#ifndef ROADLENS_MAP_ROAD_H_
#define ROADLENS_MAP_ROAD_H_

// Roads as read and repaired. Every s_m is a distance along the road from its
// start, never an offset into a section. t is metres to the left of the
// reference line. Lists are sorted by s_m. Except for sections, tunnels and
// bridges, no two records start together, and each lasts until the next.

#include <optional>
#include <string>
#include <vector>

#include "map/lane_type.h"
#include "map/profile.h"
#include "map/reference_line.h"

namespace roadlens::map {

// Names one lane of one section.
struct LaneRef {
  int road = 0;     // Index into Map::roads().
  int section = 0;  // Index into Road::sections, and CARLA's section_id.
  int lane = 0;     // OpenDRIVE's id: positive on the left.

  auto operator<=>(const LaneRef&) const = default;
};

// CARLA's LaneMarkingType values, then OpenDRIVE's "edge".
enum class MarkType {
  kOther,
  kBroken,
  kSolid,
  kSolidSolid,
  kSolidBroken,
  kBrokenSolid,
  kBrokenBroken,
  kBottsDots,
  kGrass,
  kCurb,
  kNone,
  kEdge,
};

// CARLA's LaneMarkingColor values, then OpenDRIVE's others.
enum class MarkColor {
  kWhite,
  kBlue,
  kGreen,
  kRed,
  kYellow,
  kOther,
  kOrange,
  kViolet,
  kBlack,
};

// One painted line, clipped to its mark's [s_m, end_s_m].
struct MarkLine {
  double s_m = 0;         // Where its first dash starts.
  double end_s_m = 0;     // Where it stops.
  double dash_m = 0;      // Unused if solid.
  double gap_m = 0;       // Zero if solid.
  double t_offset_m = 0;  // Of its middle, left of the lane's outer border.
  double width_m = 0;
  MarkColor color = MarkColor::kWhite;
};

// The marking of a lane's outer border.
struct Mark {
  double s_m = 0;
  double end_s_m = 0;
  MarkType type = MarkType::kNone;
  MarkColor color = MarkColor::kWhite;
  double width_m = 0;
  // All the paint: the file's own lines, or else the usual ones for `type`.
  // Botts' dots are short dashes. Empty for grass, kerbs, edges and none.
  std::vector<MarkLine> lines;
};

struct LaneHeight {
  double s_m = 0;
  double inner_m = 0;
  double outer_m = 0;
};

struct Lane {
  int id = 0;
  LaneType type = kLaneNone;
  // The file's own word in lower case, which tells apart the types that CARLA
  // calls none: "curb", "walking", "bus", "connectingramp" and so on.
  std::string type_name;
  // Motor traffic runs on it: what the manual calls a traffic lane.
  bool carries_traffic = false;
  bool level = false;  // Kept out of superelevation and shape.
  Profile width_m;     // Never negative. Also set for border-only lanes.
  Profile outer_t_m;   // The outer border, with the lane offset.
  std::vector<LaneHeight> heights;
  std::vector<Mark> marks;
  // In the direction of travel and in CARLA's order.
  std::vector<LaneRef> successors;
  std::vector<LaneRef> predecessors;
};

struct Section {
  double s_m = 0;
  double end_s_m = 0;  // Equal to s_m for a section that a later one replaces.
  // From the rightmost to the leftmost, by increasing id. The centre lane,
  // id 0, is always there; it has marks but no width.
  std::vector<Lane> lanes;
  // The id of the innermost level lane on each side; zero if there is none.
  int first_level_left = 0;
  int first_level_right = 0;

  // Null if there is none.
  const Lane* FindLane(int id) const;
  // The next lane towards the centre; the centre lane for itself. `lane` must
  // be an element of `lanes`.
  static const Lane& Inner(const Lane& lane) {
    return *(&lane + (lane.id < 0) - (lane.id > 0));
  }
};

struct RoadType {
  double s_m = 0;
  std::string type;  // In lower case: "town", "motorway", "rural", ...
  std::optional<double> max_speed_mps;  // Unset if unlimited or undefined.
};

// A tunnel or a bridge.
struct Structure {
  double s_m = 0;
  double end_s_m = 0;
};

// The height of the cross section at one s. Its pieces run over t, not s.
struct Shape {
  double s_m = 0;
  Profile height_m;
};

// What one end of a road joins. At most one index is set.
struct RoadLink {
  int road = -1;
  int junction = -1;
  bool at_end = false;  // It meets the end of `road`, not its start.
};

struct Road {
  std::string id;
  double length_m = 0;
  int junction = -1;  // Index into Map::junctions(), for a connecting road.
  bool left_hand_traffic = false;
  RoadLink predecessor;  // At s = 0.
  RoadLink successor;
  std::vector<Geometry> geometries;  // Never empty.
  Profile elevation_m;
  Profile superelevation_rad;  // Positive lifts the left side.
  Profile lane_offset_m;
  std::vector<Shape> shapes;
  std::vector<Section> sections;  // Never empty. Starts may be equal.
  std::vector<RoadType> types;
  std::vector<Structure> tunnels;
  std::vector<Structure> bridges;

  // Whether traffic in that lane moves towards greater s.
  bool RunsWithS(int lane_id) const {
    return (lane_id < 0) != left_hand_traffic;
  }
  int SectionIndexAt(double s_m) const {
    return static_cast<int>(&RecordAt(sections, s_m) - sections.data());
  }
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_ROAD_H_
