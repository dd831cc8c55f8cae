#include "render/town/pavement.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

// A span's vertices must stay within MeshBuilder's reach of its chunk.
constexpr double kMaxSpanRadiusM = 150;

// Queries cost as much as the patches that share their cell, so this keeps the
// work in step with the map. CARLA's towns have 25 to 75 for each patch.
constexpr int64_t kOverlapsPerPatch = 200;
constexpr int64_t kFreeOverlaps = 3'000'000;

// Cut stops at this depth of roads on one level, which no junction has.
// Otherwise each of a heap's roads would have its paint laid on all the others.
constexpr int kMaxLayers = 32;

// How far along a ray it enters a triangle; infinite if it misses.
double Entry(const Patch& patch, int half, Vec2 from_m, Vec2 direction) {
  const std::array<Vec2, 3> corners_m = {
      patch.corners_m[0], patch.corners_m[1 + half], patch.corners_m[2 + half]};
  const double area =
      Cross(corners_m[1] - corners_m[0], corners_m[2] - corners_m[0]);
  if (std::abs(area) < 1e-9) return map::kInfinity;
  double enter_m = 0;
  double leave_m = map::kInfinity;
  for (int i = 0; i < 3; ++i) {
    const Vec2 edge =
        (corners_m[(i + 1) % 3] - corners_m[i]) * std::copysign(1.0, area);
    const double depth = Cross(edge, from_m - corners_m[i]) + 1e-6;
    const double rate = Cross(edge, direction);
    if (rate > 0) {
      enter_m = std::max(enter_m, -depth / rate);
    } else if (depth < 0) {
      return map::kInfinity;
    } else if (rate < 0) {
      leave_m = std::min(leave_m, -depth / rate);
    }
  }
  return enter_m <= leave_m ? enter_m : map::kInfinity;
}

