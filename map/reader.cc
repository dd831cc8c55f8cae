#include "map/reader.h"

#include <atomic>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/status.h"
#include "core/sweep.h"
#include "map/memory.h"
#include "map/parallel_build.h"
#include "map/read_parts.h"

namespace roadlens::map {
namespace {

Header ReadHeader(Source& source, Node node) {
  Header header;
  if (!node) {
    source.NoteRepair("the file has no header; read as OpenDRIVE 1.4");
    return header;
  }
  // Every version is read alike, but it must be a number.
  for (const char* field : {"revMajor", "revMinor"}) {
    if (node.attribute(field)) source.Integer(node, field);
  }
  header.vendor = String(node, "vendor");
  if (const Node offset = node.child("offset")) {
    header.offset_m = {source.Distance(offset, "x"),
                       source.Distance(offset, "y"),
                       source.Distance(offset, "z")};
    header.offset_heading_rad = source.Distance(offset, "hdg");
  }
  return header;
}

void ReadShapes(Source& source, Node lateral, Road& road) {
  struct Entry {
    double s_m;
    Cubic over_t;
  };
  std::vector<Entry> entries;
  for (const Node node : lateral.children("shape")) {
    if (!source.Record()) return;
    entries.push_back({source.Distance(node, "s"),
                       source.Coefficients(node, source.Distance(node, "t"))});
    const Cubic& over_t = entries.back().over_t;
    if (!(over_t.Magnitude(over_t.s_m + 1) <= kMaxDistanceM)) {
      source.Fail(node, "shape has coefficients over 1e8");
    }
  }
  source.Sort(entries, "shape");
  for (const Entry& entry : entries) {
    if (road.shapes.empty() || road.shapes.back().s_m != entry.s_m) {
      road.shapes.push_back({entry.s_m});
    }
    road.shapes.back().height_m.pieces.push_back(entry.over_t);
  }
  for (Shape& shape : road.shapes) {
    std::vector<Cubic>& pieces = shape.height_m.pieces;
    source.Tidy(pieces, "shape's t", -kInfinity, kInfinity);
    // To the right of the first record, its first height holds.
    pieces.insert(pieces.begin(), {-2 * kMaxDistanceM, pieces[0].a});
  }
}

void ReadHeights(Source& source, Node node, const Header& header, Road& road) {
  road.elevation_m =
      source.ReadProfile(node.child("elevationProfile"),
                         {.name = "elevation", .to_m = road.length_m});
  if (header.offset_m.z != 0) {
    if (road.elevation_m.pieces.empty()) road.elevation_m.pieces.emplace_back();
    for (Cubic& piece : road.elevation_m.pieces) piece.a += header.offset_m.z;
  }
  const Node lateral = node.child("lateralProfile");
  road.superelevation_rad = source.ReadProfile(
      lateral,
      {.name = "superelevation", .to_m = road.length_m, .zero_before = true});
  ReadShapes(source, lateral, road);
}

// Unset if there is no limit.
std::optional<double> ReadSpeedMps(Source& source, Node node) {
  const std::string max = Lower(node, "max");
  if (!node || max == "no limit" || max == "undefined") return std::nullopt;
  const double speed = source.Number(node, "max");
  const std::string unit = Lower(node, "unit");
  if (unit == "km/h") return speed / 3.6;
  if (unit == "mph") return speed * 0.44704;
  if (!unit.empty() && unit != "m/s") {
    source.Refuse(node, "unit", "m/s, km/h or mph");
  }
  return speed;
}

void ReadTypes(Source& source, Node node, Road& road) {
  for (const Node type : node.children("type")) {
    if (!source.Record()) return;
    road.types.push_back({source.Distance(type, "s"), Lower(type, "type"),
                          ReadSpeedMps(source, type.child("speed"))});
  }
  source.Tidy(road.types, "type", 0, road.length_m);
}

std::vector<Structure> ReadStructures(Source& source, Node objects,
                                      const char* name, const Road& road) {
  std::vector<Structure> structures;
  for (const Node node : objects.children(name)) {
    if (!source.Record()) break;
    const double s_m = source.RoadS(node, road);
    const double end_m =
        source.Distance(node, "s") + source.Distance(node, "length");
    structures.push_back({s_m, std::clamp(end_m, s_m, road.length_m)});
  }
  source.Sort(structures, name);
  return structures;
}

Road ReadRoad(Source& source, Node node, int index, const Header& header,
              std::vector<LaneExit>& exits) {
  Road road = {.id = String(node, "id")};
  source.EnterRoad(road.id);
  road.left_hand_traffic = Lower(node, "rule") == "lht";
  ReadPlanView(source, node, header, road);
  ReadHeights(source, node, header, road);
  ReadTypes(source, node, road);
  ReadLanes(source, node.child("lanes"), index, road, exits);
  road.tunnels = ReadStructures(source, node.child("objects"), "tunnel", road);
  road.bridges = ReadStructures(source, node.child("objects"), "bridge", road);
  return road;
}

Elements ListElements(Source& source, Node root) {
  Elements elements;
  absl::flat_hash_set<absl::string_view> ids;
  for (const Node node : root.children()) {
    const absl::string_view name = node.name();
    if (name == "junction") elements.junctions.push_back(node);
    if (name == "controller") elements.controllers.push_back(node);
    if (name != "road") continue;
    if (!source.Record()) break;
    if (!ids.insert(source.Id(node, "id")).second) {
      source.Refuse(node, "id", "an id that no other road has");
    }
    elements.roads.push_back({node});
  }
  if (elements.roads.empty()) source.Fail(root, "the map has no roads");
  return elements;
}

absl::Status ReadRoads(const Document& document,
                       std::span<Elements::OfRoad> nodes, BuildLedger& ledger,
                       Network& network, std::vector<LaneExit>& exits) {
  struct Part {
    std::vector<Repair> repairs;
    std::vector<LaneExit> exits;
  };
  Part parts[kMaxRuns];
  ReserveOnHugePages(network.roads, nodes.size());
  network.roads.resize(nodes.size());
  const auto read = [&](const Run& run, BuildLedger& own) {
    Part& part = parts[run.index] = {};
    Source source(document, own, part.repairs);
    for (int i = run.begin; i < run.end && source.ok(); ++i) {
      const Node road = nodes[i].road;
      network.roads[i] = ReadRoad(source, road, i, network.header, part.exits);
      nodes[i] = {road, road.child("link"),
                  road.child("signals").first_child().parent(),
                  road.child("objects").first_child().parent()};
    }
    return source.status();
  };
  RETURN_IF_ERROR(BuildInParallel(nodes.size(), ledger, read));
  for (Part& part : parts) {
    std::ranges::move(part.repairs, std::back_inserter(network.repairs));
    exits.insert(exits.end(), part.exits.begin(), part.exits.end());
  }
  return absl::OkStatus();
}

bool HasDrivingLane(const Network& network) {
  for (const Road& road : network.roads) {
    for (const Section& section : road.sections) {
      for (const Lane& lane : section.lanes) {
        if (lane.type == kLaneDriving) return true;
      }
    }
  }
  return false;
}

absl::Status CheckDepth(const Document& document, int64_t max_depth) {
  struct Walker : pugi::xml_tree_walker {
    bool for_each(Node& node) override {
      CancellationPoint();
      last = node;
      // The root is at 1, and its children at the walker's 0.
      return depth() + 2 <= max_depth || node.type() != pugi::node_element;
    }
    int64_t max_depth = 0;
    Node last;
  } walker;
  walker.max_depth = max_depth;
  if (document.root().traverse(walker)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "max_xml_depth is %d, and elements nest deeper at line %d", max_depth,
      document.LineAt(walker.last.offset_debug())));
}

// About what pugixml takes for the markup in `text`.
int64_t TreeBytes(absl::string_view text) {
  constexpr int64_t kBytesPerTag = 2 * 64;  // It may have a text node after it.
  constexpr int64_t kBytesPerAttribute = 40;
  constexpr size_t kBlock = 128;  // A fixed length lets GCC vectorize.
  int64_t bytes = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    uint8_t tags = 0;
    uint8_t attributes = 0;
    for (size_t i = 0; i < kBlock; ++i) {
      tags += text.data()[i] == '<';
      attributes += text.data()[i] == '=';
    }
    bytes += kBytesPerTag * tags + kBytesPerAttribute * attributes;
  }
  return bytes;
}

}  // namespace

