#include <array>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "core/check.h"
#include "map/carla_order.h"
#include "map/read_parts.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

using IdIndex = absl::flat_hash_map<absl::string_view, int>;

using LinkKey = std::array<int, 6>;

LinkKey KeyOf(LaneRef from, LaneRef to) {
  return {from.road, from.section, from.lane, to.road, to.section, to.lane};
}

int Find(const IdIndex& index, absl::string_view id) {
  const auto found = index.find(id);
  return found == index.end() ? -1 : found->second;
}

class Linker {
 public:
  Linker(Source& source, Network& network)
      : source_(source), network_(network), roads_(network.roads) {
    road_ids_.reserve(roads_.size());
    joined_.reserve(2 * roads_.size());
    for (const Road& road : roads_) {
      road_ids_.emplace(road.id, static_cast<int>(road_ids_.size()));
    }
  }

  void ListJunctions(std::span<const Node> nodes);
  void LinkRoad(const Elements::OfRoad& nodes, int index);
  void ReadConnections();
  void LinkLanes(std::span<const LaneExit> exits);
  void InvertSuccessors();

 private:
  RoadLink ReadRoadLink(Node node);
  void ReadConnection(Node node, int index, bool direct);
  void Enter(LaneRef from, int road, int lane, bool meets_end);
  bool MeetHeadOn(LaneRef from, LaneRef to);
  void Join(LaneRef from, LaneRef to);
  std::optional<LaneRef> ExitInto(int junction, int road, int lane) const;

  Source& source_;
  Network& network_;
  std::vector<Road>& roads_;
  IdIndex road_ids_;
  IdIndex junction_ids_;
  std::span<const Node> junction_nodes_;
  absl::flat_hash_set<LinkKey> joined_;
};

Lane& MutableLane(std::vector<Road>& roads, LaneRef ref) {
  Section& section = roads[ref.road].sections[ref.section];
  return section.lanes[section.FindLane(ref.lane) - section.lanes.data()];
}

// Links pass over a section of no length, which another has replaced. These are
// the sections in force just after `s_m` and just before it.
int SectionAfter(const Road& road, double s_m) {
  return road.SectionIndexAt(s_m);
}
int SectionBefore(const Road& road, double s_m) {
  return road.SectionIndexAt(s_m > 0 ? std::nextafter(s_m, 0.0) : 0);
}

int EndSection(const Road& road, bool at_end) {
  return at_end ? SectionBefore(road, road.length_m) : SectionAfter(road, 0);
}

void Linker::ListJunctions(std::span<const Node> nodes) {
  junction_nodes_ = nodes;
  for (const Node node : nodes) {
    if (!source_.Record()) return;
    const absl::string_view id = source_.Id(node, "id");
    const int index = static_cast<int>(network_.junctions.size());
    if (!junction_ids_.emplace(id, index).second) {
      source_.Refuse(node, "id", "an id that no other junction has");
    }
    network_.junctions.push_back({.id = String(node, "id")});
  }
}

RoadLink Linker::ReadRoadLink(Node node) {
  if (!node || !source_.Record()) return {};
  const absl::string_view id = Text(node, "elementId");
  const std::string type = Lower(node, "elementType");
  RoadLink link = {.at_end = Lower(node, "contactPoint") == "end"};
  if (type != "junction") link.road = Find(road_ids_, id);
  if (type != "road" && link.road < 0) link.junction = Find(junction_ids_, id);
  if (link.road < 0 && link.junction < 0) {
    source_.NoteRepair(
        absl::StrFormat("%s %s %s does not exist; link dropped", node.name(),
                        type == "junction" ? "junction" : "road", Quoted(id)));
  }
  return link;
}

void Linker::LinkRoad(const Elements::OfRoad& nodes, int index) {
  Road& road = roads_[index];
  source_.EnterRoad(road.id);
  road.predecessor = ReadRoadLink(nodes.link.child("predecessor"));
  road.successor = ReadRoadLink(nodes.link.child("successor"));
  const absl::string_view junction = Text(nodes.road, "junction");
  if (junction.empty() || junction == "-1") return;
  road.junction = Find(junction_ids_, junction);
  if (road.junction >= 0) {
    network_.junctions[road.junction].roads.push_back(index);
  } else {
    source_.NoteRepair(absl::StrFormat(
        "junction %s does not exist; read as a plain road", Quoted(junction)));
  }
}

void Linker::Join(LaneRef from, LaneRef to) {
  if (!source_.Steps(1)) return;
  if (to.lane == 0 || network_.section(to).FindLane(to.lane) == nullptr) {
    source_.EnterRoad(roads_[from.road].id);
    source_.EnterLane(from.section, from.lane);
    source_.NoteRepair(absl::StrFormat(
        "links to lane %d of road %s, which does not exist; link dropped",
        to.lane, Quoted(roads_[to.road].id)));
  } else if (joined_.insert(KeyOf(from, to)).second) {
    MutableLane(roads_, from).successors.push_back(to);
  }
}

// Whether the ends of the two lanes are nearer to each other than the end of
// `from` is to the start of `to`.
bool Linker::MeetHeadOn(LaneRef from, LaneRef to) {
  const auto point = [&](LaneRef ref, bool leaving) {
    const Road& road = roads_[ref.road];
    const double s_m = road.RunsWithS(ref.lane) == leaving ? road.length_m : 0;
    if (!source_.PayForFrame(road, s_m)) return Vec3();
    const CrossSection across(road, s_m);
    const Lane* lane = across.section().FindLane(ref.lane);
    return across.RoadPoint(
        lane ? (across.InnerT(*lane) + across.OuterT(*lane)) / 2 : 0);
  };
  const Vec3 exit_m = point(from, true);
  return glm::distance(exit_m, point(to, true)) <
         glm::distance(exit_m, point(to, false));
}

