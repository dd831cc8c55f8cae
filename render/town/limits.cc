#include "render/town/limits.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

// Keeps the indices of grid cells within an int.
constexpr double kMaxCoordinateM = 1e8;
constexpr double kMaxMarkM = 20;
constexpr double kMaxObjectSizeM = 1000;
constexpr size_t kMaxOutlineCorners = 256;

// What a town of up to kAllowanceKm of road may have. A longer one may have
// more in proportion, so a short file cannot ask for a city's work.
constexpr double kAllowanceKm = 300;
constexpr TownWork kAllowance = {.lane_m = 3'000'000,
                                 .paint_strokes = 1'000'000,
                                 .objects = 100'000,
                                 .object_detail = 2'000'000,
                                 .patches = 1'500'000,
                                 .ground_cells = 400'000};

bool WithinReach(const map::Box& box_m) {
  const Vec3 farthest_m = glm::max(-box_m.min, box_m.max);
  return std::max({farthest_m.x, farthest_m.y, farthest_m.z}) <=
         kMaxCoordinateM;
}

absl::Status ChargeForMarks(const map::Road& road, const map::Lane& lane,
                            TownLedger& ledger) {
  for (const map::Mark& mark : lane.marks) {
    double strokes = 0;
    double reach_m = mark.width_m;
    for (const map::MarkLine& line : mark.lines) {
      const double period_m = line.gap_m > 0 ? line.dash_m + line.gap_m : 10;
      strokes += (line.end_s_m - line.s_m) / std::clamp(period_m, 0.0, 10.0);
      reach_m = std::max({reach_m, line.width_m, std::abs(line.t_offset_m)});
    }
    if (reach_m > kMaxMarkM) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "road %s, lane %d: a mark is %g m wide or off its border; a town "
          "allows %g m",
          Quoted(road.id), lane.id, reach_m, kMaxMarkM));
    }
    if (!Charge(ledger, &TownWork::paint_strokes, strokes)) break;
  }
  return ledger.status();
}

absl::Status ChargeForRoad(const map::Road& road, TownLedger& ledger) {
  // Every span of a road searches its tunnels and bridges.
  const auto structures =
      static_cast<double>(road.tunnels.size() + road.bridges.size());
  if (!Charge(ledger, &TownWork::object_detail,
              structures * road.length_m / 100)) {
    return ledger.status();
  }
  for (const map::Section& section : road.sections) {
    for (const map::Lane& lane : section.lanes) {
      if (!Charge(ledger, &TownWork::lane_m, section.end_s_m - section.s_m))
        break;
      RETURN_IF_ERROR(ChargeForMarks(road, lane, ledger));
    }
  }
  return ledger.status();
}

absl::Status ChargeForObject(const map::Object& object, TownLedger& ledger) {
  map::Box box_m;
  box_m.Add(
      object.transform.location_m,
      std::max({object.length_m / 2, object.width_m / 2, object.radius_m}));
  double height_m = object.height_m;
  double detail = 0;
  size_t corners = 0;
  const Vec3 size_m = box_m.max - box_m.min;
  double side_m = object.path.empty() ? size_m.x : 0;
  for (const map::Outline& outline : object.outlines) {
    map::Box outline_m;
    for (const map::Corner& corner : outline.corners) {
      outline_m.Add(corner.position_m);
      height_m = std::max(height_m, corner.height_m);
    }
    if (outline_m.empty()) continue;
    const double across_m = glm::distance(outline_m.min, outline_m.max);
    side_m = std::max(side_m, across_m);
    corners = std::max(corners, outline.corners.size());
    detail += static_cast<double>(outline.corners.size()) * (4 + across_m);
    box_m.Add(outline_m);
  }
  for (const map::ObjectMarking& marking : object.markings) {
    const double period_m =
        marking.gap_m > 0 ? marking.dash_m + marking.gap_m : 1;
    side_m = std::max(side_m, marking.width_m);
    for (size_t i = 1; i < marking.points_m.size(); ++i) {
      box_m.Add(marking.points_m[i]);
      detail += glm::distance(marking.points_m[i - 1], marking.points_m[i]) /
                std::min(period_m, 1.0);
    }
  }
  for (const map::Corner& point : object.path) box_m.Add(point.position_m);
  for (const double width_m : object.path_widths_m) {
    side_m = std::max(side_m, width_m);
  }
  if (!(std::max(side_m, height_m) <= kMaxObjectSizeM) || !WithinReach(box_m) ||
      corners > kMaxOutlineCorners) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "object %s is %g m across and %g m tall, with %d corners; a town "
        "allows %g m and %d corners, within %g m of the origin",
        Quoted(object.id), side_m, height_m, corners, kMaxObjectSizeM,
        kMaxOutlineCorners, kMaxCoordinateM));
  }
  const auto pieces =
      static_cast<double>(std::max<size_t>(object.path.size(), 1));
  detail += pieces * (1 + side_m * side_m / 64 + height_m);
  // Each building has a model of its own.
  if (object.type == "building") detail += 200 + side_m * height_m / 4;
  return Charge(ledger, &TownWork::objects, 1) &&
                 Charge(ledger, &TownWork::object_detail, detail)
             ? absl::OkStatus()
             : ledger.status();
}

