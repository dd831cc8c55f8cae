#include "map/certified.h"

#include <cmath>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "map/refine.h"

namespace roadlens::map {
namespace {

// The nearest place on one lane.
struct Hit {
  const LanePiece* piece;
  Enclosed distance;
};
using Hits = absl::InlinedVector<Hit, 4>;
using Lanes = absl::InlinedVector<LaneRef, 8>;

// Answers for one point. A method that returns false has failed.
class Search {
 public:
  Search(const Network& network, const LaneIndex& index, const Vec3& point_m,
         const CertifiedOptions& options)
      : network_(network),
        index_(index),
        options_(options),
        query_{point_m, options.lane_types},
        ledger_(options.budget),
        refiner_(index, point_m, options.tolerance_m, ledger_) {}

  absl::Status Run(std::optional<double> yaw_deg, CertifiedResult& result);
  const QueryWork& work() const { return ledger_.spent(); }

 private:
  bool FindNearest(const LaneRef* only, Hits& hits);
  bool KeepBestOfEachLane(Hits& hits);
  bool FindCovering(LaneMask types, Lanes& lanes);
  bool KeepInside(Hits& hits);
  bool FindContaining(Hits& hits, size_t& ties);
  absl::StatusOr<LaneMatch> Match(const Hit& hit);
  bool PayForSort(size_t count) {
    return ledger_.Charge(&QueryWork::steps, SortSteps(count));
  }
  const LanePiece& PieceOf(int segment) const {
    return index_.pieces[index_.segments[segment].piece];
  }

