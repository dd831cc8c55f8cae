#include <cmath>
#include <functional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "core/check.h"
#include "map/handles.h"
#include "map/read_parts.h"
#include "map/sign_catalogue.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

// CARLA moves a light this far along its yaw.
constexpr double kLightShiftM = 0.25;
// A lower edge outside this range is not that of a head or a plate.
constexpr double kMinMountM = 1;
constexpr double kMaxMountM = 12;

double YawDeg(const Vec3& direction) {
  return RadToDeg(std::atan2(direction.y, direction.x));
}

Vec3 TurnLeft(const CrossSection& across, double angle_rad) {
  return std::cos(angle_rad) * across.forward() +
         std::sin(angle_rad) * across.left();
}

class SignalReader {
 public:
  SignalReader(Source& source, Network& network)
      : source_(source),
        network_(network),
        road_runner_(absl::StrContains(network.header.vendor, "VectorZero") ||
                     absl::StrContains(network.header.vendor, "MathWorks")) {}

  void ReadSignal(Node node, int road);
  void ReadSignalObject(Node node, int road);
  void ReadReference(Node node, int road);
  void FaceReferencedLanes();
  void ReadControllers(const Elements& elements);

 private:
  Signal* Add(Node node, int road);
  void Place(Node node, double heading_offset_rad, Signal& signal);
  void Govern(Node node, int road, double s_m, Signal& signal);
  const std::vector<int>* FindSignals(Node node, const char* field);

  Source& source_;
  Network& network_;
  // CARLA's towns come from RoadRunner, which has conventions of its own.
  const bool road_runner_;
  Handles handles_;
  absl::flat_hash_map<std::string, std::vector<int>> by_id_;
  std::vector<bool> governs_own_road_;
};

Signal* SignalReader::Add(Node node, int road) {
  if (!source_.Record()) return nullptr;
  const std::string id(source_.Id(node, "id"));
  by_id_[id].push_back(static_cast<int>(network_.signals.size()));
  Signal& signal = network_.signals.emplace_back(
      Signal{.handle = handles_.Take(id),
             .id = id,
             .name = String(node, "name"),
             .road = road,
             .s_m = source_.RoadS(node, network_.roads[road]),
             .t_m = source_.Distance(node, "t"),
             .width_m = source_.Distance(node, "width", 0),
             .height_m = source_.Distance(node, "height", 0)});
  if (signal.handle != id) {
    source_.NoteRepair(absl::StrFormat("signal id %s is repeated; kept as %s",
                                       Quoted(id), Quoted(signal.handle)));
  }
  governs_own_road_.push_back(false);
  return source_.PayForFrame(network_.roads[road], signal.s_m) ? &signal
                                                               : nullptr;
}

void SignalReader::Place(Node node, double heading_offset_rad, Signal& signal) {
  const Road& road = network_.roads[signal.road];
  const CrossSection across(road, signal.s_m);
  const bool object = absl::string_view(node.name()) == "object";
  const double z_offset_m = object ? source_.Distance(node, "zOffset", 0)
                                   : source_.Distance(node, "zOffset");
  signal.foot_m = across.RoadPoint(signal.t_m);
  const Vec3 heading = TurnLeft(across, heading_offset_rad);
  if (signal.kind <= SignalKind::kPedestrianLight) {
    signal.foot_m += kLightShiftM * heading;
  }
  signal.position_m = signal.foot_m + Vec3(0, 0, z_offset_m);
  if (z_offset_m >= kMinMountM && z_offset_m <= kMaxMountM) {
    signal.mount_height_m = z_offset_m;
  }
  // RoadRunner's heading is the traffic's. The standard's turns with the
  // orientation, which is the traffic's direction along s.
  const absl::string_view orientation = Text(node, "orientation");
  bool with_s = orientation == "+";
  if (orientation != "+" && orientation != "-") {
    const int lane = signal.lanes.empty() ? (signal.t_m > 0 ? 1 : -1)
                                          : signal.lanes[0].lane.lane;
    with_s = road.RunsWithS(lane);
  }
  const bool by_heading = road_runner_ && orientation != "none";
  signal.facing_yaw_deg = YawDeg(by_heading || with_s ? -heading : heading);

  signal.fixed = signal.kind >= SignalKind::kPaintedStop ||
                 absl::StrContains(signal.name, "STATIC");
  if (const Node inertial = node.child("positionInertial")) {
    const Vec3 point_m =
        ApplyOffset(network_.header, {source_.Distance(inertial, "x"),
                                      source_.Distance(inertial, "y"),
                                      source_.Distance(inertial, "z")});
    signal.position_m = {point_m.x, -point_m.y, point_m.z};
    signal.foot_m = {point_m.x, -point_m.y, signal.foot_m.z};
    const double yaw_deg = -RadToDeg(source_.Distance(inertial, "hdg") +
                                     network_.header.offset_heading_rad);
    signal.facing_yaw_deg =
        std::remainder(yaw_deg + (road_runner_ ? 180 : 0), 360);
    signal.fixed = true;
  }
}

