#include "server/lane_calls.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/limits.h"
#include "server/waypoint_writer.h"

namespace roadlens::server {
namespace {

template <class T>
using Column = google::protobuf::RepeatedField<T>;

// A batch is answered in slices, so that results are still in the processor's
// cache when they are copied to columns.
constexpr int kSlicePoints = 4096;
constexpr int kPointsPerTask = 64;
// In columns that grow by doubling, and again on the wire.
constexpr int64_t kBytesPerRow = 360;

// Calls `answer` for each of `count` items in parallel, and `write` on each
// result in order.
template <class Answer, class Write>
absl::Status AnswerEach(Backend& backend, int count, Answer answer,
                        Write write) {
  RETURN_IF_ERROR(
      CheckSize("rows of waypoints", count, backend.limits.waypoint_rows));
  ASSIGN_OR_RETURN(const Lease place, backend.workers.Admit());
  std::vector<decltype(answer(0))> results(std::min(count, kSlicePoints));
  const auto answer_all = [&]() -> absl::Status {
    for (int first = 0; first < count; first += kSlicePoints) {
      const int size = std::min(kSlicePoints, count - first);
      ParallelRuns(size, kPointsPerTask, [&](int begin, int end) {
        for (int i = begin; i < end; ++i) {
          CancellationPoint();
          results[i] = answer(first + i);
        }
      });
      for (int i = 0; i < size; ++i) {
        CancellationPoint();
        RETURN_IF_ERROR(write(first + i, results[i]));
      }
    }
    return absl::OkStatus();
  };
  // Ties and branches make more rows than there are points.
  return backend.memory.Build(count * kBytesPerRow, "the batch",
                              backend.workers, answer_all);
}

// Returns the number of points.
absl::StatusOr<int> CheckPoints(const Column<double>& xyz, const Limit& limit) {
  if (xyz.size() % 3 != 0) {
    return BadField("the length of points", xyz.size(), "a multiple of 3");
  }
  RETURN_IF_ERROR(CheckSize("points", xyz.size() / 3, limit));
  for (int i = 0; i < xyz.size(); ++i) {
    if (std::isfinite(xyz[i])) continue;
    return BadField(absl::StrFormat("points[%d].%c", i / 3, 'x' + i % 3),
                    xyz[i], "a finite number");
  }
  return xyz.size() / 3;
}

Vec3 PointAt(const Column<double>& xyz, int index) {
  return {xyz[3 * index], xyz[3 * index + 1], xyz[3 * index + 2]};
}

absl::Status CheckYaws(const Column<double>& yaws, int points) {
  if (!yaws.empty() && yaws.size() != points) {
    return BadField("the length of yaws", yaws.size(),
                    absl::StrCat("0, or ", points, " as for the points"));
  }
  for (int i = 0; i < yaws.size(); ++i) {
    if (std::isfinite(yaws[i])) continue;
    return BadField(absl::StrCat("yaws[", i, "]"), yaws[i], "a finite number");
  }
  return absl::OkStatus();
}

absl::StatusOr<map::QueryWork> ReadBudget(const v1::QueryBudget& given) {
  map::QueryWork budget = map::kDefaultQueryBudget;
  if (given.has_max_candidates()) budget.candidates = given.max_candidates();
  if (given.has_max_nodes()) budget.nodes = given.max_nodes();
  if (given.has_max_terms()) budget.terms = given.max_terms();
  if (given.has_max_index_pops()) budget.index_pops = given.max_index_pops();
  if (given.has_max_queue_entries()) {
    budget.queue_entries = given.max_queue_entries();
  }
  if (given.has_max_steps()) budget.steps = given.max_steps();
  for (const auto& [counter, name] : map::QueryWork::kResources) {
    RETURN_IF_ERROR(CheckLimit(name, budget.*counter));
    budget.*counter =
        std::min(budget.*counter,
                 kQueryBudgetHeadroom * map::kDefaultQueryBudget.*counter);
  }
  return budget;
}

absl::StatusOr<map::CertifiedOptions> ReadOptions(
    const v1::CertifiedWaypointRequest& request) {
  using Request = v1::CertifiedWaypointRequest;
  if (!Request::Mode_IsValid(request.mode())) {
    return BadField("mode", request.mode(), "a Mode");
  }
  map::CertifiedOptions options;
  if (request.mode() == Request::MODE_INSIDE) {
    options.mode = map::QueryMode::kNearestIfInside;
  } else if (request.mode() == Request::MODE_CONTAINING) {
    options.mode = map::QueryMode::kContaining;
  }
  if (request.has_lane_type()) options.lane_types = request.lane_type();
  if (request.has_tolerance_m()) options.tolerance_m = request.tolerance_m();
  ASSIGN_OR_RETURN(options.budget, ReadBudget(request.budget()));
  return options;
}

absl::StatusOr<map::LanePosition> ReadPosition(const map::Map& map,
                                               const v1::LanePositions& given,
                                               int row) {
  const int road_index = given.road_index(row);
  if (road_index < 0 || road_index >= given.road_ids_size()) {
    return BadField("road_index", road_index, "an index into road_ids");
  }
  const std::string& road_id = given.road_ids(road_index);
  const double s_m = given.s(row);
  if (!std::isfinite(s_m)) return BadField("s", s_m, "a finite number");
  int section = 0;
  if (!given.section_id().empty()) {
    section = given.section_id(row);
  } else if (const std::optional<int> road = map.FindRoad(road_id)) {
    section = map.roads()[*road].SectionIndexAt(s_m);
  }
  const auto lane = map.FindLane(road_id, section, given.lane_id(row));
  if (!lane.ok()) return absl::InvalidArgumentError(lane.status().message());
  return map::LanePosition{*lane, s_m};
}

absl::Status CheckStepRequest(const v1::StepWaypointsRequest& request,
                              const Limit& max_points) {
  using Request = v1::StepWaypointsRequest;
  if (request.step() == Request::STEP_UNSPECIFIED ||
      !Request::Step_IsValid(request.step())) {
    return BadField("step", request.step(),
                    "HERE, NEXT, PREVIOUS, LEFT or RIGHT");
  }
  if ((request.step() == Request::STEP_NEXT ||
       request.step() == Request::STEP_PREVIOUS) &&
      !(request.distance_m() > 0 && std::isfinite(request.distance_m()))) {
    return BadField("distance_m", request.distance_m(),
                    "a finite number above 0");
  }
  const v1::LanePositions& given = request.positions();
  const int rows = given.s_size();
  if (given.road_index_size() != rows || given.lane_id_size() != rows ||
      (given.section_id_size() != rows && !given.section_id().empty())) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "positions has %d road_index, %d section_id, %d lane_id and %d s; "
        "expected columns of equal length",
        given.road_index_size(), given.section_id_size(), given.lane_id_size(),
        rows));
  }
  return CheckSize("positions", rows, max_points);
}

