#include "map/lane_index.h"

#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/check.h"
#include "core/status.h"
#include "map/parallel_build.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

// These trade the index's size against the candidates that a query refines.
constexpr double kMaxSagM = 0.1;
constexpr double kMaxSpanM = 32;
// Enclosures tighten as they shrink, so a few parts at a time are enough.
constexpr double kMaxParts = 4;
// What cannot be enclosed at this length is a cusp, or out of range.
constexpr double kMinSpanM = 1e-6;
// A lane no wider than this has no width.
constexpr double kMinWidthM = 1e-9;
constexpr double kMaxCoordinateM = 2e8;

// The index of some roads. Its segments count pieces from its own first.
struct Part {
  std::vector<LanePiece> pieces;
  std::vector<Segment> segments;
  std::vector<BoxTree::Item> items;
  std::vector<Repair> repairs;
  Box bounds_m;
};

class Builder {
 public:
  Builder(const Network& network, BuildLedger& ledger, Part& part)
      : network_(network), ledger_(ledger), part_(part) {}

  bool AddRoad(int index);
  absl::Status status() const {
    return fault_.ok() ? ledger_.status() : fault_;
  }

 private:
  bool AddLane(const Section& section, const Lane& lane);
  bool AddStretch(const Lane& lane, double from_m, double to_m);
  bool AddShapedPieces(const Lane& lane, double from_m, double to_m);
  bool AddPiece(const Lane& lane, double from_m, double to_m);
  bool AddSegments(double from_m, double to_m);
  bool AddSegment(double from_m, double to_m, const CentreBounds& bounds,
                  double sag_m);
  bool Refuse(double s_m);

  const Road& road() const { return network_.roads[ref_.road]; }

  const Network& network_;
  BuildLedger& ledger_;
  Part& part_;
  absl::Status fault_;
  LaneRef ref_;
  bool noted_cusp_ = false;
};

bool Builder::Refuse(double s_m) {
  fault_ = absl::InvalidArgumentError(absl::StrFormat(
      "road %s, section %d, lane %d: the centre at s = %g has no finite "
      "enclosure within 2e8 m of the origin",
      Quoted(road().id), ref_.section, ref_.lane, s_m));
  return false;
}

bool Builder::AddSegment(double from_m, double to_m, const CentreBounds& bounds,
                         double sag_m) {
  const LanePiece& piece = part_.pieces.back();
  if (!ledger_.Charge(&BuildWork::segments) ||
      !ledger_.Charge(&BuildWork::terms, 2 * piece.centre.terms())) {
    return false;
  }
  const Segment segment = {
      .chord = {piece.centre.At(from_m).point_m, piece.centre.At(to_m).point_m},
      .slack_m = (sag_m + bounds.point_error_m) * kRoundUp,
      .piece = static_cast<int>(part_.pieces.size()) - 1,
      .from_s_m = from_m,
      .to_s_m = to_m,
      .bounds = bounds};
  const Cubic& width_m = piece.centre.width_m();
  BoxTree::Item item = {
      .reach_m = width_m.Range(from_m, to_m).second / 2 + 1e-6,
      .type = piece.type};
  const Vec3 reach_m = item.reach_m * Vec3(1, 1, piece.centre.banked());
  for (const Vec3& end_m : {segment.chord.from_m, segment.chord.to_m}) {
    if (!(glm::length(end_m) + segment.slack_m < kMaxCoordinateM)) {
      return Refuse(from_m);
    }
    item.box_m.Add(end_m, segment.slack_m);
  }
  part_.bounds_m.Add({item.box_m.min - reach_m, item.box_m.max + reach_m});
  part_.segments.push_back(segment);
  part_.items.push_back(item);
  return true;
}

bool Builder::AddSegments(double from_m, double to_m) {
  CancellationPoint();
  const CentrePiece& centre = part_.pieces.back().centre;
  const double span_m = to_m - from_m;
  double parts = std::ceil(span_m / kMaxSpanM);
  // Each part needs a segment, so a road that is far too long fails at once.
  if (parts > std::max<double>(ledger_.Left(&BuildWork::segments), 1))
    return ledger_.Charge(&BuildWork::segments, UINT64_MAX);
  if (parts <= 1) {
    if (!ledger_.Charge(&BuildWork::terms, centre.bound_terms())) return false;
    const CentreBounds bounds = centre.Bound(from_m, to_m);
    const double sag_m = bounds.SagM(span_m);
    if (sag_m <= kMaxSagM &&
        std::isfinite(bounds.point_error_m + bounds.velocity_error)) {
      return AddSegment(from_m, to_m, bounds, sag_m);
    }
    if (span_m <= kMinSpanM) {
      if (centre.geometry().kind != Geometry::Kind::kCubic)
        return Refuse(from_m);
      if (std::exchange(noted_cusp_, true)) return true;
      part_.repairs.push_back(
          {road().id, absl::StrFormat("section %d, lane %d: the reference line "
                                      "has a cusp at s = %.7g; the lane is "
                                      "broken there",
                                      ref_.section, ref_.lane, from_m)});
      return true;
    }
    const double needed = std::ceil(std::sqrt(sag_m / kMaxSagM));
    parts = needed > 2 && needed <= kMaxParts ? needed : 2;
  }
  const auto count = static_cast<int>(parts);
  if (!ledger_.Charge(&BuildWork::steps, count)) return false;
  for (int i = 0; i < count; ++i) {
    if (!AddSegments(std::lerp(from_m, to_m, i / parts),
                     std::lerp(from_m, to_m, (i + 1) / parts))) {
      return false;
    }
  }
  return true;
}

