#include "render/town/terrain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/status.h"
#include "render/scene/noise.h"

namespace roadlens::render {
namespace {

// Covers the errors of the terrain's mesh and of the road's far level.
constexpr double kClearanceM = 0.08;
constexpr double kHorizonM = 1150;
constexpr double kRoadInfluenceM = 36;
// The steepest that a cutting rises, from this far beside its road.
constexpr double kCuttingSlope = 0.6;
constexpr double kCuttingFootM = 4;

constexpr int kSteps = Terrain::kTileSteps;

// What shapes one tile.
struct Surroundings {
  std::vector<const Span*> spans;
  std::vector<const Patch*> patches;
};

// Calls visit(index, point) on the nodes of `tile` within `bounds_m`.
template <typename Visit>
void ForEachNode(Cell tile, const PlanBounds& bounds_m, Visit visit) {
  const Vec2 corner_m = CornerOf(tile, Terrain::kTileM);
  const glm::ivec2 low(
      glm::max(glm::ceil((bounds_m.min - corner_m) / Terrain::kStepM), 0.0));
  const glm::ivec2 high(glm::min(
      glm::floor((bounds_m.max - corner_m) / Terrain::kStepM), kSteps - 1.0));
  for (int y = low.y; y <= high.y; ++y) {
    for (int x = low.x; x <= high.x; ++x) {
      visit(y * kSteps + x, corner_m + Vec2(x, y) * Terrain::kStepM);
    }
  }
}

PlanBounds Grown(const PlanBounds& bounds_m, double margin_m) {
  return {bounds_m.min - margin_m, bounds_m.max + margin_m};
}

PlanBounds Influence(const Span& span) {
  const Station& first = span.stations.front();
  const Station& last = span.stations.back();
  return Grown(BoundsInPlan({first.Edge(kRight), first.Edge(kLeft),
                             last.Edge(kRight), last.Edge(kLeft)}),
               kRoadInfluenceM);
}

// Blends `heights_m` toward the edges of nearby roads, and cuts them back where
// a lower road passes.
void FollowRoads(Cell tile, const std::vector<const Span*>& spans,
                 std::span<float> heights_m) {
  struct Sum {
    double pull_m = 0;
    double weight = 2e-5;  // That of the broad height.
    double ceiling_m = map::kInfinity;
  };
  std::vector<Sum> sums(heights_m.size());
  for (const Span* span : spans) {
    for (const Side side : kSides) {
      const Vec3 from_m = span->stations.front().Edge(side);
      const Vec3 along_m = span->stations.back().Edge(side) - from_m;
      const double length_m = glm::length(Vec2(along_m)) + 1e-9;
      const Vec2 to_share = Vec2(along_m) / (length_m * length_m);
      ForEachNode(tile, Influence(*span), [&](int node, Vec2 at_m) {
        const double share =
            std::clamp(glm::dot(at_m - Vec2(from_m), to_share), 0.0, 1.0);
        const Vec3 nearest_m = from_m + share * along_m;
        const double distance_m = glm::distance(at_m, Vec2(nearest_m));
        if (distance_m >= kRoadInfluenceM) return;
        Sum& sum = sums[node];
        const double z_m = nearest_m.z - kClearanceM;
        const double fade = 1 - distance_m / kRoadInfluenceM;
        const double weight = fade * fade / (distance_m * distance_m + 2);
        if (!span->on_bridge) {
          sum.pull_m += length_m * weight * weight * (z_m - heights_m[node]);
          sum.weight += length_m * weight * weight;
        }
        sum.ceiling_m = std::min(
            sum.ceiling_m,
            z_m + kCuttingSlope * std::max(distance_m - kCuttingFootM, 0.0) +
                0.1 * distance_m);
      });
    }
  }
  for (size_t node = 0; node < sums.size(); ++node) {
    const Sum& sum = sums[node];
    heights_m[node] = static_cast<float>(
        std::min(heights_m[node] + sum.pull_m / sum.weight, sum.ceiling_m));
  }
}

// With every corner of a square under a triangle's plane, so is all of it.
void StayUnder(Cell tile, const Patch& patch, std::span<float> heights_m) {
  const std::array<Slope, 2> halves = {patch.SlopeOf(0), patch.SlopeOf(1)};
  // A steep plane would dig a ditch beside the road.
  const bool steep = glm::length(halves[0].gradient) > 0.2 ||
                     glm::length(halves[1].gradient) > 0.2;
  ForEachNode(
      tile, Grown(patch.bounds_m(), Terrain::kStepM), [&](int node, Vec2 at_m) {
        const double road_m = steep ? patch.low_m
                                    : std::min(halves[0].HeightAt(at_m),
                                               halves[1].HeightAt(at_m));
        heights_m[node] =
            std::min(heights_m[node], static_cast<float>(road_m - kClearanceM));
      });
}

template <typename Height>
double Bilinear(Vec2 point_m, double cell_m, Height height) {
  const auto [x, y] = CellAt(point_m, cell_m);
  const Vec2 share = point_m / cell_m - Vec2(x, y);
  return std::lerp(
      std::lerp(height(Cell(x, y)), height(Cell(x + 1, y)), share.x),
      std::lerp(height(Cell(x, y + 1)), height(Cell(x + 1, y + 1)), share.x),
      share.y);
}

}  // namespace

// Inverse-distance weighting (Shepard, 1968) of one point for each tile with
// roads in it, and hills away from them.
absl::Status Terrain::SpreadRoadHeights(const RoadLayout& layout,
                                        const TownSettings& settings,
                                        TownLedger& ledger) {
  std::map<Cell, glm::dvec4> sums;
  for (const Span& span : layout.spans) {
    CancellationPoint();
    sums[CellAt(span.Middle(), kTileM)] += glm::dvec4(span.Middle(), 1);
  }
  if (sums.empty()) sums[{0, 0}] = {0, 0, 0, 1};
  for (const auto& [tile, sum] : sums) {
    CancellationPoint();
    const Vec3 road_m = Vec3(sum) / sum.w;
    ForEachCell(Grown({road_m, road_m}, kHorizonM + 2 * kTileM), kTileM,
                [&](Cell cell) {
                  const double distance_m =
                      glm::distance(CornerOf(cell, kTileM), Vec2(road_m));
                  if (distance_m > kHorizonM + 2 * kTileM) return;
                  const double near = 1 / (distance_m * distance_m + 400);
                  TileCorner& corner = corners_[cell];
                  corner.z_m += near * near * (road_m.z - kClearanceM);
                  corner.weight += near * near;
                  corner.road_distance_m =
                      std::min(corner.road_distance_m, distance_m);
                });
    if (!ledger.Reach(&TownWork::ground_cells, corners_.size())) {
      return ledger.status();
    }
  }
  for (auto& [cell, corner] : corners_) {
    CancellationPoint();
    const Vec2 at_m = CornerOf(cell, kTileM);
    const double hills = 0.5 + 0.38 * Landscape(at_m, 420, settings.seed) +
                         0.12 * Landscape(at_m, 150, settings.seed + 1);
    corner.z_m = corner.z_m / corner.weight +
                 settings.hill_height_m * hills *
                     glm::smoothstep(220.0, 850.0, corner.road_distance_m);
    if (corner.road_distance_m <= kHorizonM) {
      tiles_.push_back({cell, corner.road_distance_m});
    }
  }
  std::ranges::sort(tiles_, {}, &Tile::cell);
  return absl::OkStatus();
}

absl::StatusOr<Terrain> Terrain::Shape(const RoadLayout& layout,
                                       const Pavement& pavement,
                                       const TownSettings& settings,
                                       TownLedger& ledger) {
  Terrain terrain;
  RETURN_IF_ERROR(terrain.SpreadRoadHeights(layout, settings, ledger));
  absl::flat_hash_map<Cell, Surroundings> surroundings;
  for (const Span& span : layout.spans) {
    CancellationPoint();
    ForEachCell(Grown(Influence(span), kStepM), kTileM,
                [&](Cell tile) { surroundings[tile].spans.push_back(&span); });
  }
  for (const Patch& patch : pavement.patches()) {
    CancellationPoint();
    ForEachCell(Grown(patch.bounds_m(), kStepM), kTileM, [&](Cell tile) {
      surroundings[tile].patches.push_back(&patch);
    });
  }
  std::vector<Cell> near_road;
  for (Tile& tile : terrain.tiles_) {
    tile.near_road = surroundings.contains(tile.cell);
    if (!tile.near_road) continue;
    near_road.push_back(tile.cell);
    terrain.near_tiles_[tile.cell];
  }
  ParallelFor(static_cast<int>(near_road.size()), [&](int i) {
    const Cell tile = near_road[i];
    const Surroundings& around = surroundings.at(tile);
    Nodes& heights_m = terrain.near_tiles_.at(tile);
    const Vec2 corner_m = CornerOf(tile, kTileM);
    ForEachNode(tile, {corner_m, corner_m + kTileM}, [&](int node, Vec2 at_m) {
      heights_m[node] = static_cast<float>(terrain.BroadHeight(at_m));
    });
    FollowRoads(tile, around.spans, heights_m);
    for (const Patch* patch : around.patches)
      StayUnder(tile, *patch, heights_m);
  });
  return terrain;
}

double Terrain::BroadHeight(Vec2 point_m) const {
  return Bilinear(point_m, kTileM, [this](Cell cell) {
    const auto corner = corners_.find(cell);
    return corner == corners_.end() ? 0 : corner->second.z_m;
  });
}

double Terrain::NodeHeight(Cell node) const {
  const Vec2 at_m = CornerOf(node, kStepM);
  const auto tile = near_tiles_.find(CellAt(at_m, kTileM));
  if (tile == near_tiles_.end()) return BroadHeight(at_m);
  return tile->second[(node.second & (kSteps - 1)) * kSteps +
                      (node.first & (kSteps - 1))];
}

double Terrain::HeightAt(Vec2 point_m) const {
  return Bilinear(point_m, kStepM,
                  [this](Cell node) { return NodeHeight(node); });
}

}  // namespace roadlens::render
