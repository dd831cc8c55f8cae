#include "map/steps.h"

#include <algorithm>
#include <span>

#include "core/cancel.h"

namespace roadlens::map {
namespace {

using Positions = std::vector<LanePosition>;

// A lane's end at which some ways on are yet to be taken.
struct Fork {
  std::span<const LaneRef> ways;
  double distance_m = 0;  // Still to go.
  Positions found;
};

// CARLA puts the longer list first.
void Merge(Positions more, Positions& found) {
  if (more.size() > found.size()) std::swap(more, found);
  found.insert(found.end(), more.begin(), more.end());
}

}  // namespace

std::optional<LaneRef> Neighbour(const Network& network, LaneRef lane,
                                 bool right) {
  const bool outwards = right != network.roads[lane.road].left_hand_traffic;
  const int step = (lane.lane > 0) == outwards ? 1 : -1;
  const std::vector<Lane>& lanes = network.section(lane).lanes;
  ptrdiff_t index = &network.lane(lane) - lanes.data();
  do {
    index += step;
    if (index < 0 || index >= std::ssize(lanes)) return std::nullopt;
    lane.lane = lanes[index].id;
  } while (lane.lane == 0);
  return lane;
}

absl::StatusOr<Positions> Travel(const Network& network,
                                 const LanePosition& from, bool ahead,
                                 double distance_m, QueryLedger& ledger) {
  std::vector<Fork> forks(1);
  // Goes along one lane, from `s_m` or else from its first point.
  const auto follow = [&](LaneRef ref, std::optional<double> s_m,
                          double rest_m) {
    if (!ledger.Charge(&QueryWork::steps)) return false;
    const Section& section = network.section(ref);
    const bool with_s = network.roads[ref.road].RunsWithS(ref.lane) == ahead;
    const double start_m = s_m.value_or(with_s ? section.s_m : section.end_s_m);
    const double room_m =
        with_s ? section.end_s_m - start_m : start_m - section.s_m;
    if (rest_m <= room_m) {
      if (!ledger.Charge(&QueryWork::candidates)) return false;
      forks.back().found.push_back(
          {ref, std::clamp(start_m + (with_s ? rest_m : -rest_m), section.s_m,
                           section.end_s_m)});
      return true;
    }
    // A fork with nothing to keep is reused, so a long chain takes no memory.
    if (!forks.back().ways.empty() || !forks.back().found.empty()) {
      if (!ledger.Reach(&QueryWork::queue_entries, forks.size())) return false;
      forks.emplace_back();
    }
    const Lane& lane = network.lane(ref);
    forks.back().ways = ahead ? lane.successors : lane.predecessors;
    forks.back().distance_m = rest_m - room_m;
    return true;
  };
  if (!follow(from.lane, from.s_m, distance_m)) return ledger.status();
  while (true) {
    CancellationPoint();
    Fork& fork = forks.back();
    if (!fork.ways.empty()) {
      const LaneRef way = fork.ways.front();
      fork.ways = fork.ways.subspan(1);
      if (!follow(way, std::nullopt, fork.distance_m)) return ledger.status();
      continue;
    }
    Positions found = std::move(fork.found);
    forks.pop_back();
    if (forks.empty()) return found;
    Merge(std::move(found), forks.back().found);
  }
}

}  // namespace roadlens::map
