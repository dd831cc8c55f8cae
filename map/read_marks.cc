#include <cmath>

#include "map/read_parts.h"

namespace roadlens::map {
namespace {

constexpr double kStandardWidthM = 0.12;
constexpr double kBoldWidthM = 0.25;
constexpr double kDashM = 3;
constexpr double kGapM = 6;
constexpr double kDotGapM = 0.9;
// A pattern that repeats faster than this looks solid.
constexpr double kMinPeriodM = 0.01;

MarkType ReadType(Node node) {
  // In MarkType's order.
  constexpr absl::string_view kNames[] = {
      "custom",       "broken",       "solid",         "solid solid",
      "solid broken", "broken solid", "broken broken", "botts dots",
      "grass",        "curb",         "none",          "edge"};
  const std::string name = Lower(node, "type");
  if (name.empty()) return MarkType::kNone;
  const auto* found = std::ranges::find(kNames, name);
  return found == std::end(kNames) ? MarkType::kOther
                                   : static_cast<MarkType>(found - kNames);
}

void AddUsualLines(int lane_id, double start_m, Mark& mark) {
  const auto add = [&](double dash_m, double gap_m, double t_offset_m) {
    mark.lines.push_back({start_m, mark.end_s_m, dash_m, gap_m, t_offset_m,
                          mark.width_m, mark.color});
  };
  // A pair reads from inside to outside; on the centre lane, left to right.
  const auto add_pair = [&](double first_gap_m, double second_gap_m) {
    const double first_t_m = lane_id > 0 ? -mark.width_m : mark.width_m;
    add(kDashM, first_gap_m, first_t_m);
    add(kDashM, second_gap_m, -first_t_m);
  };
  switch (mark.type) {
    case MarkType::kSolid:
      return add(kDashM, 0, 0);
    case MarkType::kBroken:
      return add(kDashM, kGapM, 0);
    case MarkType::kSolidSolid:
      return add_pair(0, 0);
    case MarkType::kSolidBroken:
      return add_pair(0, kGapM);
    case MarkType::kBrokenSolid:
      return add_pair(kGapM, 0);
    case MarkType::kBrokenBroken:
      return add_pair(kGapM, kGapM);
    case MarkType::kBottsDots:
      return add(mark.width_m, kDotGapM, 0);
    default:
      return;
  }
}

// Adds the <line>s of a <type>, which repeat, or of an <explicit>, which do
// not. Returns whether there were any.
bool AddFileLines(Source& source, Node parent, bool repeats, double start_m,
                  Mark& mark) {
  for (const Node node : parent.children("line")) {
    if (!source.Record()) break;
    MarkLine line = {.s_m = start_m + source.Distance(node, "sOffset"),
                     .end_s_m = mark.end_s_m,
                     .dash_m = source.Distance(node, "length"),
                     .gap_m = repeats ? source.Distance(node, "space") : 0,
                     .t_offset_m = source.Distance(node, "tOffset"),
                     .width_m = source.Distance(node, "width", 0),
                     .color = ReadColor(node, mark.color)};
    if (line.width_m <= 0) line.width_m = mark.width_m;
    if (!repeats) {
      line.end_s_m = std::min(line.end_s_m, line.s_m + line.dash_m);
    } else if (line.gap_m < 0 || line.dash_m + line.gap_m < kMinPeriodM) {
      source.NoteRepair("a roadMark line has no dash and no gap; drawn solid");
      line.gap_m = 0;
    } else if (line.dash_m <= 0) {
      continue;
    }
    mark.lines.push_back(line);
  }
  return static_cast<bool>(parent.child("line"));
}

// Moves each line's start into the mark by whole periods.
void ClipLines(Mark& mark) {
  for (MarkLine& line : mark.lines) {
    if (line.s_m >= mark.s_m) continue;
    const double period_m = line.dash_m + line.gap_m;
    const double early_m = mark.s_m - line.s_m;
    line.s_m = line.gap_m == 0 || early_m < kRoundingM
                   ? mark.s_m
                   : line.s_m + std::ceil(early_m / period_m) * period_m;
  }
  std::erase_if(mark.lines,
                [](const MarkLine& line) { return line.s_m >= line.end_s_m; });
}

}  // namespace

MarkColor ReadColor(Node node, MarkColor fallback) {
  // In MarkColor's order.
  constexpr absl::string_view kNames[] = {"white",  "blue",   "green",
                                          "red",    "yellow", "other",
                                          "orange", "violet", "black"};
  const std::string name = Lower(node, "color");
  if (name.empty()) return fallback;
  if (name == "standard") return MarkColor::kWhite;
  const auto* found = std::ranges::find(kNames, name);
  return found == std::end(kNames) ? MarkColor::kOther
                                   : static_cast<MarkColor>(found - kNames);
}

std::vector<Mark> ReadMarks(Source& source, Node node, int lane_id,
                            double base_s_m, const Section& section,
                            bool shared) {
  struct Entry {
    double s_m;
    Node node;
  };
  std::vector<Entry> entries;
  for (const Node mark : node.children("roadMark")) {
    if (!source.Record()) return {};
    entries.push_back({base_s_m + source.Distance(mark, "sOffset"), mark});
  }
  source.Tidy(entries, "roadMark", section.s_m, section.end_s_m, shared);
  std::vector<Mark> marks;
  marks.reserve(entries.size());
  for (size_t i = 0; i < entries.size() && source.ok(); ++i) {
    const auto [start_m, element] = entries[i];
    if (start_m > section.end_s_m) break;
    Mark mark = {.s_m = std::max(start_m, section.s_m),
                 .end_s_m = i + 1 < entries.size() ? entries[i + 1].s_m
                                                   : section.end_s_m,
                 .type = ReadType(element),
                 .color = ReadColor(element, MarkColor::kWhite),
                 .width_m = source.Distance(element, "width", 0)};
    if (mark.width_m <= 0) {
      mark.width_m =
          Lower(element, "weight") == "bold" ? kBoldWidthM : kStandardWidthM;
    }
    const bool painted = mark.type < MarkType::kGrass;
    const bool typed = painted && AddFileLines(source, element.child("type"),
                                               true, start_m, mark);
    const bool listed =
        AddFileLines(source, element.child("explicit"), false, start_m, mark);
    if (!typed && !listed) AddUsualLines(lane_id, start_m, mark);
    ClipLines(mark);
    marks.push_back(std::move(mark));
  }
  return marks;
}

}  // namespace roadlens::map