// Adds the lanes that a <signal> or <signalReference> at `s_m` applies to.
void SignalReader::Govern(Node node, int road_index, double s_m,
                          Signal& signal) {
  const Road& road = network_.roads[road_index];
  const int section = road.SectionIndexAt(s_m);
  const std::vector<Lane>& lanes = road.sections[section].lanes;
  const absl::string_view orientation = Text(node, "orientation");
  const auto oriented = [&](int id) {
    if (orientation != "+" && orientation != "-") return true;
    return (orientation == "+") == (road_runner_ ? id > 0 : road.RunsWithS(id));
  };
  std::vector<int> ids;
  if (!source_.Steps(lanes.size() + 1)) return;
  for (const Node validity : node.children("validity")) {
    if (!source_.Record() || !source_.Steps(lanes.size())) return;
    const auto [low, high] = std::minmax({source_.Integer(validity, "fromLane"),
                                          source_.Integer(validity, "toLane")});
    for (const Lane& lane : lanes) {
      if (lane.id != 0 && lane.id >= low && lane.id <= high) {
        ids.push_back(lane.id);
      }
    }
  }
  if (!node.child("validity")) {
    for (const Lane& lane : lanes) {
      if (lane.carries_traffic && oriented(lane.id)) ids.push_back(lane.id);
    }
  } else if (!road_runner_ && std::ranges::any_of(ids, oriented)) {
    std::erase_if(ids, std::not_fn(oriented));
  }
  for (const int id : ids) {
    signal.lanes.push_back({{road_index, section, id}, s_m});
  }
}

void SignalReader::ReadSignal(Node node, int road) {
  Signal* signal = Add(node, road);
  if (signal == nullptr) return;
  signal->type = String(node, "type");
  signal->subtype = String(node, "subtype");
  if (!Text(node, "value").empty())
    signal->value = source_.Number(node, "value");
  signal->kind = KindOf(*signal, Text(node, "country"));
  if (signal->kind == SignalKind::kSpeedLimit) {
    signal->speed_limit = PlateNumber(*signal);
  }
  Govern(node, road, signal->s_m, *signal);
  governs_own_road_.back() = !signal->lanes.empty();
  Place(node, source_.Distance(node, "hOffset", 0), *signal);
}

// CARLA reads two kinds of object as signals.
void SignalReader::ReadSignalObject(Node node, int road_index) {
  const absl::string_view name = Text(node, "name");
  const std::optional<int> limit = SpeedInName(name);
  if (!limit && !absl::StrContains(name, "Stencil_STOP")) return;
  Signal* signal = Add(node, road_index);
  if (signal == nullptr) return;
  signal->type = limit ? "274" : "206";
  signal->kind = KindOf(*signal, "OpenDRIVE");
  if (limit) {
    signal->subtype = std::to_string(*limit);
    signal->value = *limit;
    signal->speed_limit = PlateNumber(*signal);
  }
  Place(node, source_.Distance(node, "hdg", 0), *signal);
  // An object's orientation is not to be trusted, but its side is.
  const Road& road = network_.roads[road_index];
  const CrossSection across(road, signal->s_m);
  if (!source_.Steps(across.section().lanes.size())) return;
  const int beside = across.LaneAt(signal->t_m).id;
  for (const Lane& lane : across.section().lanes) {
    if (lane.carries_traffic &&
        (limit ? beside == 0 || (lane.id > 0) == (beside > 0)
               : lane.id == beside)) {
      signal->lanes.push_back(
          {{road_index, road.SectionIndexAt(signal->s_m), lane.id},
           signal->s_m});
    }
  }
}

const std::vector<int>* SignalReader::FindSignals(Node node,
                                                  const char* field) {
  const auto found = by_id_.find(Text(node, field));
  if (found != by_id_.end()) {
    return source_.Steps(found->second.size()) ? &found->second : nullptr;
  }
  source_.NoteRepair(
      absl::StrFormat("%s names signal %s, which does not exist; dropped",
                      node.name(), Quoted(Text(node, field))));
  return nullptr;
}

