#include "map/map.h"

#include <atomic>
#include <cmath>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/check.h"
#include "core/parallel.h"
#include "core/status.h"
#include "map/carla_chords.h"
#include "map/certified.h"
#include "map/finish.h"
#include "map/ground.h"
#include "map/reader.h"
#include "map/steps.h"

namespace roadlens::map {
namespace {

constexpr int kPointsPerTask = 256;
// An s this far outside its section, as after a trip through a float or a
// text file, is at the section's end.
constexpr double kSlackM = 1e-4;

// An index that the first query to need it builds. A build may be cancelled,
// which rules out call_once.
template <class Index>
class OnDemand {
 public:
  const Index& Get(const auto&... arguments) {
    if (!built_) {
      const auto lock = LockInterruptibly(mutex_);
      if (!index_) index_.emplace(arguments...);
      built_ = true;
    }
    return *index_;
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> built_ = false;
  std::optional<Index> index_;
};

// `position`, with its s clamped, if it is on a lane.
absl::StatusOr<LanePosition> CheckPosition(const Network& network,
                                           const LanePosition& position) {
  const auto [road, section_index, lane] = position.lane;
  if (road < 0 || road >= std::ssize(network.roads) || section_index < 0 ||
      section_index >= std::ssize(network.roads[road].sections) || lane == 0 ||
      network.section(position.lane).FindLane(lane) == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the map has no road index %d, section %d, lane %d",
                        road, section_index, lane));
  }
  const Section& section = network.section(position.lane);
  if (!(position.s_m >= section.s_m - kSlackM &&
        position.s_m <= section.end_s_m + kSlackM)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "s is %.10g; expected %.10g to %.10g on road %s, section %d",
        position.s_m, section.s_m, section.end_s_m,
        Quoted(network.roads[road].id), section_index));
  }
  return LanePosition{position.lane,
                      std::clamp(position.s_m, section.s_m, section.end_s_m)};
}

absl::StatusOr<Waypoint> PoseAt(const Network& network,
                                const LanePosition& position, PoseModel model,
                                QueryLedger& ledger) {
  const Road& road = network.roads[position.lane.road];
  const Section& section = network.section(position.lane);
  const Lane& lane = network.lane(position.lane);
  const CentrePiece piece(road, section, lane, RecordS(section, position.s_m));
  if (!ledger.Charge(&QueryWork::nodes) ||
      !ledger.Charge(&QueryWork::terms, piece.terms())) {
    return ledger.status();
  }
  if (model == PoseModel::kCarla) return CarlaPose(network, position);
  return ExactWaypoint(road, lane.type, position, piece,
                       piece.At(position.s_m));
}

}  // namespace

struct Map::Indices {
  LaneIndex lanes;
  absl::flat_hash_map<absl::string_view, int> roads;
  OnDemand<CarlaChords> chords;
  OnDemand<GroundGrid> ground;
};

Map::Map() : indices_(std::make_unique<Indices>()) {}
Map::~Map() = default;

absl::StatusOr<std::shared_ptr<const Map>> Map::Load(absl::string_view xodr,
                                                     const BuildWork& budget,
                                                     int64_t max_xml_depth) {
  BuildLedger ledger(budget);
  std::shared_ptr<Map> map(new Map);
  Network& network = map->network_;
  LaneIndex& index = map->indices_->lanes;
  ASSIGN_OR_RETURN(network, ReadOpenDrive(xodr, ledger, max_xml_depth));
  ASSIGN_OR_RETURN(index, LaneIndex::Build(network, ledger));
  RETURN_IF_ERROR(MeasureJunctions(index, network, ledger));
  RETURN_IF_ERROR(PlaceSignals(index, network, ledger));
  ASSIGN_OR_RETURN(map->spawn_points_, FindSpawnPoints(network, ledger));
  for (const Road& road : network.roads) {
    map->indices_->roads.emplace(road.id, &road - network.roads.data());
  }
  map->bounds_m_ = index.bounds_m;
  map->work_ = ledger.spent();
  return map;
}

absl::Status Map::CheckBudget(const BuildWork& budget) const {
  BuildLedger ledger(budget);
  return ledger.Charge(work_) ? absl::OkStatus() : ledger.status();
}

std::optional<int> Map::FindRoad(absl::string_view road_id) const {
  const auto found = indices_->roads.find(road_id);
  if (found == indices_->roads.end()) return std::nullopt;
  return found->second;
}