using StepResult = absl::StatusOr<std::vector<map::Waypoint>>;

StepResult StepFrom(const map::Map& map,
                    const v1::StepWaypointsRequest& request,
                    const map::QueryWork& budget, int row) {
  using Request = v1::StepWaypointsRequest;
  ASSIGN_OR_RETURN(const map::LanePosition from,
                   ReadPosition(map, request.positions(), row));
  const map::PoseModel model =
      request.carla_poses() ? map::PoseModel::kCarla : map::PoseModel::kExact;
  if (request.step() == Request::STEP_HERE) {
    ASSIGN_OR_RETURN(const map::Waypoint here, map.WaypointAt(from, model));
    return std::vector{here};
  }
  constexpr map::Step kSteps[] = {map::Step::kNext, map::Step::kPrevious,
                                  map::Step::kLeft, map::Step::kRight};
  return map.StepWaypoint(from, kSteps[request.step() - Request::STEP_NEXT],
                          request.distance_m(), model, budget);
}

}  // namespace

absl::Status CertifiedWaypoint(Backend& backend,
                               const v1::CertifiedWaypointRequest& request,
                               v1::CertifiedWaypointResponse& response) {
  ASSIGN_OR_RETURN(const auto loaded, backend.maps.Find(request.map_id()));
  const map::Map& map = *loaded->map;
  ASSIGN_OR_RETURN(const int count,
                   CheckPoints(request.points(), backend.limits.points));
  RETURN_IF_ERROR(CheckYaws(request.yaws(), count));
  ASSIGN_OR_RETURN(const map::CertifiedOptions options, ReadOptions(request));
  // An empty batch checks the options alone.
  RETURN_IF_ERROR(map.CertifiedWaypoints({}, options).status());

  MatchWriter writer(map, options.mode, backend.limits.waypoint_rows, response);
  RETURN_IF_ERROR(AnswerEach(
      backend, count,
      [&](int i) {
        std::optional<double> yaw_deg;
        if (!request.yaws().empty()) yaw_deg = request.yaws(i);
        return map.CertifiedWaypoint(PointAt(request.points(), i), options,
                                     yaw_deg);
      },
      [&](int i, const map::CertifiedResult& result) {
        return writer.Add(i, result);
      }));
  writer.Finish();
  return absl::OkStatus();
}