  const Network& network_;
  const LaneIndex& index_;
  const CertifiedOptions& options_;
  const BoxTree::Query query_;
  QueryLedger ledger_;
  Refiner refiner_;
};

// Finds the lanes that tie for nearest, in the order of their segments.
bool Search::FindNearest(const LaneRef* only, Hits& hits) {
  // Nothing beyond this can tie.
  double cutoff_m = kInfinity;
  const auto offer = [&](double upper_m) {
    cutoff_m = std::min(cutoff_m, upper_m + refiner_.goal_m());
  };
  const auto estimate = [&](int item) {
    if (only != nullptr && PieceOf(item).lane != *only) return kInfinity;
    const Segment& segment = index_.segments[item];
    const auto [part, distance_m] = segment.chord.Nearest(query_.point_m);
    const double length_m =
        glm::dot(glm::abs(segment.chord.to_m - segment.chord.from_m), Vec3(1));
    const double slack_m =
        segment.slack_m + 32 * kUnitRoundoff * (distance_m + length_m);
    offer(distance_m + slack_m);

    if (distance_m - slack_m <= cutoff_m) {
      Prefetch(segment);
      Prefetch(index_.pieces[segment.piece]);
    }
    return distance_m - slack_m;
  };
  const auto visit = [&](int item) {
    Prefetch(PieceOf(item).centre.geometry());
    Prefetch(network_.roads[PieceOf(item).lane.road].junction);
    const std::optional<Enclosed> distance =
        refiner_.Enclose(index_.segments[item], cutoff_m);
    if (distance && distance->lower_m <= cutoff_m) {
      offer(distance->upper_m);
      hits.push_back({&PieceOf(item), *distance});
    }
    return distance.has_value();
  };
  if (!index_.tree.SearchNearest(query_, cutoff_m, ledger_, estimate, visit)) {
    return false;
  }
  if (hits.size() <= 1) return true;
  hits.erase(std::remove_if(hits.begin(), hits.end(),
                            [&](const Hit& hit) {
                              return hit.distance.lower_m > cutoff_m;
                            }),
             hits.end());
  return KeepBestOfEachLane(hits);
}

bool Search::KeepBestOfEachLane(Hits& hits) {
  if (!PayForSort(hits.size())) return false;
  std::ranges::sort(hits, {}, [](const Hit& hit) {
    return std::tuple(hit.piece->lane, hit.distance.upper_m, hit.piece,
                      hit.distance.s_m);
  });
  size_t kept = 0;
  for (const Hit& hit : hits) {
    if (kept > 0 && hits[kept - 1].piece->lane == hit.piece->lane) {
      double& lower_m = hits[kept - 1].distance.lower_m;
      lower_m = std::min(lower_m, hit.distance.lower_m);
    } else {
      hits[kept++] = hit;
    }
  }
  hits.erase(hits.begin() + kept, hits.end());
  return true;
}

// Finds the lanes that contain the point, in order.
bool Search::FindCovering(LaneMask types, Lanes& lanes) {
  const auto visit = [&](int item) {
    const std::optional<bool> inside = refiner_.Contains(index_.segments[item]);
    if (inside == true) lanes.push_back(PieceOf(item).lane);
    return inside.has_value();
  };
  if (!index_.tree.SearchInPlan({query_.point_m, types}, options_.tolerance_m,
                                ledger_, visit) ||
      !PayForSort(lanes.size())) {
    return false;
  }
  std::ranges::sort(lanes);
  lanes.erase(std::unique(lanes.begin(), lanes.end()), lanes.end());
  return true;
}

// On a slope or a taper, the nearest centre point can be on one side of a joint
// and the point on the other. So a lane's continuation counts as the lane.
bool Search::KeepInside(Hits& hits) {
  Lanes covering;
  if (!FindCovering(options_.lane_types, covering)) return false;
  const auto covers = [&](LaneRef lane) {
    return std::ranges::binary_search(covering, lane);
  };
  Hits inside;
  for (const Hit& hit : hits) {
    const Lane& lane = network_.lane(hit.piece->lane);
    if (!ledger_.Charge(&QueryWork::steps, 1 + lane.successors.size() +
                                               lane.predecessors.size())) {
      return false;
    }
    const Section& section = network_.section(hit.piece->lane);
    const double s_m = hit.distance.s_m;
    const double to_joint_m =
        std::min(s_m - section.s_m, section.end_s_m - s_m);
    const bool leaving =
        (section.end_s_m - s_m == to_joint_m) ==
        network_.roads[hit.piece->lane.road].RunsWithS(lane.id);
    if (covers(hit.piece->lane) ||
        (to_joint_m <= hit.distance.upper_m &&
         std::ranges::any_of(leaving ? lane.successors : lane.predecessors,
                             covers))) {
      inside.push_back(hit);
    }
  }
  hits = std::move(inside);
  return true;
}

// The first `ties` of the hits tie for nearest.
bool Search::FindContaining(Hits& hits, size_t& ties) {
  Lanes covering;
  if (!FindCovering(options_.lane_types, covering)) return false;
  double cutoff_m = kInfinity;
  for (const LaneRef lane : covering) {
    Hits nearest;
    if (!FindNearest(&lane, nearest)) return false;
    hits.push_back(nearest.front());
    cutoff_m =
        std::min(cutoff_m, hits.back().distance.upper_m + refiner_.goal_m());
  }
  const auto tied = [&](const Hit& hit) {
    return hit.distance.lower_m <= cutoff_m;
  };
  if (!PayForSort(hits.size())) return false;
  std::ranges::sort(hits, {}, [&](const Hit& hit) {
    return std::pair(tied(hit) ? 0 : hit.distance.upper_m, hit.piece->lane);
  });
  ties = std::ranges::count_if(hits, tied);
  return true;
}

absl::StatusOr<LaneMatch> Search::Match(const Hit& hit) {
  if (!ledger_.Charge(&QueryWork::nodes)) return ledger_.status();
  const LanePiece& piece = *hit.piece;
  const Road& road = network_.roads[piece.lane.road];
  const CentrePoint& centre = hit.distance.centre;
  ASSIGN_OR_RETURN(
      const Waypoint waypoint,
      ExactWaypoint(road, piece.type, {piece.lane, hit.distance.s_m},
                    piece.centre, centre));
  const Vec2 forward = (road.RunsWithS(piece.lane.lane) ? 1.0 : -1.0) *
                       glm::normalize(Vec2(centre.velocity));
  const Vec3 offset_m = query_.point_m - centre.point_m;
  return LaneMatch{waypoint, forward.x * offset_m.y - forward.y * offset_m.x,
                   hit.distance.lower_m, hit.distance.upper_m};
}

absl::Status Search::Run(std::optional<double> yaw_deg,
                         CertifiedResult& result) {
  Hits hits;
  size_t ties = 0;
  double least_m = kInfinity;  // Over every eligible lane.
  if (options_.mode == QueryMode::kContaining) {
    if (!FindContaining(hits, ties)) return refiner_.status();
  } else {
    if (!FindNearest(nullptr, hits)) return refiner_.status();
    for (const Hit& hit : hits)
      least_m = std::min(least_m, hit.distance.lower_m);
    if (options_.mode == QueryMode::kNearestIfInside && !KeepInside(hits)) {
      return refiner_.status();
    }
    ties = hits.size();
  }
  if (hits.empty()) return absl::OkStatus();

  ASSIGN_OR_RETURN(LaneMatch match, Match(hits[0]));
  std::vector<LaneMatch> others;
  const auto turn_deg = [&](const LaneMatch& lane) {
    return std::abs(
        std::remainder(lane.waypoint.transform.yaw_deg - *yaw_deg, 360));
  };
  // Lanes that part at a tangent differ in yaw only by rounding.
  constexpr double kSameYawDeg = 1e-6;
  for (size_t i = 1; i < hits.size(); ++i) {
    ASSIGN_OR_RETURN(LaneMatch other, Match(hits[i]));
    if (yaw_deg && i < ties &&
        turn_deg(other) < turn_deg(match) - kSameYawDeg) {
      std::swap(other, match);
    }
    others.push_back(other);
  }
  std::ranges::sort(
      std::span(others).first(ties - 1), {},
      [](const LaneMatch& lane) { return lane.waypoint.position.lane; });
  match.distance_lower_m = std::min(match.distance_lower_m, least_m);
  result.match = match;
  result.others = std::move(others);
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOptions(const CertifiedOptions& options) {
  if (!(options.tolerance_m >= 1e-9 && options.tolerance_m <= 1)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "tolerance_m is %g; expected 1e-9 to 1", options.tolerance_m));
  }
  return QueryLedger(options.budget).status();
}

bool IsUsablePoint(const Vec3& point_m) {
  constexpr double kMaxM = 1e9;
  const Vec3 size_m = glm::abs(point_m);
  return size_m.x <= kMaxM && size_m.y <= kMaxM && size_m.z <= kMaxM;
}

CertifiedResult CertifiedQuery(const Network& network, const LaneIndex& index,
                               const Vec3& point_m,
                               const CertifiedOptions& options,
                               std::optional<double> yaw_deg) {
  CertifiedResult result;
  if (!IsUsablePoint(point_m)) {
    result.status = absl::InvalidArgumentError(absl::StrFormat(
        "the point is (%g, %g, %g); expected finite numbers within 1e9 m",
        point_m.x, point_m.y, point_m.z));
  } else if (yaw_deg && !std::isfinite(*yaw_deg)) {
    result.status = absl::InvalidArgumentError(
        absl::StrFormat("yaw is %g; expected a finite number", *yaw_deg));
  } else {
    Search search(network, index, point_m, options);
    result.status = search.Run(yaw_deg, result);
    result.work = search.work();
  }
  return result;
}

}  // namespace roadlens::map