void SignalReader::ReadReference(Node node, int road) {
  if (!source_.Record()) return;
  const double s_m = source_.RoadS(node, network_.roads[road]);
  const std::vector<int>* signals = FindSignals(node, "id");
  if (signals == nullptr) return;
  Signal reference;
  Govern(node, road, s_m, reference);
  for (const int index : *signals) {
    if (!source_.Steps(reference.lanes.size())) return;
    std::vector<GovernedLane>& lanes = network_.signals[index].lanes;
    lanes.insert(lanes.end(), reference.lanes.begin(), reference.lanes.end());
  }
}

// A signal that governs no lane of its own road is often filed under a road
// that has nothing to do with it, so its orientation says nothing.
void SignalReader::FaceReferencedLanes() {
  for (size_t i = 0; i < network_.signals.size(); ++i) {
    Signal& signal = network_.signals[i];
    std::vector<GovernedLane>& lanes = signal.lanes;
    if (!source_.Steps(SortSteps(lanes.size()))) return;
    std::ranges::stable_sort(lanes, {}, &GovernedLane::lane);
    const auto same = [](const GovernedLane& a, const GovernedLane& b) {
      return a.lane == b.lane;
    };
    lanes.erase(std::unique(lanes.begin(), lanes.end(), same), lanes.end());
    if (governs_own_road_[i] && !road_runner_) continue;
    Vec3 travel;
    for (const auto& [lane, s_m] : lanes) {
      const Road& road = network_.roads[lane.road];
      const bool with_s = road.RunsWithS(lane.lane);
      // Traffic meets a junction's lights, stops and yields as it enters.
      const bool entering =
          road.junction >= 0 && signal.kind < SignalKind::kSpeedLimit;
      const double at_m = entering ? (with_s ? 0 : road.length_m) : s_m;
      if (!source_.PayForFrame(road, at_m)) return;
      travel += (with_s ? 1.0 : -1.0) * CrossSection(road, at_m).forward();
    }
    if (glm::length(travel) > 0.5) signal.facing_yaw_deg = YawDeg(-travel);
  }
}

void SignalReader::ReadControllers(const Elements& elements) {
  absl::flat_hash_map<absl::string_view, int> ids;
  for (const Node node : elements.controllers) {
    if (!source_.Record()) return;
    ids.emplace(Text(node, "id"),
                static_cast<int>(network_.controllers.size()));
    Controller& controller =
        network_.controllers.emplace_back(Controller{String(node, "id")});
    for (const Node control : node.children("control")) {
      if (!source_.Record()) return;
      if (const std::vector<int>* signals = FindSignals(control, "signalId")) {
        controller.signals.insert(controller.signals.end(), signals->begin(),
                                  signals->end());
      }
    }
  }
  auto junction = network_.junctions.begin();
  for (const Node node : elements.junctions) {
    for (const Node controller : node.children("controller")) {
      if (!source_.Record()) return;
      const absl::string_view id = Text(controller, "id");
      if (const auto found = ids.find(id); found != ids.end()) {
        junction->controllers.push_back(found->second);
      } else {
        source_.NoteRepair(absl::StrFormat(
            "junction %s names controller %s, which does not exist; dropped",
            Quoted(junction->id), Quoted(id)));
      }
    }
    ++junction;
  }
}

}  // namespace

void ReadSignals(Source& source, const Elements& elements, Network& network) {
  SignalReader reader(source, network);
  const auto for_each = [&](Node Elements::OfRoad::*group, const char* name,
                            auto read) {
    for (size_t i = 0; i < elements.roads.size() && source.ok(); ++i) {
      for (const Node node : (elements.roads[i].*group).children(name)) {
        source.EnterRoad(network.roads[i].id);
        (reader.*read)(node, static_cast<int>(i));
      }
    }
  };
  for_each(&Elements::OfRoad::signals, "signal", &SignalReader::ReadSignal);
  for_each(&Elements::OfRoad::objects, "object",
           &SignalReader::ReadSignalObject);
  for_each(&Elements::OfRoad::signals, "signalReference",
           &SignalReader::ReadReference);
  source.EnterRoad("");
  reader.FaceReferencedLanes();
  reader.ReadControllers(elements);
}

}  // namespace roadlens::map
