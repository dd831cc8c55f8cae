#ifndef ROADLENS_RENDER_TOWN_LIMITS_H_
#define ROADLENS_RENDER_TOWN_LIMITS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/ledger.h"
#include "map/map.h"
#include "render/town/town.h"

namespace roadlens::render {

// What building a town costs. docs/town.md explains each limit.
struct TownWork {
  int64_t road_m = 0;
  int64_t lane_m = 0;
  int64_t paint_strokes = 0;
  int64_t objects = 0;
  int64_t object_detail = 0;
  int64_t patches = 0;
  int64_t ground_cells = 0;

  static constexpr Resource<TownWork> kResources[] = {
      {&TownWork::road_m, "town_road_m"},
      {&TownWork::lane_m, "town_lane_m"},
      {&TownWork::paint_strokes, "town_paint_strokes"},
      {&TownWork::objects, "town_objects"},
      {&TownWork::object_detail, "town_object_detail"},
      {&TownWork::patches, "town_patches"},
      {&TownWork::ground_cells, "town_ground_cells"}};
};

inline constexpr TownWork kTownLimits = {.road_m = 300'000,
                                         .lane_m = 3'000'000,
                                         .paint_strokes = 1'000'000,
                                         .objects = 100'000,
                                         .object_detail = 2'000'000,
                                         .patches = 1'500'000,
                                         .ground_cells = 400'000};

using TownLedger = Ledger<TownWork>;

// Charges an amount that may be fractional, huge or not a number.
[[nodiscard]] bool Charge(TownLedger& ledger, TownLedger::Counter counter,
                          double amount);

absl::Status CheckTownSettings(const TownSettings& settings);

// Pays for all that the map's records foretell, before anything is built.
absl::Status ChargeForMap(const map::Map& map, TownLedger& ledger);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_LIMITS_H_
