#ifndef ROADLENS_RENDER_TOWN_LIMITS_H_
#define ROADLENS_RENDER_TOWN_LIMITS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/ledger.h"
#include "map/map.h"
#include "render/town/town.h"

namespace roadlens::render {

// What building a town costs. docs/town.md explains each limit.
struct TownWork {
  int64_t lane_m = 0;
  int64_t paint_strokes = 0;
  int64_t objects = 0;
  int64_t object_detail = 0;
  int64_t patches = 0;
  int64_t ground_cells = 0;

  static constexpr Resource<TownWork> kResources[] = {
      {&TownWork::lane_m, "max_town_detail: town_lane_m"},
      {&TownWork::paint_strokes, "max_town_detail: town_paint_strokes"},
      {&TownWork::objects, "max_town_detail: town_objects"},
      {&TownWork::object_detail, "max_town_detail: town_object_detail"},
      {&TownWork::patches, "max_town_detail: town_patches"},
      {&TownWork::ground_cells, "max_town_detail: town_ground_cells"}};
};

using TownLedger = Ledger<TownWork>;

// Charges an amount that may be fractional, huge or not a number.
[[nodiscard]] bool Charge(TownLedger& ledger, TownLedger::Counter counter,
                          double amount);

absl::Status CheckTownSettings(const TownSettings& settings);

// Opens the town's account, and pays for all that the map's records foretell.
absl::StatusOr<TownLedger> ChargeForMap(const map::Map& map,
                                        const TownLimits& limits);

// About the most memory that building a procedural town takes. It builds
// nothing, and gives those of BuildTown's errors that the records foretell.
absl::StatusOr<int64_t> EstimateTownBytes(const map::Map& map,
                                          const TownSettings& settings,
                                          const TownLimits& limits);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_LIMITS_H_
