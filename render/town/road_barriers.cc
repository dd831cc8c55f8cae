// What keeps traffic on a road: parapets, guard rails and median barriers.

#include <cmath>
#include <vector>

#include "render/town/roads.h"

namespace roadlens::render {
namespace {

constexpr double kPostSpacingM = 3.5;

constexpr Vec3f kZinc(0.42F, 0.44F, 0.45F);

}  // namespace

void DrawParapet(const Site& site, const Span& span, const Border& edge,
                 bool on_deck, RoadMeshes& meshes) {
  if (!IsClear(site, span, edge, 0.03, 0.35, kCarriageway)) return;
  const double bottom_m = on_deck ? -0.5 : -0.1;
  Extrude(on_deck ? site.palette.bridge : site.palette.wall,
          on_deck ? kBarrierGrey : kWallGrey, span, edge,
          {{{-0.03, bottom_m}, {0.04, 1}, {0.35, 1}, {0.35, bottom_m}}},
          meshes);
}

void DrawRail(const Site& site, const Span& span, Side side,
              const Claims& barriers, RoadMeshes& meshes) {
  const Border border{
      site.layout.StretchOf(span).OuterBand(side, kCarriageway | kSidewalk),
      side};
  const Station& first = span.stations.front();
  const Station& last = span.stations.back();
  if (border.band < 0 || barriers.Touch(border.Strip(first, last, -2, 4)) ||
      !IsClear(site, span, border, 0.05, 0.9, kCarriageway)) {
    return;
  }
  const MaterialPtr& steel = site.palette.guard_rail;
  meshes.ForEachSegment(span, [&](GroundMesh& mesh, const Station& from,
                                  const Station& to) {
    if (&mesh == &meshes.far) {
      return Sweep(mesh, steel, kZinc, border, from, to,
                   {{0.34, 0.44}, {0.34, 0.76}});
    }
    Sweep(mesh, steel, kZinc, border, from, to,
          {{0.38, 0.44}, {0.3, 0.52}, {0.38, 0.6}, {0.3, 0.68}, {0.38, 0.76}});
    for (double s_m = std::ceil(from.s_m / kPostSpacingM) * kPostSpacingM;
         s_m < to.s_m; s_m += kPostSpacingM) {
      const Vec3 top_m =
          glm::mix(border.At(from, {0.45, 0.72}), border.At(to, {0.45, 0.72}),
                   (s_m - from.s_m) / (to.s_m - from.s_m));
      Shapes(mesh.mesh(), steel, 0.6F * kZinc)
          .Moved(top_m)
          .Tube({0, 0, -1.4}, {0, 0, 0}, 0.075, 0.075, 3, false);
    }
  });
}

void DrawMedianBarrier(const Site& site, const Span& span,
                       const Claims& barriers, RoadMeshes& meshes) {
  const std::vector<Band>& bands = site.layout.StretchOf(span).bands;
  int right = -1;
  int left = 0;
  for (; left < std::ssize(bands); ++left) {
    if (bands[left].paving != kTrafficLane) continue;
    if (bands[left].lane->id > 0) break;
    right = left;
  }
  if (right < 0 || left == std::ssize(bands) || left == right + 1) return;
  const Border border{right, kLeft};
  const Station& first = span.stations.front();
  const double x_m =
      glm::distance(border.At(first), first.edges_m[left][kRight]) / 2;
  if (!IsClear(site, span, border, x_m - 0.6, x_m + 0.6, kTrafficLane) ||
      barriers.Touch(border.Strip(first, span.stations.back(), 0, 2 * x_m))) {
    return;
  }
  Extrude(site.palette.median_barrier, kBarrierGrey, span, border,
          {{{x_m - 0.3, -0.2},
            {x_m - 0.1, 0.9},
            {x_m + 0.1, 0.9},
            {x_m + 0.3, -0.2}}},
          meshes);
}

}  // namespace roadlens::render