int64_t EstimateLoadBytes(absl::string_view xodr) {
  constexpr int64_t kBytesPerByte = 2;  // Its copy, and the road network.
  constexpr size_t kPartBytes = 256 << 10;
  std::atomic<int64_t> bytes = kBytesPerByte * std::ssize(xodr);
  const auto parts =
      static_cast<int>((xodr.size() + kPartBytes - 1) / kPartBytes);
  ParallelSweep(parts, [&](int part, int /*worker*/) {
    bytes += TreeBytes(xodr.substr(part * kPartBytes, kPartBytes));
  });
  return bytes;
}

Vec3 ApplyOffset(const Header& header, const Vec3& point_m) {
  const double cos = std::cos(header.offset_heading_rad);
  const double sin = std::sin(header.offset_heading_rad);
  return header.offset_m + Vec3(cos * point_m.x - sin * point_m.y,
                                sin * point_m.x + cos * point_m.y, point_m.z);
}

absl::StatusOr<Network> ReadOpenDrive(absl::string_view xodr,
                                      BuildLedger& ledger,
                                      int64_t max_xml_depth) {
  if (!ledger.Charge(&BuildWork::steps, Document::Steps(xodr)))
    return ledger.status();
  const Document document(xodr);
  RETURN_IF_ERROR(document.status());
  const Node root = document.root();
  RETURN_IF_ERROR(CheckDepth(document, max_xml_depth));
  Network network;
  Source source(document, ledger, network.repairs);
  network.header = ReadHeader(source, root.child("header"));

  Elements elements = ListElements(source, root);
  RETURN_IF_ERROR(source.status());
  std::vector<LaneExit> exits;
  RETURN_IF_ERROR(ReadRoads(document, elements.roads, ledger, network, exits));
  if (!HasDrivingLane(network)) {
    source.NoteRepair("the map has no driving lane, and so no spawn points");
  }
  if (source.ok()) ReadLinks(source, elements, exits, network);
  if (source.ok()) ReadSignals(source, elements, network);
  if (source.ok()) ReadObjects(source, elements, network);
  if (!source.ok()) return source.status();
  return network;
}

}  // namespace roadlens::map
