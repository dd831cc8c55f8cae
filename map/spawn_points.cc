#include <cmath>

#include "core/cancel.h"
#include "map/finish.h"
#include "map/ground.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

constexpr double kSpacingM = 25;

// What a lane must offer.
struct Room {
  bool in_junctions;
  double length_m;
  double width_m;
};
// Each is tried only if those before it give no point.
constexpr Room kRooms[] = {{false, 8, 2.2}, {true, 4, 2}, {true, 0, 1}};

double LeastWidth(const Profile& width_m, double from_m, double to_m) {
  double least_m = width_m.At(from_m);
  while (from_m < to_m) {
    const double end_m = NextStart(width_m.pieces, from_m, to_m);
    least_m =
        std::min(least_m, width_m.PieceAt(from_m).Range(from_m, end_m).first);
    from_m = end_m;
  }
  return least_m;
}

bool AddLane(const Road& road, int section_index, const Lane& lane,
             const Room& room, BuildLedger& ledger,
             std::vector<Transform>& points) {
  const Section& section = road.sections[section_index];
  const double length_m = section.end_s_m - section.s_m;
  if (length_m <= room.length_m) return true;
  const int count = std::max(1, static_cast<int>(length_m / kSpacingM));
  if (!ledger.Charge(&BuildWork::steps, count + lane.width_m.pieces.size()))
    return false;
  for (int i = 0; i < count; ++i) {
    const double s_m = section.s_m + length_m * (i + 0.5) / count;
    if (LeastWidth(lane.width_m, s_m - room.length_m / 2,
                   s_m + room.length_m / 2) < room.width_m)
      continue;
    const CentrePiece piece(road, section, lane, s_m);
    if (!ledger.Charge(&BuildWork::terms, 3 * piece.terms())) return false;
    const CentrePoint centre = piece.At(s_m);
    const Vec3 forward =
        (road.RunsWithS(lane.id) ? 1.0 : -1.0) * centre.velocity;
    const CrossSection across(road, section_index, s_m);
    const double t_m = (across.InnerT(lane) + across.OuterT(lane)) / 2;
    points.push_back(
        StandOn({.location_m = centre.point_m,
                 .yaw_deg = RadToDeg(std::atan2(forward.y + 0.0, forward.x))},
                centre.point_m.z, across.DrawnNormal(lane, t_m)));
  }
  return true;
}

bool Approaches(const Transform& point, const Signal& light) {
  const Vec3 offset_m = light.foot_m - point.location_m;
  const double distance_m = glm::length(offset_m);
  if (distance_m < 18 || distance_m > 50 || std::abs(offset_m.z) > 3)
    return false;
  const auto ahead = [&](double yaw_deg) {
    return std::abs(std::remainder(yaw_deg - point.yaw_deg, 360)) < 20;
  };
  return ahead(RadToDeg(std::atan2(offset_m.y, offset_m.x))) &&
         ahead(light.facing_yaw_deg + 180);
}

// The first point is everyone's first view, so make it one of a traffic light.
bool LeadWithALight(const Network& network, BuildLedger& ledger,
                    std::vector<Transform>& points) {
  constexpr int kMaxLights = 16;
  int lights = 0;
  for (const Signal& signal : network.signals) {
    if (signal.kind != SignalKind::kTrafficLight) continue;
    if (++lights > kMaxLights) break;
    CancellationPoint();
    if (!ledger.Charge(&BuildWork::steps, points.size())) return false;
    const auto found = std::ranges::find_if(
        points,
        [&](const Transform& point) { return Approaches(point, signal); });
    if (found == points.end()) continue;
    std::rotate(points.begin(), found, found + 1);
    break;
  }
  return true;
}

}  // namespace

absl::StatusOr<std::vector<Transform>> FindSpawnPoints(const Network& network,
                                                       BuildLedger& ledger) {
  std::vector<Transform> points;
  for (const Room& room : kRooms) {
    for (const Road& road : network.roads) {
      if (road.junction >= 0 && !room.in_junctions) continue;
      for (int i = 0; i < static_cast<int>(road.sections.size()); ++i) {
        for (const Lane& lane : road.sections[i].lanes) {
          if (lane.type == kLaneDriving &&
              !AddLane(road, i, lane, room, ledger, points)) {
            return ledger.status();
          }
        }
      }
    }
    if (!points.empty()) break;
  }
  if (!LeadWithALight(network, ledger, points)) return ledger.status();
  return points;
}

}  // namespace roadlens::map
