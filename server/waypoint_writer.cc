#include "server/waypoint_writer.h"

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "server/errors.h"
#include "server/wire.h"

namespace roadlens::server {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The place of an item's id in `ids`, where its first use adds it.
template <class Item>
int Intern(int index, const std::vector<Item>& items,
           absl::flat_hash_map<int, int>& known,
           google::protobuf::RepeatedPtrField<std::string>& ids) {
  if (index < 0) return -1;
  const auto [place, added] = known.try_emplace(index, ids.size());
  if (added) ids.Add(ValidUtf8(items[index].id));
  return place->second;
}

void WriteWork(const map::QueryWork& work, v1::QueryWork& out) {
  out.set_candidates(work.candidates);
  out.set_nodes(work.nodes);
  out.set_terms(work.terms);
  out.set_index_pops(work.index_pops);
  out.set_queue_entries(work.queue_entries);
  out.set_steps(work.steps);
}

}  // namespace

void WaypointWriter::Add(int source, const map::Waypoint& waypoint) {
  const map::LaneRef& lane = waypoint.position.lane;
  out_.add_source(source);
  out_.add_found(lane.road >= 0);
  positions_.add_road_index(
      Intern(lane.road, map_.roads(), roads_, *positions_.mutable_road_ids()));
  positions_.add_section_id(lane.section);
  positions_.add_lane_id(lane.lane);
  positions_.add_s(waypoint.position.s_m);
  out_.add_x(waypoint.transform.location_m.x);
  out_.add_y(waypoint.transform.location_m.y);
  out_.add_z(waypoint.transform.location_m.z);
  out_.add_yaw(waypoint.transform.yaw_deg);
  out_.add_pitch(waypoint.transform.pitch_deg);
  out_.add_roll(waypoint.transform.roll_deg);
  out_.add_lane_width(waypoint.lane_width_m);
  out_.add_lane_type(waypoint.lane_type);
  out_.add_junction_index(Intern(waypoint.junction, map_.junctions(),
                                 junctions_, *out_.mutable_junction_ids()));
}

void WaypointWriter::AddNotFound(int source) {
  static const map::Waypoint kNothing = {
      .position = {{.road = -1, .section = -1, .lane = 0}, kNan},
      .transform = {Vec3(kNan), kNan, kNan, kNan},
      .lane_width_m = kNan,
      .lane_type = map::LaneType{0}};
  Add(source, kNothing);
}

absl::Status MatchWriter::Add(int source, const map::CertifiedResult& result) {
  if (!result.status.ok()) {
    WriteError(source, result.status, *out_.add_errors());
  }
  if (result.match) {
    AddMatch(source, *result.match);
  } else {
    rows_.AddNotFound(source);
    AddDistances({.lateral_offset_m = kNan,
                  .distance_lower_m = kNan,
                  .distance_upper_m = kNan});
  }
  for (const auto& [counter, name] : map::QueryWork::kResources) {
    total_.*counter += result.work.*counter;
    peak_.*counter = std::max(peak_.*counter, result.work.*counter);
  }
  for (const map::LaneMatch& other : result.others) {
    others_are_ties_ ? ties_.Add(source, other.waypoint)
                     : AddMatch(source, other);
  }
  return CheckSize("rows of waypoints", rows_.rows() + ties_.rows(), max_rows_);
}

void MatchWriter::Finish() {
  WriteWork(total_, *out_.mutable_total_work());
  WriteWork(peak_, *out_.mutable_peak_work());
}

void MatchWriter::AddMatch(int source, const map::LaneMatch& match) {
  rows_.Add(source, match.waypoint);
  AddDistances(match);
}

void MatchWriter::AddDistances(const map::LaneMatch& match) {
  out_.add_distance_lower(match.distance_lower_m);
  out_.add_distance_upper(match.distance_upper_m);
  out_.add_lateral_offset(match.lateral_offset_m);
}

void WriteError(int source, const absl::Status& status, v1::PointError& out) {
  out.set_source(source);
  ToProto(status, *out.mutable_error());
}

}  // namespace roadlens::server
