#include <cmath>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "map/read_parts.h"

namespace roadlens::map {
namespace {

// One side of a section. After a single-sided section, the other side's element
// goes on serving.
struct Side {
  Node node;
  double base_s_m = 0;
  bool inherited = false;  // From the section before.
  bool continues = false;  // Into the section after.
};

struct SectionEntry {
  double s_m = 0;
  Node node;
  Side sides[2];  // Right, left.
};

struct LaneEntry {
  int id = 0;
  Node node;
  Side side;
};

bool CarriesTraffic(const Lane& lane) {
  constexpr LaneMask kTypes = kLaneDriving | kLaneBidirectional | kLaneEntry |
                              kLaneExit | kLaneOffRamp | kLaneOnRamp;
  // CARLA has no types for these three.
  return (lane.type & kTypes) != 0 || lane.type_name == "connectingramp" ||
         lane.type_name == "sliplane" || lane.type_name == "bus";
}

size_t CountPieces(const Profile& profile, const Section& section) {
  if (profile.pieces.empty()) return 1;
  return 1 + (&RecordAt(profile.pieces, section.end_s_m) -
              &RecordAt(profile.pieces, section.s_m));
}

Profile PaidSum(Source& source, const Profile& first, double factor,
                const Profile& second, const Section& section) {
  if (!source.Steps(CountPieces(first, section) +
                    CountPieces(second, section))) {
    return {};
  }
  return Sum(first, factor, second, section.s_m, section.end_s_m);
}

// Replaces the stretches where `width_m` is negative by zero.
void ClampWidth(Source& source, const Section& section, Profile& width_m) {
  std::vector<Cubic> pieces;
  double least_m = 0;
  for (size_t i = 0; i < width_m.pieces.size(); ++i) {
    const Cubic& piece = width_m.pieces[i];
    const double from_m = std::max(piece.s_m, section.s_m);
    const double to_m = NextStart(width_m.pieces, from_m, section.end_s_m);
    const double low_m = from_m < to_m ? piece.Range(from_m, to_m).first : 0;
    if (low_m >= -kRoundingM) {
      if (least_m < 0) pieces.push_back(piece);
      continue;
    }
    if (least_m == 0) pieces.assign(&piece - i, &piece);
    least_m = std::min(least_m, low_m);
    if (!source.ledger().Charge(&BuildWork::terms, 3 * kCrossingSteps)) return;
    std::vector<double> ends_m = {from_m};
    piece.AppendCrossings(0, from_m, to_m, ends_m);
    ends_m.push_back(to_m);
    for (size_t j = 1; j < ends_m.size(); ++j) {
      if (ends_m[j - 1] == ends_m[j]) continue;
      const bool positive = piece.At((ends_m[j - 1] + ends_m[j]) / 2) > 0;
      pieces.push_back(positive ? piece.About(ends_m[j - 1])
                                : Cubic{ends_m[j - 1]});
    }
    width_m.error += 16 * kUnitRoundoff * piece.Magnitude(to_m);
  }
  if (least_m == 0) return;
  source.NoteRepair(
      absl::StrFormat("width falls to %.3g m; held at zero", least_m));
  width_m.pieces = std::move(pieces);
}

// Sets the lane's width and outer border, given those of the lanes inside it.
void ReadWidth(Source& source, const LaneEntry& entry, const Section& section,
               const Lane& centre, Lane& lane) {
  const double side = lane.id > 0 ? 1 : -1;
  const Profile& inner_m = Section::Inner(lane).outer_t_m;
  const bool by_border =
      !entry.node.child("width") && entry.node.child("border");
  lane.width_m = source.ReadProfile(
      entry.node, {.name = by_border ? "border" : "width",
                   .start_field = "sOffset",
                   .base_s_m = entry.side.base_s_m,
                   .from_m = section.s_m,
                   .to_m = section.end_s_m,
                   .shared = entry.side.inherited || entry.side.continues});
  if (by_border) {
    const Profile outer_m =
        PaidSum(source, centre.outer_t_m, 1, lane.width_m, section);
    lane.width_m = side > 0 ? PaidSum(source, outer_m, -1, inner_m, section)
                            : PaidSum(source, inner_m, -1, outer_m, section);
  } else if (lane.width_m.pieces.empty()) {
    source.NoteRepair("the lane has no width or border; given no width");
  }
  ClampWidth(source, section, lane.width_m);
  lane.outer_t_m = PaidSum(source, inner_m, side, lane.width_m, section);
}

void ReadLaneRecords(Source& source, const LaneEntry& entry,
                     const Section& section, Lane& lane) {
  const auto start = [&](Node node) {
    return entry.side.base_s_m + source.Distance(node, "sOffset");
  };
  for (const Node node : entry.node.children("height")) {
    if (!source.Record()) return;
    const bool old = !node.attribute("inner") && node.attribute("heightInner");
    if (old)
      source.NoteRepair("heightInner and heightOuter read as inner and outer");
    lane.heights.push_back(
        {start(node), source.Distance(node, old ? "heightInner" : "inner"),
         source.Distance(node, old ? "heightOuter" : "outer")});
  }
  const bool shared = entry.side.inherited || entry.side.continues;
  source.Tidy(lane.heights, "height", section.s_m, section.end_s_m, shared);
  lane.marks = ReadMarks(source, entry.node, lane.id, entry.side.base_s_m,
                         section, shared);
}

void ReadCentreLane(Source& source, const LaneEntry& entry, const Road& road,
                    const Section& section, Lane& lane) {
  lane.type_name = "none";
  const std::string type = Lower(entry.node, "type");
  if (!type.empty() && type != "none") {
    source.NoteRepair(
        absl::StrFormat("the centre lane has type %s; ignored", Quoted(type)));
  }
  if (entry.node.child("width") || entry.node.child("border")) {
    source.NoteRepair("the centre lane has a width; ignored");
  }
  lane.outer_t_m = PaidSum(source, road.lane_offset_m, 1, {}, section);
  lane.marks =
      ReadMarks(source, entry.node, 0, entry.side.base_s_m, section, false);
}

// By increasing id, with a centre lane.
std::vector<LaneEntry> ListLanes(Source& source, const SectionEntry& section) {
  const Side centre = {section.node.child("center"), section.s_m};
  std::vector<LaneEntry> entries;
  for (const Side& side : {section.sides[1], centre, section.sides[0]}) {
    for (const Node node : side.node.children("lane")) {
      if (!source.Record()) return {};
      entries.push_back({source.Integer(node, "id"), node, side});
    }
  }
  if (std::ranges::find(entries, 0, &LaneEntry::id) == entries.end()) {
    source.NoteRepair(absl::StrFormat(
        "laneSection at s = %.10g has no centre lane; added", section.s_m));
    entries.push_back({});
  }
  if (!source.Steps(SortSteps(entries.size()))) return {};
  std::ranges::stable_sort(entries, {}, &LaneEntry::id);
  const auto twin = std::ranges::adjacent_find(entries, {}, &LaneEntry::id);
  if (twin != entries.end()) {
    source.Refuse((twin + 1)->node, "id",
                  "an id that no other lane of the section has");
  }
  return entries;
}

void ReadExits(Source& source, const LaneEntry& entry, const Road& road,
               LaneRef ref, std::vector<LaneExit>& exits) {
  const bool forward = road.RunsWithS(ref.lane);
  if (forward ? entry.side.continues : entry.side.inherited) {
    exits.push_back({ref, ref.lane});
    return;
  }
  for (const Node link : entry.node.child("link").children(
           forward ? "successor" : "predecessor")) {
    if (!source.Record()) return;
    exits.push_back({ref, source.Integer(link, "id")});
  }
}

void ReadSection(Source& source, const SectionEntry& entry, LaneRef ref,
                 Road& road, std::vector<LaneExit>& exits) {
  Section& section = road.sections[ref.section];
  const std::vector<LaneEntry> entries = ListLanes(source, entry);
  if (!source.ok()) return;
  const int count = static_cast<int>(entries.size());
  const int centre = static_cast<int>(
      std::ranges::find(entries, 0, &LaneEntry::id) - entries.begin());
  section.lanes.resize(count);
  source.EnterLane(ref.section, 0);
  ReadCentreLane(source, entries[centre], road, section, section.lanes[centre]);
  for (const int step : {-1, 1}) {
    int& first_level =
        step > 0 ? section.first_level_left : section.first_level_right;
    for (int i = centre + step; i >= 0 && i < count && source.ok(); i += step) {
      Lane& lane = section.lanes[i];
      ref.lane = lane.id = entries[i].id;
      source.EnterLane(ref.section, lane.id);
      if (lane.id != entries[i - step].id + step) {
        source.NoteRepair(
            absl::StrFormat("lane ids skip a number; placed beside lane %d",
                            entries[i - step].id));
      }
      lane.type_name = Lower(entries[i].node, "type");
      lane.type = LaneTypeFromName(lane.type_name).value_or(kLaneNone);
      lane.carries_traffic = CarriesTraffic(lane);
      if (first_level == 0 && Flag(entries[i].node, "level")) {
        first_level = lane.id;
      }
      lane.level = first_level != 0;
      ReadWidth(source, entries[i], section, section.lanes[centre], lane);
      ReadLaneRecords(source, entries[i], section, lane);
      ReadExits(source, entries[i], road, ref, exits);
    }
  }
  source.LeaveLane();
}

std::vector<SectionEntry> ListSections(Source& source, Node lanes,
                                       const Road& road) {
  std::vector<SectionEntry> entries;
  for (const Node node : lanes.children("laneSection")) {
    if (!source.Record()) return {};
    entries.push_back({source.RoadS(node, road), node});
  }
  if (entries.empty()) {
    source.NoteRepair("the road has no laneSection, and so no lanes");
    entries.emplace_back();
  }
  source.Sort(entries, "laneSection");
  if (entries[0].s_m > kRoundingM) {
    source.NoteRepair(absl::StrFormat(
        "laneSection at s = %.10g starts late; moved to 0", entries[0].s_m));
  }
  entries[0].s_m = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    SectionEntry& entry = entries[i];
    if (i > 0 && entry.s_m == entries[i - 1].s_m) {
      source.NoteRepair(absl::StrFormat(
          "laneSection at s = %.10g is given twice; the last is used",
          entry.s_m));
    }
    for (const int left : {0, 1}) {
      Side& side = entry.sides[left];
      side = {entry.node.child(left ? "left" : "right"), entry.s_m};
      if (i == 0 || side.node || !Flag(entry.node, "singleSide")) continue;
      Side& before = entries[i - 1].sides[left];
      side = {before.node, before.base_s_m, true};
      before.continues = true;
    }
  }
  return entries;
}

}  // namespace

void ReadLanes(Source& source, Node node, int road_index, Road& road,
               std::vector<LaneExit>& exits) {
  road.lane_offset_m = source.ReadProfile(
      node, {.name = "laneOffset", .to_m = road.length_m, .zero_before = true});
  const std::vector<SectionEntry> entries = ListSections(source, node, road);
  const int count = static_cast<int>(entries.size());
  road.sections.resize(count);
  for (int i = 0; i < count && source.ok(); ++i) {
    road.sections[i].s_m = entries[i].s_m;
    road.sections[i].end_s_m =
        i + 1 < count ? entries[i + 1].s_m : road.length_m;
    // A side that is read again is paid for again, by its size in the file.
    for (const Side& side : entries[i].sides) {
      if (side.inherited && !source.Steps(SizeInSteps(side.node))) return;
    }
    ReadSection(source, entries[i], {road_index, i}, road, exits);
  }
}

}  // namespace roadlens::map
