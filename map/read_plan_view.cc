#include <cmath>

#include "absl/strings/str_format.h"
#include "map/read_parts.h"

namespace roadlens::map {
namespace {

// Lengths that differ by less than this are taken to mean the same.
constexpr double kHairM = 1e-3;
// And by less than this, to be the same.
constexpr double kSameM = 1e-6;
// Straighter than this, an arc is a line to well within rounding.
constexpr double kMinCurvature = 1e-32;
// Nothing shorter has a usable direction or rate.
constexpr double kMinLengthM = 1e-12;

struct Entry {
  double s_m = 0;
  double length_m = 0;
  Node node;
};

Cubic ReadAxis(Source& source, Node node, char axis) {
  const auto read = [&](char letter) {
    const char field[] = {letter, axis, '\0'};
    return source.Number(node, field);
  };
  return {0, read('a'), read('b'), read('c'), read('d')};
}

void ReadCubic(Source& source, Node node, const Entry& entry, Geometry& g) {
  const bool parametric = absl::string_view(node.name()) == "paramPoly3";
  double end_p = g.length_m;  // A poly3's u cannot outrun its arc length.
  if (parametric) {
    g.u = ReadAxis(source, node, 'U');
    g.v = ReadAxis(source, node, 'V');
    const std::string range = Lower(node, "pRange");
    end_p = range == "arclength" ? entry.length_m : 1;
    if (range.empty()) {
      source.NoteRepair("paramPoly3 has no pRange; read as normalized");
    } else if (range != "arclength" && range != "normalized") {
      source.Refuse(node, "pRange", "arcLength or normalized");
    }
  } else {
    g.u = {.b = 1};
    g.v = source.Coefficients(node, 0);
  }
  if (!(g.u.Magnitude(end_p) + g.v.Magnitude(end_p) <= kMaxDistanceM)) {
    source.Fail(node, absl::StrFormat("%s has terms over 1e8", node.name()));
  }
  if (!source.ok() || !PrepareCubic(g, end_p, source.ledger())) return;
  g.kind = Geometry::Kind::kCubic;
  if (!parametric) g.speed = 1;
  if (g.knots.back().s_m < kMinLengthM) {
    source.NoteRepair("paramPoly3 is a single point; read as a line");
    g = {.s_m = g.s_m,
         .length_m = g.length_m,
         .origin_m = g.origin_m,
         .direction = g.direction};
  }
}

void ReadCurve(Source& source, const Entry& entry, Geometry& g) {
  const Node parent = entry.node;
  if (parent.child("line")) return;
  if (const Node arc = parent.child("arc")) {
    g.curvature = source.Distance(arc, "curvature");
  } else if (const Node spiral = parent.child("spiral")) {
    g.curvature = source.Distance(spiral, "curvStart");
    g.curvature_rate =
        (source.Distance(spiral, "curvEnd") - g.curvature) / entry.length_m;
  } else if (const Node poly = parent.child("poly3")) {
    ReadCubic(source, poly, entry, g);
  } else if (const Node parametric = parent.child("paramPoly3")) {
    ReadCubic(source, parametric, entry, g);
  } else {
    source.Fail(parent,
                "geometry has no line, arc, spiral, poly3 or paramPoly3");
  }
  if (g.curvature_rate != 0) {
    g.kind = Geometry::Kind::kSpiral;
    if (source.ok()) (void)PrepareSpiral(g, source.ledger());
  } else if (std::abs(g.curvature) > kMinCurvature) {
    g.kind = Geometry::Kind::kArc;
  }
}

// The geometry of `entry`, long enough to reach `end_m`.
Geometry ReadGeometry(Source& source, const Entry& entry, const Header& header,
                      double end_m) {
  const Node node = entry.node;
  const Vec3 origin_m(source.Distance(node, "x"), source.Distance(node, "y"),
                      0);
  const double heading_rad =
      source.Distance(node, "hdg") + header.offset_heading_rad;
  Geometry geometry = {
      .s_m = entry.s_m,
      .length_m = std::max(entry.length_m, end_m - entry.s_m),
      .declared_length_m = entry.length_m,
      .origin_m = Vec2(ApplyOffset(header, origin_m)),
      .direction = {std::cos(heading_rad), std::sin(heading_rad)}};
  if (entry.length_m >= kMinLengthM) ReadCurve(source, entry, geometry);
  return geometry;
}

std::vector<Entry> ReadEntries(Source& source, Node road) {
  std::vector<Entry> entries;
  Node empty;
  for (const Node node : road.child("planView").children("geometry")) {
    if (!source.Record()) return {};
    const Entry entry = {source.Distance(node, "s"),
                         source.Distance(node, "length"), node};
    if (entry.length_m < -kRoundingM)
      source.Refuse(node, "length", "0 or more");
    if (entry.length_m >= kMinLengthM) {
      entries.push_back(entry);
    } else {
      source.NoteRepair(absl::StrFormat(
          "geometry at s = %.10g has no length; skipped", entry.s_m));
      empty = node;
    }
  }
  if (entries.empty() && !empty) source.Fail(road, "the road has no geometry");
  if (entries.empty()) entries.push_back({.node = empty});
  return entries;
}

// Makes the entries cover s = 0, and start at increasing s.
void RepairStarts(Source& source, double declared_m,
                  std::vector<Entry>& entries) {
  source.Sort(entries, "geometry");
  double total_m = 0;
  bool astray = false;
  for (const Entry& entry : entries) {
    astray |= std::abs(entry.s_m - total_m) > kHairM;
    total_m += entry.length_m;
  }
  if (astray && std::abs(total_m - declared_m) <= kHairM) {
    source.NoteRepair(
        "the geometries' s values disagree with their lengths; renumbered");
    total_m = 0;
    for (Entry& entry : entries) {
      entry.s_m = std::exchange(total_m, total_m + entry.length_m);
    }
  }
  source.Tidy(entries, "geometry", 0, kInfinity);
  if (entries[0].s_m > kRoundingM) {
    source.NoteRepair(absl::StrFormat(
        "geometry at s = %.10g starts late; moved to 0", entries[0].s_m));
  }
  // One that starts early keeps its origin, if it reaches the road at all.
  if (entries[0].s_m > 0 || entries[0].s_m + entries[0].length_m <= 0)
    entries[0].s_m = 0;
}

}  // namespace

void ReadPlanView(Source& source, Node node, const Header& header, Road& road) {
  const double declared_m = source.Distance(node, "length");
  std::vector<Entry> entries = ReadEntries(source, node);
  if (!source.ok()) return;
  RepairStarts(source, declared_m, entries);

  const double drawn_m = entries.back().s_m + entries.back().length_m;
  const double excess_m = std::abs(declared_m - drawn_m);
  const bool keep =
      excess_m <= kHairM && declared_m > entries.back().s_m && drawn_m > 0;
  road.length_m = keep ? declared_m : drawn_m;
  if (excess_m > kSameM) {
    source.NoteRepair(absl::StrFormat(
        "length is %.10g but the geometry ends at %.10g; using %.10g",
        declared_m, drawn_m, road.length_m));
  }
  road.geometries.reserve(entries.size());
  for (size_t i = 0; i < entries.size() && source.ok(); ++i) {
    const Entry& entry = entries[i];
    const bool last = i + 1 == entries.size();
    const double end_m = last ? road.length_m : entries[i + 1].s_m;
    if (!last && std::abs(entry.s_m + entry.length_m - end_m) > kSameM) {
      source.NoteRepair(absl::StrFormat(
          "geometry at s = %.10g is %.10g long; used up to the next, at %.10g",
          entry.s_m, entry.length_m, end_m));
    }
    road.geometries.push_back(ReadGeometry(source, entry, header, end_m));
  }
}

}  // namespace roadlens::map