absl::Status Waypoint(Backend& backend, const v1::WaypointRequest& request,
                      v1::WaypointResponse& response) {
  ASSIGN_OR_RETURN(const auto loaded, backend.maps.Find(request.map_id()));
  const map::Map& map = *loaded->map;
  ASSIGN_OR_RETURN(const int count,
                   CheckPoints(request.points(), backend.limits.points));
  const map::LaneMask lane_types =
      request.has_lane_type() ? request.lane_type() : map::kLaneDriving;
  const bool project =
      !request.has_project_to_road() || request.project_to_road();

  WaypointWriter writer(map, *response.mutable_waypoints());
  return AnswerEach(
      backend, count,
      [&](int i) {
        return map.CarlaWaypoint(PointAt(request.points(), i), lane_types,
                                 project);
      },
      [&](int i, const std::optional<map::Waypoint>& waypoint) {
        waypoint ? writer.Add(i, *waypoint) : writer.AddNotFound(i);
        return absl::OkStatus();
      });
}

absl::Status StepWaypoints(Backend& backend,
                           const v1::StepWaypointsRequest& request,
                           v1::StepWaypointsResponse& response) {
  ASSIGN_OR_RETURN(const auto loaded, backend.maps.Find(request.map_id()));
  const map::Map& map = *loaded->map;
  RETURN_IF_ERROR(CheckStepRequest(request, backend.limits.points));
  ASSIGN_OR_RETURN(const map::QueryWork budget, ReadBudget(request.budget()));

  // Each position may branch into thousands of rows, so the limit is enforced
  // as they are found, before a whole slice of them is held.
  const Limit& max_rows = backend.limits.waypoint_rows;
  std::atomic<int64_t> rows = 0;
  const auto step = [&](int i) -> StepResult {
    if (rows > max_rows.value) return std::vector<map::Waypoint>();
    StepResult result = StepFrom(map, request, budget, i);
    if (result.ok()) rows += std::ssize(*result);
    return result;
  };
  WaypointWriter writer(map, *response.mutable_waypoints());
  const auto write = [&](int i, const StepResult& result) -> absl::Status {
    if (absl::IsInvalidArgument(result.status())) {
      return WithContext(absl::StrCat("positions[", i, "]: "), result.status());
    }
    if (!result.ok()) WriteError(i, result.status(), *response.add_errors());
    if (!result.ok() || result->empty()) {
      writer.AddNotFound(i);
    } else {
      for (const map::Waypoint& waypoint : *result) writer.Add(i, waypoint);
    }
    return CheckSize("rows of waypoints", rows, max_rows);
  };
  return AnswerEach(backend, request.positions().s_size(), step, write);
}

}  // namespace roadlens::server