absl::StatusOr<LaneRef> Map::FindLane(absl::string_view road_id, int section,
                                      int lane_id) const {
  const std::optional<int> road = FindRoad(road_id);
  if (!road) {
    return absl::NotFoundError(
        absl::StrFormat("the map has no road %s", Quoted(road_id)));
  }
  const std::vector<Section>& sections = roads()[*road].sections;
  if (section < 0 || section >= std::ssize(sections)) {
    return absl::NotFoundError(
        absl::StrFormat("road %s has no section %d", Quoted(road_id), section));
  }
  if (lane_id == 0 || sections[section].FindLane(lane_id) == nullptr) {
    return absl::NotFoundError(
        absl::StrFormat("road %s, section %d has no lane %d", Quoted(road_id),
                        section, lane_id));
  }
  return LaneRef{*road, section, lane_id};
}

CertifiedResult Map::CertifiedWaypoint(const Vec3& point_m,
                                       const CertifiedOptions& options,
                                       std::optional<double> yaw_deg) const {
  if (absl::Status status = CheckOptions(options); !status.ok()) {
    return {.status = std::move(status)};
  }
  return CertifiedQuery(network_, indices_->lanes, point_m, options, yaw_deg);
}

absl::StatusOr<std::vector<CertifiedResult>> Map::CertifiedWaypoints(
    std::span<const Vec3> points_m, const CertifiedOptions& options,
    std::span<const double> yaws_deg) const {
  RETURN_IF_ERROR(CheckOptions(options));
  if (!yaws_deg.empty() && yaws_deg.size() != points_m.size()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "there are %d yaws; expected none, or %d as for the points",
        yaws_deg.size(), points_m.size()));
  }
  std::vector<CertifiedResult> results(points_m.size());
  ParallelRuns(
      static_cast<int>(points_m.size()), kPointsPerTask,
      [&](int begin, int end) {
        for (int i = begin; i < end; ++i) {
          results[i] = CertifiedQuery(
              network_, indices_->lanes, points_m[i], options,
              yaws_deg.empty() ? std::nullopt : std::optional(yaws_deg[i]));
        }
      });
  return results;
}

std::optional<Waypoint> Map::CarlaWaypoint(const Vec3& point_m,
                                           LaneMask lane_types,
                                           bool project_to_road) const {
  if (!IsUsablePoint(point_m)) return std::nullopt;
  return indices_->chords.Get(network_).Find(point_m, lane_types,
                                             project_to_road);
}

absl::StatusOr<Waypoint> Map::WaypointAt(const LanePosition& position,
                                         PoseModel model) const {
  ASSIGN_OR_RETURN(const LanePosition on_lane,
                   CheckPosition(network_, position));
  QueryLedger ledger(kUnlimitedQuery);
  return PoseAt(network_, on_lane, model, ledger);
}

absl::StatusOr<std::vector<Waypoint>> Map::StepWaypoint(
    const LanePosition& from, Step step, double distance_m, PoseModel model,
    const QueryWork& budget) const {
  ASSIGN_OR_RETURN(const LanePosition start, CheckPosition(network_, from));
  QueryLedger ledger(budget);
  std::vector<LanePosition> positions;
  if (step == Step::kLeft || step == Step::kRight) {
    if (!ledger.Charge(&QueryWork::steps)) return ledger.status();
    if (const auto lane =
            Neighbour(network_, start.lane, step == Step::kRight)) {
      positions.push_back({*lane, start.s_m});
    }
  } else if (distance_m > 0 && std::isfinite(distance_m)) {
    ASSIGN_OR_RETURN(positions, Travel(network_, start, step == Step::kNext,
                                       distance_m, ledger));
  } else {
    return absl::InvalidArgumentError(absl::StrFormat(
        "distance_m is %g; expected a finite number above 0", distance_m));
  }
  std::vector<Waypoint> waypoints;
  waypoints.reserve(positions.size());
  for (const LanePosition& position : positions) {
    ASSIGN_OR_RETURN(waypoints.emplace_back(),
                     PoseAt(network_, position, model, ledger));
  }
  return waypoints;
}

std::optional<Ground> Map::GroundAt(const Vec3& point_m) const {
  QueryLedger ledger(kUnlimitedQuery);
  return FindGround(network_, indices_->lanes, point_m, ledger);
}

Transform Map::PlaceOnGround(const Transform& transform) const {
  const LaneIndex& index = indices_->lanes;
  return map::PlaceOnGround(network_, index,
                            indices_->ground.Get(network_, index, kSeamM),
                            transform);
}

}  // namespace roadlens::map
