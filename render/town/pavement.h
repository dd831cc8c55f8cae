#ifndef ROADLENS_RENDER_TOWN_PAVEMENT_H_
#define ROADLENS_RENDER_TOWN_PAVEMENT_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "render/town/plan_grid.h"
#include "render/town/road_layout.h"

namespace roadlens::render {

// A surface that is not upright.
struct Slope {
  // Level with `a` if the three are in line in plan.
  static Slope Through(const Vec3& a, const Vec3& b, const Vec3& c);

  double HeightAt(Vec2 point_m) const {
    return origin_m.z + glm::dot(gradient, point_m - Vec2(origin_m));
  }
  Vec3f Normal() const { return Vec3f(glm::normalize(Vec3(-gradient, 1))); }

  Vec3 origin_m;
  Vec2 gradient;
};

// One band between two stations. It is drawn split from corner 0 to corner 2.
struct Patch {
  std::array<Vec3, 4> corners_m;
  double low_m;
  double high_m;
  int span;
  Paving paving;

  Polygon Triangle(int half) const {
    return {corners_m[0], corners_m[1 + half], corners_m[2 + half]};
  }
  Slope SlopeOf(int half) const {
    return Slope::Through(corners_m[0], corners_m[1 + half],
                          corners_m[2 + half]);
  }
  PlanBounds bounds_m() const {
    return BoundsInPlan(
        {corners_m[0], corners_m[1], corners_m[2], corners_m[3]});
  }
};

// Picks patches by paving and height.
struct PatchFilter {
  uint8_t pavings = kAnyPaving;
  double above_m = -map::kInfinity;
  double below_m = map::kInfinity;

  // Those on the same level as `z_m`, not on a bridge over it or under it.
  static PatchFilter Near(uint8_t pavings, double z_m) {
    return {pavings, z_m - 1, z_m + 1};
  }
  bool Accepts(const Patch& patch) const {
    return (patch.paving & pavings) != 0 && patch.high_m > above_m &&
           patch.low_m < below_m;
  }
};

// Says where the roads are. Immutable and thread-safe.
class Pavement {
 public:
  // Some maps run a sidewalk across the lanes of another road. This first sinks
  // those parts of `layout` under the lanes.
  static absl::StatusOr<Pavement> Index(RoadLayout& layout, TownLedger& ledger);

  const std::vector<Patch>& patches() const { return patches_; }

  // Visits the patches whose bounds touch `bounds_m`, in a fixed order.
  void Visit(const PlanBounds& bounds_m, PatchFilter filter,
             absl::FunctionRef<void(const Patch&)> visit) const;
  // Visits the part of the convex `area` on each triangle under it.
  void Cut(const Polygon& area, PatchFilter filter,
           absl::FunctionRef<void(const Polygon&, const Slope&)> visit) const;
  // The most that `top` rises over a patch within `area`, or 0.
  double Rise(const Polygon& area, const Slope& top, PatchFilter filter) const;
  // Whether a patch overlaps the convex `area`.
  bool Touches(const Polygon& area, PatchFilter filter = {}) const;
  // The highest surface at `point_m`.
  std::optional<Slope> SurfaceAt(Vec2 point_m, PatchFilter filter) const;

  struct Hit {
    double distance_m;
    double z_m;
    const Patch* patch;
  };
  // The first patch that a ray in plan meets within `reach_m`.
  std::optional<Hit> Cast(Vec2 from_m, Vec2 direction, double reach_m,
                          PatchFilter filter) const;

 private:
  absl::Status Add(const RoadLayout& layout, int span, int pavings,
                   TownLedger& ledger);
  void SinkIfBlocking(Span& span, int band) const;

  std::vector<Patch> patches_;
  PlanGrid grid_;
  int64_t overlaps_ = 0;  // Pairs of patches that share a cell.
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_PAVEMENT_H_
