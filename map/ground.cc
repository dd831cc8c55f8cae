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
// Surfaces within this height of each other are one level.
constexpr double kLevelM = 0.5;
// Off the lanes, the nearest in plan matters more than the hinted height.
constexpr float kHeightWeight = 0.25F;
constexpr double kToleranceM = 1e-6;

struct Surface {
  Ground ground;  // Without its normal, which only the chosen one needs.
  CrossSection across;
  const Lane* lane;
  double t_m;

  Ground WithNormal() const {
    Ground whole = ground;
    if (ground.distance_m <= kSeamM)
      whole.normal = across.DrawnNormal(*lane, t_m);
    return whole;
  }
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
  return Surface{{.z_m = across.DrawnPoint(lane, t_m).z,
                  .position = {piece.lane, offset->s_m},
                  .distance_m = distance_m > kOnLaneM ? distance_m : 0},
                 across,
                 &lane,
                 t_m};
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
                                 ground.distance_m,
                                 !surface.lane->carries_traffic, -ground.z_m,
                                 ground.position.lane);
             })
      ->WithNormal();
}

// The edge of the nearest lane, for a point that is on none.
std::optional<Ground> NearestEdge(const Network& network,
                                  const LaneIndex& index, const Vec3& point_m,
                                  Refiner& refiner, QueryLedger& ledger) {
  const std::optional<int> best = index.tree.FindNearest(
      {point_m, kEveryLane, kHeightWeight}, ledger, [&](int item) {
        return index.segments[item]
            .chord.Nearest(point_m, kHeightWeight)
            .distance_m;
      });
  if (!best) return std::nullopt;
  const std::optional<Surface> edge = SurfaceOf(network, index, *best, refiner);
  return edge ? std::optional(edge->WithNormal()) : std::nullopt;
}

// FindGround, given every segment that may be within kSeamM.
std::optional<Ground> GroundAmong(const Network& network,
                                  const LaneIndex& index,
                                  std::span<const int> items,
                                  const Vec3& point_m, QueryLedger& ledger) {
  Refiner refiner(index, point_m, kToleranceM, ledger);
  absl::InlinedVector<Surface, 8> under;
  for (const int item : items) {
    const std::optional<Surface> surface =
        SurfaceOf(network, index, item, refiner);
    if (!surface) return std::nullopt;
    if (surface->ground.distance_m <= kSeamM) under.push_back(*surface);
  }
  if (!under.empty()) return ChooseSurface(under, point_m.z);
  return NearestEdge(network, index, point_m, refiner, ledger);
}

}  // namespace

std::optional<Ground> FindGround(const Network& network, const LaneIndex& index,
                                 const Vec3& point_m, QueryLedger& ledger) {
  if (!IsUsablePoint(point_m)) return std::nullopt;
  absl::InlinedVector<int, 32> items;
  const auto visit = [&](int item) {
    items.push_back(item);
    return true;
  };
  if (!index.tree.SearchInPlan({point_m}, kSeamM, ledger, visit)) {
    return std::nullopt;
  }
  return GroundAmong(network, index, items, point_m, ledger);
}

Transform PlaceOnGround(const Network& network, const LaneIndex& index,
                        const GroundGrid& grid, const Transform& transform) {
  const Vec3& point_m = transform.location_m;
  if (!IsUsablePoint(point_m)) return transform;
  GroundGrid::Scratch scratch;
  const std::optional<GroundGrid::Found> found = grid.Find(point_m, scratch);
  if (found && found->level_z_m) {
    return StandOn(transform, *found->level_z_m, {0, 0, 1});
  }
  QueryLedger ledger(kUnlimitedQuery);
  const std::optional<Ground> ground =
      found ? GroundAmong(network, index, found->segments, point_m, ledger)
            : FindGround(network, index, point_m, ledger);
  return ground ? StandOn(transform, ground->z_m, ground->normal) : transform;
}

Transform StandOn(const Transform& transform, double z_m, const Vec3& normal) {
  // Most roads are level, and trigonometry is slow.
  if (normal == Vec3(0, 0, 1)) {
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
