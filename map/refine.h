#ifndef ROADLENS_MAP_REFINE_H_
#define ROADLENS_MAP_REFINE_H_

// Proofs about one segment and one point. docs/lane-queries.md gives the
// argument.

#include <optional>

#include "absl/status/status.h"
#include "map/lane_index.h"

namespace roadlens::map {

// No budget raises these limits on one candidate.
inline constexpr int kCandidateNodes = 16384;
inline constexpr int kCandidateTerms = 2000000;
inline constexpr int kCandidateDepth = 96;

// The least distance from a point to a segment.
struct Enclosed {
  double lower_m = kInfinity;
  double upper_m = kInfinity;  // Bounds the distance at `s_m`.
  double s_m = 0;
  CentrePoint centre;  // At `s_m`.
};

// A point in plan, seen from the centre at `s_m`.
struct PlanOffset {
  double s_m = 0;
  double along_m = 0;  // Along the reference line.
  double left_m = 0;
  double half_width_m = 0;
  double along_rate = 0;  // The derivative of `along_m` by s.
};

// Works on the candidates for one point. A method that fails returns nullopt,
// and status() then says why.
class Refiner {
 public:
  Refiner(const LaneIndex& index, const Vec3& point_m, double tolerance_m,
          QueryLedger& ledger)
      : index_(index),
        point_m_(point_m),
        tolerance_m_(tolerance_m),
        ledger_(ledger) {}

  // How close Enclose brings its bounds.
  double goal_m() const { return tolerance_m_ / 4; }
  absl::Status status() const {
    return fault_.ok() ? ledger_.status() : fault_;
  }

  // Bounds that are goal_m() apart, or else a lower bound over `cutoff_m`.
  std::optional<Enclosed> Enclose(const Segment& segment, double cutoff_m);
  // Whether the segment's lane covers the point in plan, clear of its edges.
  std::optional<bool> Contains(const Segment& segment);
  // Looks for the cross section that passes through the point, without proof.
  std::optional<PlanOffset> FindAbreast(const Segment& segment);

 private:
  bool Begin(const Segment& segment);
  bool Pay(int terms, int depth);
  bool CheckRounding(double error_m);
  bool Narrow(double from_m, double to_m, double s_m, int depth,
              double cutoff_m, Enclosed& best);
  std::optional<PlanOffset> OffsetAt(double s_m, int depth);
  std::optional<bool> Classify(double from_m, double to_m, int depth,
                               const PlanBounds& bounds);
  std::optional<double> PlanError(const PlanOffset& offset,
                                  const PlanBounds& bounds);
  bool IsWitness(const PlanOffset& offset) const;

  const LaneIndex& index_;
  const Vec3 point_m_;
  const double tolerance_m_;
  QueryLedger& ledger_;
  absl::Status fault_;
  // The current candidate, and what it has used.
  const Segment* segment_ = nullptr;
  const CentrePiece* centre_ = nullptr;
  int nodes_ = 0;
  int terms_ = 0;
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_REFINE_H_
