#include <cmath>

#include "core/cancel.h"
#include "core/status.h"
#include "map/certified.h"
#include "map/finish.h"
#include "map/ground.h"
#include "map/parallel_build.h"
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

struct Move {
  Vec3 shift_m;
  std::optional<double> lane_yaw_deg;  // Of the last lane that it left.
};

struct Placing {
  Move move;
  Vec3 foot_m;
};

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

Move MoveOffLanes(const LaneIndex& index, const Network& network,
                  const Vec3& position_m, BuildLedger& ledger) {
  Move move;
  for (int moves = 0; moves < kMaxMoves; ++moves) {
    const CertifiedResult nearest =
        CertifiedQuery(network, index, position_m + move.shift_m,
                       {.lane_types = kLaneDriving | kLaneShoulder,
                        .tolerance_m = kToleranceM,
                        .budget = Allowance(ledger)},
                       std::nullopt);
    if (!Settle(nearest.work, nearest.status, ledger) || !nearest.match)
      return move;
    const Waypoint& waypoint = nearest.match->waypoint;
    if (nearest.match->distance_upper_m >= kClearance * waypoint.lane_width_m) {
      return move;
    }
    const auto driving = [&](bool right) {
      const auto lane = Neighbour(network, waypoint.position.lane, right);
      return lane && network.lane(*lane).type == kLaneDriving;
    };
    if (driving(true) && driving(false)) return move;
    move.lane_yaw_deg = waypoint.transform.yaw_deg;
    const double yaw_rad = DegToRad(waypoint.transform.yaw_deg);
    move.shift_m += (driving(true) ? -kMove : kMove) * waypoint.lane_width_m *
                    Vec3(-std::sin(yaw_rad), std::cos(yaw_rad), 0);
  }
  return {};
}

Vec3 Stand(const LaneIndex& index, const Network& network, Vec3 foot_m,
           BuildLedger& ledger) {
  QueryLedger query(Allowance(ledger));
  const std::optional<Ground> ground =
      FindGround(network, index, foot_m, query);
  if (ground && std::abs(ground->z_m - foot_m.z) < kLevelM)
    foot_m.z = ground->z_m;
  Settle(query.spent(), query.status(), ledger);
  return foot_m;
}

}  // namespace

absl::Status PlaceSignals(const LaneIndex& index, Network& network,
                          BuildLedger& ledger) {
  std::vector<Placing> placings(network.signals.size());
  const auto place = [&](const Run& run, BuildLedger& own) {
    for (int i = run.begin; i < run.end && own.ok(); ++i) {
      CancellationPoint();
      const Signal& signal = network.signals[i];
      const Move move =
          signal.fixed ? Move()
                       : MoveOffLanes(index, network, signal.position_m, own);
      placings[i] = {move,
                     Stand(index, network, signal.foot_m + move.shift_m, own)};
    }
    return own.status();
  };
  RETURN_IF_ERROR(BuildInParallel(placings.size(), ledger, place));
  for (size_t i = 0; i < placings.size(); ++i) {
    Signal& signal = network.signals[i];
    const auto& [move, foot_m] = placings[i];
    signal.position_m += move.shift_m;
    signal.foot_m = foot_m;
    if (move.lane_yaw_deg && signal.lanes.empty() &&
        signal.kind != SignalKind::kPedestrianLight) {
      signal.facing_yaw_deg = std::remainder(*move.lane_yaw_deg + 180, 360);
    }
  }
  return absl::OkStatus();
}

}  // namespace roadlens::map