absl::Status CheckSize(const RoadLayout& layout, const Span& span) {
  const Vec3 middle_m = span.Middle();
  for (const Station& station : span.stations) {
    for (const auto& edges_m : station.edges_m) {
      const double radius_m = std::max(glm::distance(edges_m[0], middle_m),
                                       glm::distance(edges_m[1], middle_m));
      if (radius_m <= kMaxSpanRadiusM) continue;
      return absl::ResourceExhaustedError(absl::StrFormat(
          "road %s is %g m across at s = %g; a town allows %g m",
          Quoted(layout.StretchOf(span).road->id), 2 * radius_m, station.s_m,
          2 * kMaxSpanRadiusM));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Slope Slope::Through(const Vec3& a, const Vec3& b, const Vec3& c) {
  const Vec3 normal = glm::cross(b - a, c - a);
  return {a, std::abs(normal.z) > 1e-9 ? -Vec2(normal) / normal.z : Vec2(0)};
}

absl::StatusOr<Pavement> Pavement::Index(RoadLayout& layout,
                                         TownLedger& ledger) {
  Pavement pavement;
  for (int span = 0; span < std::ssize(layout.spans); ++span) {
    RETURN_IF_ERROR(CheckSize(layout, layout.spans[span]));
    RETURN_IF_ERROR(pavement.Add(layout, span, ~kSidewalk, ledger));
  }
  for (int span = 0; span < std::ssize(layout.spans); ++span) {
    const Stretch& stretch = layout.StretchOf(layout.spans[span]);
    for (int band = 0; band < std::ssize(stretch.bands); ++band) {
      if (stretch.bands[band].paving == kSidewalk) {
        pavement.SinkIfBlocking(layout.spans[span], band);
      }
    }
    RETURN_IF_ERROR(pavement.Add(layout, span, kSidewalk, ledger));
  }
  return pavement;
}

absl::Status Pavement::Add(const RoadLayout& layout, int span, int pavings,
                           TownLedger& ledger) {
  const std::vector<Station>& stations = layout.spans[span].stations;
  const std::vector<Band>& bands = layout.StretchOf(layout.spans[span]).bands;
  for (size_t i = 1; i < stations.size(); ++i) {
    for (size_t band = 0; band < bands.size(); ++band) {
      if ((bands[band].paving & pavings) == 0) continue;
      const auto& [a, d] = stations[i - 1].edges_m[band];
      const auto& [b, c] = stations[i].edges_m[band];
      const auto [low_m, high_m] = std::minmax({a.z, b.z, c.z, d.z});
      const Patch& patch = patches_.emplace_back(
          Patch{{a, b, c, d}, low_m, high_m, span, bands[band].paving});
      // A large patch costs more, for the many cells that it fills.
      const Vec2 cells = patch.bounds_m().extent() / PlanGrid::kCellM;
      if (!Charge(ledger, &TownWork::patches, std::floor(cells.x * cells.y))) {
        return ledger.status();
      }
      overlaps_ += grid_.Add(patch.bounds_m());
    }
  }
  if (overlaps_ > kFreeOverlaps + kOverlapsPerPatch * std::ssize(patches_)) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("too many roads lie on top of each other for a town, "
                        "at road %s, s = %g",
                        Quoted(layout.StretchOf(layout.spans[span]).road->id),
                        stations.front().s_m));
  }
  return absl::OkStatus();
}

void Pavement::SinkIfBlocking(Span& span, int band) const {
  // Lanes often graze a sidewalk's edges, so only its middle counts.
  const auto inside = [&](size_t station, double share) {
    const auto& [right_m, left_m] = span.stations[station].edges_m[band];
    return glm::mix(right_m, left_m, share);
  };
  double rise_m = 0;  // Its greatest height over a lane.
  for (size_t i = 1; i < span.stations.size(); ++i) {
    const Vec3 trim_m = 0.1 * (inside(i, 0.5) - inside(i - 1, 0.5));
    const Polygon middle = {inside(i - 1, 0.2) + trim_m,
                            inside(i, 0.2) - trim_m, inside(i, 0.8) - trim_m,
                            inside(i - 1, 0.8) + trim_m};
    const Slope top =
        Slope::Through(inside(i - 1, 0), inside(i, 0), inside(i, 1));
    rise_m = std::max(
        rise_m,
        Rise(middle, top, PatchFilter::Near(kTrafficLane, top.origin_m.z)));
  }
  if (rise_m == 0) return;
  span.sunk = true;
  for (Station& station : span.stations) {
    for (Vec3& edge_m : station.edges_m[band]) edge_m.z -= rise_m + 0.035;
  }
}

double Pavement::Rise(const Polygon& area, const Slope& top,
                      PatchFilter filter) const {
  double rise_m = 0;
  Cut(area, filter, [&](const Polygon& piece, const Slope& paving) {
    for (const Vec2& at_m : piece) {
      rise_m = std::max(rise_m, top.HeightAt(at_m) - paving.HeightAt(at_m));
    }
  });
  return rise_m;
}

void Pavement::Cut(
    const Polygon& area, PatchFilter filter,
    absl::FunctionRef<void(const Polygon&, const Slope&)> visit) const {
  double left_m2 = kMaxLayers * std::abs(SignedArea(area));
  grid_.Any(BoundsInPlan(area), [&](int i) {
    const Patch& patch = patches_[i];
    if (!filter.Accepts(patch)) return false;
    for (const int half : {0, 1}) {
      const Polygon piece = Intersect(area, patch.Triangle(half));
      const double piece_m2 = std::abs(SignedArea(piece));
      if (piece_m2 <= 1e-6) continue;
      visit(piece, patch.SlopeOf(half));
      left_m2 -= piece_m2;
    }
    return left_m2 < 0;
  });
}

void Pavement::Visit(const PlanBounds& bounds_m, PatchFilter filter,
                     absl::FunctionRef<void(const Patch&)> visit) const {
  grid_.Any(bounds_m, [&](int i) {
    if (filter.Accepts(patches_[i])) visit(patches_[i]);
    return false;
  });
}

bool Pavement::Touches(const Polygon& area, PatchFilter filter) const {
  return grid_.Any(BoundsInPlan(area), [&](int i) {
    const Patch& patch = patches_[i];
    return filter.Accepts(patch) && (Overlap(area, patch.Triangle(0)) ||
                                     Overlap(area, patch.Triangle(1)));
  });
}

std::optional<Slope> Pavement::SurfaceAt(Vec2 point_m,
                                         PatchFilter filter) const {
  std::optional<Slope> top;
  Visit({point_m, point_m}, filter, [&](const Patch& patch) {
    for (const int half : {0, 1}) {
      if (Entry(patch, half, point_m, {1, 0}) > 0) continue;
      const Slope slope = patch.SlopeOf(half);
      if (!top || slope.HeightAt(point_m) > top->HeightAt(point_m)) top = slope;
    }
  });
  return top;
}

std::optional<Pavement::Hit> Pavement::Cast(Vec2 from_m, Vec2 direction,
                                            double reach_m,
                                            PatchFilter filter) const {
  std::optional<Hit> first;
  grid_.Any(BoundsInPlan({from_m, from_m + direction * reach_m}), [&](int i) {
    const Patch& patch = patches_[i];
    if (!filter.Accepts(patch)) return false;
    for (const int half : {0, 1}) {
      const double distance_m = Entry(patch, half, from_m, direction);
      if (distance_m >= reach_m) continue;
      reach_m = distance_m;
      first = {distance_m,
               patch.SlopeOf(half).HeightAt(from_m + direction * distance_m),
               &patch};
    }
    return reach_m == 0;
  });
  return first;
}

}  // namespace roadlens::render
