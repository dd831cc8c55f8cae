#include "server/map_calls.h"

#include <map>

#include "core/status.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

map::BuildWork ReadBudget(const v1::BuildBudget& given) {
  map::BuildWork budget = map::kDefaultBuildBudget;
  if (given.has_max_segments()) budget.segments = given.max_segments();
  if (given.has_max_steps()) budget.steps = given.max_steps();
  if (given.has_max_terms()) budget.terms = given.max_terms();
  if (given.has_max_records()) budget.records = given.max_records();
  return budget;
}

void WriteBounds(const map::Box& box, v1::Bounds& out) {
  ToProto(box.min, *out.mutable_min());
  ToProto(box.max, *out.mutable_max());
}

std::string RoadId(const map::Map& map, int road) {
  return ValidUtf8(map.roads()[road].id);
}

void WriteSignal(const map::Map& map, const map::Signal& signal,
                 v1::Signal& out) {
  out.set_id(ValidUtf8(signal.handle));
  out.set_road_id(RoadId(map, signal.road));
  out.set_type(ValidUtf8(signal.type));
  out.set_subtype(ValidUtf8(signal.subtype));
  ToProto(
      Transform{.location_m = signal.foot_m, .yaw_deg = signal.facing_yaw_deg},
      *out.mutable_transform());
  out.set_is_light(signal.kind == map::SignalKind::kTrafficLight);
  for (const map::GovernedLane& governed : signal.lanes) {
    v1::Signal::GovernedLane& lane = *out.add_lanes();
    lane.set_road_id(RoadId(map, governed.lane.road));
    lane.set_section_id(governed.lane.section);
    lane.set_lane_id(governed.lane.lane);
    lane.set_s(governed.s_m);
  }
}

void WriteSignals(const map::Map& map, v1::LoadMapResponse& out) {
  for (const map::Signal& signal : map.signals()) {
    WriteSignal(map, signal, *out.add_signals());
  }
  std::vector<absl::string_view> junction_ids(map.controllers().size());
  for (const map::Junction& junction : map.junctions()) {
    for (const int index : junction.controllers) {
      junction_ids[index] = junction.id;
    }
  }
  // Backwards, so that a signal's first controller has the last word.
  for (size_t i = map.controllers().size(); i-- > 0;) {
    for (const int index : map.controllers()[i].signals) {
      v1::Signal& signal = *out.mutable_signals(index);
      signal.set_controller_id(ValidUtf8(map.controllers()[i].id));
      signal.set_junction_id(ValidUtf8(junction_ids[i]));
    }
  }
}

void WriteJunction(const map::Map& map, const map::Junction& junction,
                   v1::Junction& out) {
  out.set_id(ValidUtf8(junction.id));
  if (!junction.box_m.empty()) {
    WriteBounds(junction.box_m, *out.mutable_bounds());
  }
  for (const auto& [first, second] : junction.crossings) {
    v1::Junction::Crossing& crossing = *out.add_crossings();
    crossing.set_first_road_id(RoadId(map, first));
    crossing.set_second_road_id(RoadId(map, second));
  }
}

void WriteTotals(const map::Map& map, v1::LoadMapResponse& out) {
  std::map<map::LaneType, v1::LaneTotal> totals;
  for (const map::Road& road : map.roads()) {
    out.set_roads(out.roads() + 1);
    out.set_road_length_m(out.road_length_m() + road.length_m);
    for (const map::Section& section : road.sections) {
      const double length_m = section.end_s_m - section.s_m;
      for (const map::Lane& lane : section.lanes) {
        if (lane.id == 0 || length_m == 0) continue;
        v1::LaneTotal& total = totals[lane.type];
        total.set_lane_type(lane.type);
        total.set_lanes(total.lanes() + 1);
        total.set_length_m(total.length_m() + length_m);
      }
    }
  }
  for (const auto& [type, total] : totals) *out.add_lane_totals() = total;
}

}  // namespace

absl::Status LoadMap(Backend& backend, const v1::LoadMapRequest& request,
                     v1::LoadMapResponse& response) {
  ASSIGN_OR_RETURN(
      const auto loaded,
      backend.maps.Load(request.opendrive(), ReadBudget(request.budget())));
  const map::Map& map = *loaded->map;
  response.set_map_id(loaded->id);
  if (!map.bounds_m().empty()) {
    WriteBounds(map.bounds_m(), *response.mutable_bounds());
  }
  for (const Transform& point : map.spawn_points()) {
    ToProto(point, *response.add_spawn_points());
  }
  WriteTotals(map, response);
  WriteSignals(map, response);
  for (const map::Junction& junction : map.junctions()) {
    WriteJunction(map, junction, *response.add_junctions());
  }
  for (const map::Repair& repair : map.repairs()) {
    v1::Repair& out = *response.add_repairs();
    out.set_road_id(ValidUtf8(repair.road_id));
    out.set_message(ValidUtf8(repair.message));
  }
  v1::BuildWork& work = *response.mutable_work();
  work.set_segments(map.work().segments);
  work.set_steps(map.work().steps);
  work.set_terms(map.work().terms);
  work.set_records(map.work().records);
  return absl::OkStatus();
}

}  // namespace roadlens::server
