#include <cmath>

#include "map/certified.h"
#include "map/finish.h"
#include "map/ground.h"
#include "map/steps.h"

namespace roadlens::map {
namespace {

// CARLA's rule, in lane widths.
constexpr double kClearance = 0.7;
constexpr double kMove = 0.2;
constexpr int kMaxMoves = 10;
constexpr double kToleranceM = 1e-3;
// Ground that differs by more than this from the signal's own road is another
// level.
constexpr double kLevelM = 2.5;

// Lets a query spend what the build has left, index pops counting as steps.
QueryWork Allowance(const BuildLedger& ledger) {
  QueryWork budget = kUnlimitedQuery;
  budget.index_pops = ledger.Left(&BuildWork::steps);
  budget.terms = ledger.Left(&BuildWork::terms);
  return budget;
}

// Books a query's work, and passes on a refusal of its allowance.
bool Settle(const QueryWork& work, const absl::Status& status,
            BuildLedger& ledger) {
  const QueryWork allowance = Allowance(ledger);
  if (!status.ok()) {
    if (status == LimitExhausted("max_index_pops", allowance.index_pops)) {
      return ledger.Charge(&BuildWork::steps, allowance.index_pops + 1ULL);
    }
    if (status == LimitExhausted("max_terms", allowance.terms)) {
      return ledger.Charge(&BuildWork::terms, allowance.terms + 1ULL);
    }
  }
  return ledger.Charge(&BuildWork::steps, work.index_pops) &&
         ledger.Charge(&BuildWork::terms, work.terms);
}

bool MoveOffLanes(const LaneIndex& index, const Network& network,
                  Signal& signal, BuildLedger& ledger) {
  Vec3 position_m = signal.position_m;
  double lane_yaw_deg = 0;
  int moves = 0;
  for (; moves < kMaxMoves; ++moves) {
    const CertifiedResult nearest =
        CertifiedQuery(network, index, position_m,
                       {.lane_types = kLaneDriving | kLaneShoulder,
                        .tolerance_m = kToleranceM,
                        .budget = Allowance(ledger)},
                       std::nullopt);
    if (!Settle(nearest.work, nearest.status, ledger)) return false;
    if (!nearest.match) break;
    const Waypoint& waypoint = nearest.match->waypoint;
    if (nearest.match->distance_upper_m >= kClearance * waypoint.lane_width_m) {
      break;
    }
    const auto driving = [&](bool right) {
      const auto lane = Neighbour(network, waypoint.position.lane, right);
      return lane && network.lane(*lane).type == kLaneDriving;
    };
    if (driving(true) && driving(false)) break;
    lane_yaw_deg = waypoint.transform.yaw_deg;
    const double yaw_rad = DegToRad(lane_yaw_deg);
    position_m += (driving(true) ? -kMove : kMove) * waypoint.lane_width_m *
                  Vec3(-std::sin(yaw_rad), std::cos(yaw_rad), 0);
  }
  if (moves == 0 || moves == kMaxMoves) return true;
  signal.moved = true;
  signal.foot_m += position_m - signal.position_m;
  signal.position_m = position_m;
  if (signal.lanes.empty() && signal.kind != SignalKind::kPedestrianLight) {
    signal.facing_yaw_deg = std::remainder(lane_yaw_deg + 180, 360);
  }
  return true;
}

}  // namespace

bool PlaceSignals(const LaneIndex& index, Network& network,
                  BuildLedger& ledger) {
  for (Signal& signal : network.signals) {
    if (!signal.fixed && !MoveOffLanes(index, network, signal, ledger)) {
      return false;
    }
    QueryLedger query(Allowance(ledger));
    const std::optional<Ground> ground =
        FindGround(network, index, signal.foot_m, query);
    if (!Settle(query.spent(), query.status(), ledger)) return false;
    if (ground && std::abs(ground->z_m - signal.foot_m.z) < kLevelM) {
      signal.foot_m.z = ground->z_m;
    }
  }
  return true;
}

}  // namespace roadlens::map