// As in CARLA, a lane is entered where its traffic starts, even if the file has
// the wrong contact point. But sidewalks and shoulders often do meet head on,
// and then neither leads into the other.
void Linker::Enter(LaneRef from, int road, int lane, bool meets_end) {
  const bool starts_at_end = !roads_[road].RunsWithS(lane);
  const LaneRef to = {road, EndSection(roads_[road], starts_at_end), lane};
  if (meets_end == starts_at_end || !MeetHeadOn(from, to)) Join(from, to);
}

// That lane at the end of its road, if its traffic runs into `junction`.
std::optional<LaneRef> Linker::ExitInto(int junction, int road,
                                        int lane) const {
  const bool forward = roads_[road].RunsWithS(lane);
  const RoadLink& link =
      forward ? roads_[road].successor : roads_[road].predecessor;
  const LaneRef ref = {road, EndSection(roads_[road], forward), lane};
  if (link.junction != junction || lane == 0 ||
      network_.section(ref).FindLane(lane) == nullptr) {
    return std::nullopt;
  }
  return ref;
}

void Linker::ReadConnection(Node node, int index, bool direct) {
  const Junction& junction = network_.junctions[index];
  const absl::string_view incoming = Text(node, "incomingRoad");
  const absl::string_view connecting = Text(
      node, node.attribute("linkedRoad") ? "linkedRoad" : "connectingRoad");
  const int incoming_road = Find(road_ids_, incoming);
  const int connecting_road = Find(road_ids_, connecting);
  const bool at_end = Lower(node, "contactPoint") == "end";
  source_.EnterRoad("");
  if (incoming_road < 0 || connecting_road < 0) {
    const int known = std::max(incoming_road, connecting_road);
    if (known >= 0) source_.EnterRoad(roads_[known].id);
    source_.NoteRepair(absl::StrFormat(
        "junction %s connects road %s, which does not exist; connection "
        "dropped",
        Quoted(junction.id),
        Quoted(incoming_road < 0 ? incoming : connecting)));
    return;
  }
  for (const Node link : node.children("laneLink")) {
    if (!source_.Record()) return;
    source_.EnterRoad(incoming);
    const int from = source_.Integer(link, "from");
    const int to = source_.Integer(link, "to");
    if (const auto exit = ExitInto(index, incoming_road, from)) {
      Enter(*exit, connecting_road, to, at_end);
    } else if (direct) {
      // One connection of a direct junction serves both directions.
      if (const auto back = ExitInto(index, connecting_road, to)) {
        Enter(*back, incoming_road, from,
              roads_[incoming_road].successor.junction == index);
      }
    }
  }
}

void Linker::ReadConnections() {
  for (size_t i = 0; i < junction_nodes_.size(); ++i) {
    std::vector<Node> nodes;
    std::vector<absl::string_view> ids;
    for (const Node node : junction_nodes_[i].children("connection")) {
      if (!source_.Record()) return;
      nodes.push_back(node);
      ids.push_back(Text(node, "id"));
    }
    if (!source_.Steps(SortSteps(ids.size()))) return;
    const bool direct = Lower(junction_nodes_[i], "type") == "direct";
    for (const int j : CarlaOrder(ids)) {
      ReadConnection(nodes[j], static_cast<int>(i), direct);
    }
  }
}

void Linker::LinkLanes(std::span<const LaneExit> exits) {
  for (const auto& [from, to_lane] : exits) {
    const Road& road = roads_[from.road];
    const bool forward = road.RunsWithS(from.lane);
    const RoadLink& link = forward ? road.successor : road.predecessor;
    const Section& section = road.sections[from.section];
    if (from.section != EndSection(road, forward)) {
      if (section.s_m == section.end_s_m) continue;
      Join(from, {from.road,
                  forward ? SectionAfter(road, section.end_s_m)
                          : SectionBefore(road, section.s_m),
                  to_lane});
    } else if (link.road >= 0) {
      Enter(from, link.road, to_lane, link.at_end);
    }
  }
}

void Linker::InvertSuccessors() {
  std::vector<absl::string_view> ids;
  for (const Road& road : roads_) ids.push_back(road.id);
  if (!source_.Steps(SortSteps(ids.size()) + joined_.size())) {
    return;
  }
  for (const int road : CarlaOrder(ids)) {
    int index = 0;
    for (const Section& section : roads_[road].sections) {
      for (const Lane& lane : section.lanes) {
        for (const LaneRef next : lane.successors) {
          MutableLane(roads_, next)
              .predecessors.push_back({road, index, lane.id});
        }
      }
      ++index;
    }
  }
}

}  // namespace

void ReadLinks(Source& source, const Elements& elements,
               std::span<const LaneExit> exits, Network& network) {
  Linker linker(source, network);
  linker.ListJunctions(elements.junctions);
  for (size_t i = 0; i < elements.roads.size() && source.ok(); ++i) {
    linker.LinkRoad(elements.roads[i], static_cast<int>(i));
  }
  linker.ReadConnections();
  linker.LinkLanes(exits);
  linker.InvertSuccessors();
  source.EnterRoad("");
}

}  // namespace roadlens::map