absl::StatusOr<double> RoadKm(const map::Map& map, const TownLimits& limits) {
  double total_m = 0;
  for (const map::Road& road : map.roads()) {
    if (road.length_m > 1000.0 * limits.road_km) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "max_road_km is %d, and road %s is %.10g km long", limits.road_km,
          Quoted(road.id), road.length_m / 1000));
    }
    total_m += road.length_m;
  }
  if (total_m <= 1000.0 * limits.town_km) return total_m / 1000;
  return absl::ResourceExhaustedError(
      absl::StrFormat("max_town_km is %d, and the map has %.10g km of road",
                      limits.town_km, total_m / 1000));
}

}  // namespace

bool Charge(TownLedger& ledger, TownLedger::Counter counter, double amount) {
  return ledger.Charge(
      counter, static_cast<uint64_t>(
                   amount < 1e18 ? std::ceil(std::max(amount, 0.0)) : 1e18));
}

absl::Status CheckTownSettings(const TownSettings& settings) {
  RETURN_IF_ERROR(
      CheckRange("mesh_tolerance_m", settings.mesh_tolerance_m, 0.002, 0.5));
  RETURN_IF_ERROR(CheckRange("texture_size", settings.texture_size, 64, 2048));
  if (!std::has_single_bit(static_cast<unsigned>(settings.texture_size))) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "texture_size is %d; expected a power of two", settings.texture_size));
  }
  RETURN_IF_ERROR(
      CheckRange("building_density", settings.building_density, 0, 1));
  RETURN_IF_ERROR(CheckRange("tree_density", settings.tree_density, 0, 1));
  RETURN_IF_ERROR(CheckRange("prop_density", settings.prop_density, 0, 1));
  RETURN_IF_ERROR(CheckRange("parked_vehicle_density",
                             settings.parked_vehicle_density, 0, 1));
  RETURN_IF_ERROR(
      CheckRange("tree_spacing_m", settings.tree_spacing_m, 4, 1000));
  if (settings.lamp_spacing_m != 0) {
    RETURN_IF_ERROR(
        CheckRange("lamp_spacing_m", settings.lamp_spacing_m, 8, 1000));
  }
  RETURN_IF_ERROR(
      CheckRange("near_distance", settings.near_distance_m, 0, 1e4));
  return CheckRange("hill_height_m", settings.hill_height_m, 0, 200);
}

absl::StatusOr<TownLedger> ChargeForMap(const map::Map& map,
                                        const TownLimits& limits) {
  if (!WithinReach(map.bounds_m())) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "a town must lie within %g m of the origin", kMaxCoordinateM));
  }
  ASSIGN_OR_RETURN(const double road_km, RoadKm(map, limits));
  const double scale = limits.detail * std::max(road_km / kAllowanceKm, 1.0);
  TownWork allowance;
  for (const auto& [counter, name] : TownWork::kResources)
    allowance.*counter = std::llround(scale * kAllowance.*counter);
  TownLedger ledger(allowance);
  for (const map::Road& road : map.roads()) {
    CancellationPoint();
    RETURN_IF_ERROR(ChargeForRoad(road, ledger));
  }
  for (const map::Object& object : map.objects()) {
    CancellationPoint();
    RETURN_IF_ERROR(ChargeForObject(object, ledger));
  }
  return ledger;
}

absl::StatusOr<int64_t> EstimateTownBytes(const map::Map& map,
                                          const TownSettings& settings,
                                          const TownLimits& limits) {
  RETURN_IF_ERROR(CheckTownSettings(settings));
  ASSIGN_OR_RETURN(const TownLedger ledger, ChargeForMap(map, limits));
  // Fitted to CARLA's towns and SUMO's grids.
  const TownWork& work = ledger.spent();
  return (16 << 20) +
         64 * int64_t{settings.texture_size} * settings.texture_size +
         400 * work.lane_m + 400 * work.paint_strokes +
         100 * work.object_detail;
}

}  // namespace roadlens::render
