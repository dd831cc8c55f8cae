#include "map/carla_chords.h"

#include <cmath>

#include "core/cancel.h"
#include "map/centre.h"

namespace roadlens::map {
namespace {

// CARLA's own constants.
constexpr double kEndGapM = 1e-6;
constexpr double kStepM = 1;
constexpr double kMaxTurnRad = kPi / 100;
constexpr double kMaxSpanM = 100;

bool HasStraightElevation(const Road& road) {
  return std::ranges::all_of(road.elevation_m.pieces, [](const Cubic& piece) {
    return piece.c == 0 && piece.d == 0;
  });
}

bool IsOneLine(const Road& road, const Section& section) {
  const Geometry& geometry = RecordAt(road.geometries, section.s_m);
  // As CARLA rounds it.
  const double end_m = section.s_m + (section.end_s_m - section.s_m);
  return geometry.kind == Geometry::Kind::kLine &&
         end_m <= geometry.s_m + geometry.declared_length_m;
}

Vec3 Forward(const Waypoint& waypoint) {
  const double pitch = DegToRad(waypoint.transform.pitch_deg);
  const double yaw = DegToRad(waypoint.transform.yaw_deg);
  return {std::cos(pitch) * Vec2(std::cos(yaw), std::sin(yaw)),
          std::sin(pitch)};
}

}  // namespace

Waypoint CarlaPose(const Network& network, const LanePosition& position) {
  const Road& road = network.roads[position.lane.road];
  const Lane& lane = network.lane(position.lane);
  const double s_m = position.s_m;
  const double record_m = RecordS(network.section(position.lane), s_m);
  const Cubic width_m = lane.width_m.PieceAt(record_m).About(s_m);
  const Cubic t_m = lane.outer_t_m.PieceAt(record_m).About(s_m).Plus(
      lane.id > 0 ? -0.5 : 0.5, width_m);
  const Cubic z_m = road.elevation_m.PieceAt(record_m).About(s_m);
  const Frame frame = FrameAt(RecordAt(road.geometries, record_m), s_m);
  const Vec2 plan_m = frame.point_m + t_m.a * frame.normal();
  Transform transform = {
      .location_m = {plan_m.x, -plan_m.y, z_m.a},
      .pitch_deg = RadToDeg(z_m.b),
      .yaw_deg =
          -RadToDeg(std::atan2(frame.tangent.y, frame.tangent.x) + t_m.b)};
  if (!road.RunsWithS(lane.id)) {
    transform.yaw_deg += 180;
    transform.pitch_deg = 360 - transform.pitch_deg;
  }
  return {position, transform, std::max(0.0, width_m.a), lane.type,
          road.junction};
}

CarlaChords::CarlaChords(const Network& network) : network_(network) {
  LaneRef ref;
  for (const Road& road : network.roads) {
    const bool even = HasStraightElevation(road);
    ref.section = 0;
    for (const Section& section : road.sections) {
      for (const Lane& lane : section.lanes) {
        ref.lane = lane.id;
        if (lane.type != kLaneNone)
          AddLane(ref, even && IsOneLine(road, section));
      }
      ++ref.section;
    }
    ++ref.road;
  }
  std::vector<BoxTree::Item> items(entries_.size());
  for (size_t i = 0; i < items.size(); ++i) {
    items[i].box_m.Add(entries_[i].chord.from_m);
    items[i].box_m.Add(entries_[i].chord.to_m);
    items[i].type = network.lane(entries_[i].lane).type;
  }
  tree_ = BoxTree(items);
}

void CarlaChords::AddLane(LaneRef ref, bool straight) {
  const Section& section = network_.section(ref);
  const bool with_s = network_.roads[ref.road].RunsWithS(ref.lane);
  const double length_m = section.end_s_m - section.s_m - kEndGapM;
  if (straight && length_m < kEndGapM) return;
  const auto pose = [&](double along_m) {
    CancellationPoint();
    return CarlaPose(network_, {ref, with_s ? section.s_m + along_m
                                            : section.end_s_m - along_m});
  };
  Waypoint start = pose(0);
  Vec3 start_forward = Forward(start);
  const auto close = [&](const Waypoint& end) {
    entries_.push_back({{start.transform.location_m, end.transform.location_m},
                        ref,
                        start.position.s_m,
                        end.position.s_m});
    start = end;
  };
  double start_m = 0;
  for (double along_m = kStepM; !straight && along_m < length_m;
       along_m += kStepM) {
    const Waypoint next = pose(along_m);
    const Vec3 forward = Forward(next);
    if (glm::dot(start_forward, forward) < std::cos(kMaxTurnRad) ||
        along_m - start_m > kMaxSpanM) {
      close(next);
      start_forward = forward;
      start_m = along_m;
    }
  }
  close(pose(std::max(length_m, 0.0)));
}

std::optional<Waypoint> CarlaChords::Find(const Vec3& point_m,
                                          LaneMask lane_types,
                                          bool project_to_road) const {
  // Outside a bend two chords tie at their joint; the later gives its true s.
  QueryLedger ledger(kUnlimitedQuery);
  const std::optional<int> best =
      tree_.FindNearest({point_m, lane_types}, ledger, [&](int item) {
        return entries_[item].chord.Nearest(point_m).distance_m;
      });
  if (!best) return std::nullopt;

  // Metres of chord in plan count as metres of s.
  const auto& [chord, lane, from_s_m, to_s_m] = entries_[*best];
  const double along_m =
      std::min(chord.Nearest(point_m, 0).part *
                   glm::length(Vec2(chord.to_m - chord.from_m)),
               std::abs(to_s_m - from_s_m));
  const Waypoint waypoint = CarlaPose(
      network_, {lane, from_s_m + std::copysign(along_m, to_s_m - from_s_m)});
  const double off_m =
      glm::length(Vec2(waypoint.transform.location_m - point_m));
  if (!project_to_road && off_m >= waypoint.lane_width_m / 2)
    return std::nullopt;
  return waypoint;
}

}  // namespace roadlens::map