bool Builder::AddPiece(const Lane& lane, double from_m, double to_m) {
  // The middle picks the shape's records, unless it rounds to the end.
  const double middle_m = (from_m + to_m) / 2;
  part_.pieces.push_back({CentrePiece(road(), network_.section(ref_), lane,
                                      middle_m < to_m ? middle_m : from_m),
                          ref_, lane.type, lane.carries_traffic});
  return AddSegments(from_m, to_m);
}

// A shape is smooth only between its records, which the centre may cross.
bool Builder::AddShapedPieces(const Lane& lane, double from_m, double to_m) {
  const Cubic t_m =
      CentrePiece(road(), network_.section(ref_), lane, from_m).ShapeT(from_m);
  const auto [low_m, high_m] = t_m.Range(from_m, to_m);
  std::vector<double> ends_m = {from_m, to_m};
  for (const Profile* shape : ShapesAt(road(), from_m).heights_m) {
    const Cubic* last = &RecordAt(shape->pieces, high_m);
    for (const Cubic* piece = &RecordAt(shape->pieces, low_m) + 1;
         piece <= last; ++piece) {
      if (!ledger_.Charge(&BuildWork::terms, 3 * kCrossingSteps)) return false;
      t_m.AppendCrossings(piece->s_m, from_m, to_m, ends_m);
    }
  }
  std::ranges::sort(ends_m);
  for (size_t i = 1; i < ends_m.size(); ++i) {
    if (ends_m[i - 1] < ends_m[i] &&
        !AddPiece(lane, ends_m[i - 1], ends_m[i])) {
      return false;
    }
  }
  return true;
}

bool Builder::AddStretch(const Lane& lane, double from_m, double to_m) {
  if (lane.width_m.PieceAt(from_m).Range(from_m, to_m).second <= kMinWidthM) {
    // CARLA's chords cover it all the same, and they have no budget.
    constexpr double kStepsPerMetre = 8;
    return lane.type == kLaneNone ||
           ledger_.Charge(
               &BuildWork::steps,
               static_cast<uint64_t>(kStepsPerMetre * (to_m - from_m)));
  }
  return road().shapes.empty() ? AddPiece(lane, from_m, to_m)
                               : AddShapedPieces(lane, from_m, to_m);
}

bool Builder::AddLane(const Section& section, const Lane& lane) {
  noted_cusp_ = false;
  for (double from_m = section.s_m; from_m < section.end_s_m;) {
    CancellationPoint();
    if (!ledger_.Charge(&BuildWork::steps)) return false;
    const double to_m = NextBreakpoint(road(), section, lane, from_m);
    if (!AddStretch(lane, from_m, to_m)) return false;
    from_m = to_m;
  }
  return true;
}

bool Builder::AddRoad(int index) {
  ref_ = {index};
  for (const Section& section : road().sections) {
    for (const Lane& lane : section.lanes) {
      ref_.lane = lane.id;
      if (lane.id != 0 && !AddLane(section, lane)) return false;
    }
    ++ref_.section;
  }
  return true;
}

// Moves the parts into `index`, and returns their items.
std::vector<BoxTree::Item> Join(std::span<Part> parts, Network& network,
                                LaneIndex& index) {
  size_t pieces = 0;
  size_t segments = 0;
  for (const Part& part : parts) {
    pieces += part.pieces.size();
    segments += part.segments.size();
  }
  std::vector<BoxTree::Item> items;
  ReserveOnHugePages(items, segments);
  ReserveOnHugePages(index.pieces, pieces);
  ReserveOnHugePages(index.segments, segments);
  for (Part& part : parts) {
    for (Segment& segment : part.segments) {
      CancellationPoint();
      index.road_starts.resize(part.pieces[segment.piece].lane.road + 1,
                               index.segments.size());
      segment.piece += static_cast<int>(index.pieces.size());
      index.segments.push_back(segment);
    }
    std::ranges::move(part.pieces, std::back_inserter(index.pieces));
    std::ranges::move(part.repairs, std::back_inserter(network.repairs));
    items.insert(items.end(), part.items.begin(), part.items.end());
    index.bounds_m.Add(part.bounds_m);
    part = {};
  }
  index.road_starts.resize(network.roads.size() + 1, segments);
  return items;
}

}  // namespace

absl::StatusOr<LaneIndex> LaneIndex::Build(Network& network,
                                           BuildLedger& ledger) {
  Part parts[kMaxRuns];
  const auto build = [&](const Run& run, BuildLedger& own) {
    Builder builder(network, own, parts[run.index] = {});
    for (int road = run.begin; road < run.end; ++road) {
      if (!builder.AddRoad(road)) break;
    }
    return builder.status();
  };
  RETURN_IF_ERROR(BuildInParallel(network.roads.size(), ledger, build));
  LaneIndex index;
  const std::vector<BoxTree::Item> items = Join(parts, network, index);
  const size_t count = items.size();
  // One step for each segment on each level of the tree.
  if (!ledger.Charge(&BuildWork::steps,
                     count * (std::bit_width(count) + 1) / 2)) {
    return ledger.status();
  }
  index.tree = BoxTree(items);
  if (count == 0) {
    for (const Road& road : network.roads) {
      index.bounds_m.Add(CrossSection(road, 0.0).RoadPoint(0));
    }
  }
  return index;
}

}  // namespace roadlens::map
