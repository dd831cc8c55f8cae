#include "map/ground.h"

#include <cmath>

#include "absl/container/inlined_vector.h"
#include "map/certified.h"
#include "map/refine.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

// A point this near to a lane is on it.
constexpr double kOnLaneM = 1e-3;
// And this near, still on its level: roads do not always meet exactly.
constexpr double kSeamM = 0.25;
// Surfaces within this height of each other are one level.
constexpr double kLevelM = 0.5;
// Off the lanes, the nearest in plan matters more than the hinted height.
constexpr float kHeightWeight = 0.25F;

struct Surface {
  Ground ground;
  bool for_traffic = false;
};

// The drawn surface of the segment's lane that is nearest in plan.
std::optional<Surface> SurfaceOf(const Network& network, const LaneIndex& index,
                                 int item, Refiner& refiner) {
  const Segment& segment = index.segments[item];
  const std::optional<PlanOffset> offset = refiner.FindAbreast(segment);
  if (!offset) return std::nullopt;
  const LanePiece& piece = index.pieces[segment.piece];
  const double half_m = offset->half_width_m;
  const double inside_m = std::min(std::max(offset->left_m, -half_m), half_m);
  const double distance_m =
      glm::length(Vec2(offset->along_m, offset->left_m - inside_m));

  const Lane& lane = network.lane(piece.lane);
  const CrossSection across(network.roads[piece.lane.road], piece.lane.section,
                            offset->s_m);
  const auto [right_m, left_m] =
      std::minmax({across.InnerT(lane), across.OuterT(lane)});
  const double t_m =
      std::lerp(right_m, left_m, half_m > 0 ? (1 + inside_m / half_m) / 2 : 0);
  Surface surface = {{.z_m = across.DrawnPoint(lane, t_m).z,
                      .position = {piece.lane, offset->s_m}},
                     lane.carries_traffic};
  if (distance_m <= kSeamM)
    surface.ground.normal = across.DrawnNormal(lane, t_m);
  if (distance_m > kOnLaneM) surface.ground.distance_m = distance_m;
  return surface;
}

// Where lanes overlap on the level nearest to `z_m`, a traffic lane is drawn;
// otherwise the highest shows.
Ground ChooseSurface(std::span<const Surface> surfaces, double z_m) {
  const double level_m =
      std::ranges::min_element(surfaces, {}, [&](const Surface& surface) {
        return std::pair(std::abs(surface.ground.z_m - z_m),
                         surface.ground.z_m);
      })->ground.z_m;
  return std::ranges::min_element(
             surfaces, {},
             [&](const Surface& surface) {
               const Ground& ground = surface.ground;
               return std::tuple(std::abs(ground.z_m - level_m) > kLevelM,
                                 ground.distance_m, !surface.for_traffic,
                                 -ground.z_m, ground.position.lane);
             })
      ->ground;
}

}  // namespace

std::optional<Ground> FindGround(const Network& network, const LaneIndex& index,
                                 const Vec3& point_m, QueryLedger& ledger) {
  if (!IsUsablePoint(point_m)) return std::nullopt;
  Refiner refiner(index, point_m, 1e-6, ledger);
  absl::InlinedVector<Surface, 4> under;
  const auto visit = [&](int item) {
    const std::optional<Surface> surface =
        SurfaceOf(network, index, item, refiner);
    if (surface && surface->ground.distance_m <= kSeamM)
      under.push_back(*surface);
    return surface.has_value();
  };
  if (!index.tree.SearchInPlan({point_m}, kSeamM, ledger, visit)) {
    return std::nullopt;
  }
  if (!under.empty()) return ChooseSurface(under, point_m.z);

  const std::optional<int> best = index.tree.FindNearest(
      {point_m, kEveryLane, kHeightWeight}, ledger, [&](int item) {
        return index.segments[item]
            .chord.Nearest(point_m, kHeightWeight)
            .distance_m;
      });
  if (!best) return std::nullopt;
  const std::optional<Surface> edge = SurfaceOf(network, index, *best, refiner);
  return edge ? std::optional(edge->ground) : std::nullopt;
}

Transform StandOn(const Transform& transform, double z_m, const Vec3& normal) {
  if (normal ==
      Vec3(0, 0, 1)) {  // Most roads are level, and trigonometry is slow.
    return {.location_m = {Vec2(transform.location_m), z_m},
            .yaw_deg = transform.yaw_deg};
  }
  const double yaw_rad = DegToRad(transform.yaw_deg);
  const Vec3 ahead(std::cos(yaw_rad), std::sin(yaw_rad), 0);
  const Vec3 right(-ahead.y, ahead.x, 0);
  // Adding zero turns a negative zero into a positive one.
  return {
      .location_m = {Vec2(transform.location_m), z_m},
      .pitch_deg =
          RadToDeg(std::atan2(-glm::dot(normal, ahead), normal.z)) + 0.0,
      .yaw_deg = transform.yaw_deg,
      .roll_deg =
          RadToDeg(std::asin(std::clamp(glm::dot(normal, right), -1.0, 1.0))) +
          0.0};
}

}  // namespace roadlens::map
