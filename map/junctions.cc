#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "core/cancel.h"
#include "map/finish.h"
#include "map/parallel_build.h"

namespace roadlens::map {
namespace {

// A box is loose by at most twice this.
constexpr double kMaxSagM = 0.02;
// Lanes that part or merge meet at a tangent or at their ends, and do not
// cross. Nor do lanes on different levels.
constexpr double kMinCrossingSine = 0.17;
constexpr double kEndZoneM = 1;
constexpr double kLevelM = 2;

// A short chord of a traffic lane.
struct Stretch {
  Chord chord;
  double from_s_m;
  double to_s_m;
  int road;
  double min_x_m;
};

double Cross(const Vec3& a, const Vec3& b) { return a.x * b.y - a.y * b.x; }

bool Crosses(const Network& network, const Stretch& a, const Stretch& b) {
  const Vec3 u = a.chord.to_m - a.chord.from_m;
  const Vec3 v = b.chord.to_m - b.chord.from_m;
  const double area = Cross(u, v);
  if (Square(area) <=
      Square(kMinCrossingSine) * glm::dot(u, u) * glm::dot(v, v)) {
    return false;
  }
  const Vec3 gap = b.chord.from_m - a.chord.from_m;
  const double on_a = Cross(gap, v) / area;
  const double on_b = Cross(gap, u) / area;
  // A crossing at a joint must not slip between two chords.
  constexpr double kHalf = 0.5 + 1e-6;
  if (std::abs(on_a - 0.5) > kHalf || std::abs(on_b - 0.5) > kHalf ||
      std::abs(gap.z + on_b * v.z - on_a * u.z) > kLevelM) {
    return false;
  }
  const auto at_end = [&](const Stretch& stretch, double part) {
    const double s_m = std::lerp(stretch.from_s_m, stretch.to_s_m, part);
    return std::min(s_m, network.roads[stretch.road].length_m - s_m) <
           kEndZoneM;
  };
  return !(at_end(a, on_a) && at_end(b, on_b));
}

// Cuts `segment` into chords that are within kMaxSagM of it.
bool AddSegment(const LaneIndex& index, const Segment& segment, Box& box_m,
                std::vector<Stretch>& stretches, BuildLedger& ledger) {
  const LanePiece& piece = index.pieces[segment.piece];
  const double error_m = segment.bounds.point_error_m;
  const double sag_m = segment.bounds.SagM(segment.to_s_m - segment.from_s_m);
  const int count =
      std::max(1, static_cast<int>(std::ceil(std::sqrt(sag_m / kMaxSagM))));
  if (!ledger.Charge(&BuildWork::steps, count) ||
      !ledger.Charge(&BuildWork::terms, (count - 1) * piece.centre.terms())) {
    return false;
  }
  Vec3 from_m = segment.chord.from_m;
  double from_s_m = segment.from_s_m;
  for (int i = 1; i <= count; ++i) {
    const double to_s_m = i == count
                              ? segment.to_s_m
                              : segment.SAt(static_cast<double>(i) / count);
    const Vec3 to_m =
        i == count ? segment.chord.to_m : piece.centre.At(to_s_m).point_m;
    const double margin_m =
        (segment.bounds.SagM(to_s_m - from_s_m) + 2 * error_m) * kRoundUp;
    box_m.Add(from_m, margin_m);
    box_m.Add(to_m, margin_m);
    if (piece.carries_traffic) {
      stretches.push_back({{from_m, to_m},
                           from_s_m,
                           to_s_m,
                           piece.lane.road,
                           std::min(from_m.x, to_m.x)});
    }
    from_m = to_m;
    from_s_m = to_s_m;
  }
  return true;
}

// Sweeps along x, so that only chords that overlap in x are compared.
bool FindCrossings(const Network& network, std::vector<Stretch>& stretches,
                   Junction& junction, BuildLedger& ledger) {
  const size_t count = stretches.size();
  if (!ledger.Charge(&BuildWork::steps, SortSteps(count))) {
    return false;
  }
  std::ranges::stable_sort(stretches, {}, &Stretch::min_x_m);
  absl::flat_hash_set<std::pair<int, int>> pairs;
  for (auto a = stretches.begin(); a != stretches.end(); ++a) {
    CancellationPoint();
    const double max_x_m = std::max(a->chord.from_m.x, a->chord.to_m.x) + 1e-6;
    const auto end = std::ranges::upper_bound(a + 1, stretches.end(), max_x_m,
                                              {}, &Stretch::min_x_m);
    if (!ledger.Charge(&BuildWork::terms, end - a)) return false;
    for (auto b = a + 1; b != end; ++b) {
      if (a->road == b->road || !Crosses(network, *a, *b)) continue;
      if (!ledger.Charge(&BuildWork::steps)) return false;
      pairs.emplace(std::min(a->road, b->road), std::max(a->road, b->road));
    }
  }
  junction.crossings.assign(pairs.begin(), pairs.end());
  std::ranges::sort(junction.crossings);
  return true;
}

bool Measure(const LaneIndex& index, const Network& network, Junction& junction,
             BuildLedger& ledger) {
  std::vector<Stretch> stretches;
  for (const int road : junction.roads) {
    for (const Segment& segment : index.SegmentsOf(road)) {
      CancellationPoint();
      if (!AddSegment(index, segment, junction.box_m, stretches, ledger))
        return false;
    }
  }
  return FindCrossings(network, stretches, junction, ledger);
}

}  // namespace

absl::Status MeasureJunctions(const LaneIndex& index, Network& network,
                              BuildLedger& ledger) {
  const auto measure = [&](const Run& run, BuildLedger& own) {
    for (int i = run.begin; i < run.end; ++i) {
      if (!Measure(index, network, network.junctions[i], own)) break;
    }
    return own.status();
  };
  return BuildInParallel(network.junctions.size(), ledger, measure);
}

}  // namespace roadlens::map
