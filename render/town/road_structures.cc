// Bridges and tunnels.

#include <algorithm>
#include <cmath>

#include "render/town/roads.h"

namespace roadlens::render {
namespace {

constexpr double kDeckM = 0.8;
constexpr double kPierSpacingM = 16;
// A road higher than this above the ground, from side to side, is on a bridge.
constexpr double kHighestBankM = 2.2;
constexpr double kTunnelWallM = 4.3;
constexpr double kTunnelCoverM = kTunnelHeightM + 1.2;
constexpr double kMoundRunM = 11;

double Drop(const Site& site, const Vec3& point_m) {
  return point_m.z - site.terrain.HeightAt(point_m);
}

Vec3 Lifted(const Vec3& point_m, double lift_m) {
  return point_m + Vec3(0, 0, lift_m);
}

Polygon PlanOf(const Span& span) {
  const Station& first = span.stations.front();
  const Station& last = span.stations.back();
  return {first.Edge(kRight), last.Edge(kRight), last.Edge(kLeft),
          first.Edge(kLeft)};
}

// A row of columns under a cross beam, less those that would stand on a road.
void DrawPier(const Site& site, const Vec3& right_m, const Vec3& left_m,
              GroundMesh& mesh) {
  const double width_m = glm::distance(right_m, left_m);
  const Vec2 across = Direction(left_m - right_m);
  const int columns = 1 + static_cast<int>(width_m / 7);
  for (int column = 0; column < columns; ++column) {
    const Vec3 top_m =
        Lifted(glm::mix(right_m, left_m, (column + 0.5) / columns), -kDeckM);
    const double drop_m = Drop(site, top_m);
    if (drop_m < 0 || site.pavement.Touches(Rectangle(top_m, across, Vec2(1.2)),
                                            {.below_m = top_m.z - 0.5})) {
      continue;
    }
    const Shapes concrete =
        Shapes(mesh.mesh(), site.palette.bridge, kBarrierGrey)
            .At(UprightPose(top_m, across));
    concrete.Tube({0, 0, -drop_m - 1}, {0, 0, 0}, 0.55, 0.55, 8, false);
    concrete.Box({0, 0, -0.1},
                 {std::min(width_m / columns / 2, 1.6), 0.6, 0.4});
  }
}

// One side of a tunnel's tube, and of the mound over it.
void DrawTunnelSide(const Site& site, const Span& span, Side side, bool covered,
                    RoadMeshes& meshes) {
  const Stretch& stretch = site.layout.StretchOf(span);
  const Border edge{stretch.OuterBand(side), side};
  const MaterialPtr& wall = site.palette.wall;
  const bool roomy = IsClear(site, span, edge, 0.1, kMoundRunM, kAnyPaving);
  const Vec2 shoulder_m(0.6, kTunnelCoverM);
  const Vec2 foot_m(
      roomy ? kMoundRunM : 0.6,
      -Drop(site, edge.At(span.stations.front(), {kMoundRunM, 0})) - 1);
  const Vec2 haunch_m(0, kTunnelWallM);
  const Vec2 ceiling_m(-1.2, kTunnelHeightM);
  if (!IsClear(site, span, edge, 0.05, 0.6, kTrafficLane)) return;
  meshes.ForEachSegment(span, [&](GroundMesh& mesh, const Station& from,
                                  const Station& to) {
    const Vec3f light = Daylight(*stretch.road, from.s_m);
    Sweep(mesh, wall, kWallGrey * light, edge, from, to, {{0, -0.3}, {0, 0.9}});
    Sweep(mesh, wall, kBarrierGrey * light, edge, from, to,
          {{0, 0.9}, haunch_m, ceiling_m});
    if (covered) return;
    // The outside of the tube keeps the sun out, which grass does not.
    Sweep(mesh, wall, kWallGrey, edge, from, to,
          {{0, kTunnelCoverM - 0.1},
           {0.6, kTunnelCoverM - 0.1},
           {0.6, foot_m.y}});
    if (!roomy) return;
    mesh.LayGrass({edge.At(from, shoulder_m), edge.At(to, shoulder_m),
                   edge.At(to, foot_m), edge.At(from, foot_m)});
  });
  for (const auto& [end, out] : span.Ends()) {
    if (Daylight(*stretch.road, end.s_m).g < 1 || covered) continue;
    for (GroundMesh* mesh : meshes.Both()) {
      mesh->Build(
          wall,
          {edge.At(end, {0, foot_m.y}), edge.At(end, {0, kTunnelCoverM}),
           edge.At(end, shoulder_m), edge.At(end, foot_m)},
          out, kWallGrey);
      mesh->Build(wall,
                  {edge.At(end, haunch_m), edge.At(end, ceiling_m),
                   edge.At(end, {0, kTunnelHeightM}), edge.At(end, haunch_m)},
                  out, kWallGrey);
    }
  }
}

// The quad over or under a segment, from edge to edge.
std::array<Vec3, 4> Slab(const Station& from, const Station& to, double lift_m,
                         double margin_m = 0) {
  const auto corner = [&](const Station& station, Side side) {
    return station.Edge(side) + Vec3(station.Outward(side) * margin_m, lift_m);
  };
  return {corner(from, kRight), corner(to, kRight), corner(to, kLeft),
          corner(from, kLeft)};
}

// The upright quad across a station, between two heights over each edge.
std::array<Vec3, 4> Bulkhead(const Station& station, double low_m,
                             double high_m) {
  return {Lifted(station.Edge(kRight), low_m),
          Lifted(station.Edge(kLeft), low_m),
          Lifted(station.Edge(kLeft), high_m),
          Lifted(station.Edge(kRight), high_m)};
}

}  // namespace

bool IsElevated(const Site& site, const Span& span) {
  double least_m = 0;
  double most_m = 0;
  for (const auto& [end, out] : span.Ends()) {
    const auto [low_m, high_m] = std::minmax(
        {Drop(site, end.Edge(kRight)), Drop(site, end.Edge(kLeft))});
    least_m += low_m / 2;
    most_m = std::max(most_m, high_m);
  }
  return least_m > (span.on_bridge ? kDeckM : kHighestBankM) ||
         (most_m > kHighestBankM &&
          site.pavement.Touches(
              PlanOf(span),
              {.below_m = span.Middle().z - most_m / 2 - kHighestBankM / 2}) &&
          least_m > kDeckM);
}

void DrawDeck(const Site& site, const Span& span, RoadMeshes& meshes) {
  const Stretch& stretch = site.layout.StretchOf(span);
  const MaterialPtr& concrete = site.palette.bridge;
  meshes.ForEachSegment(span, [&](GroundMesh& mesh, const Station& from,
                                  const Station& to) {
    mesh.Build(concrete, Slab(from, to, -kDeckM), {0, 0, -1},
               0.7F * kBarrierGrey);
    for (const Side side : kSides) {
      Sweep(mesh, concrete, 0.8F * kBarrierGrey,
            {stretch.OuterBand(side), side}, from, to, {{0, 0}, {0, -kDeckM}});
    }
    const double s_m = std::ceil(from.s_m / kPierSpacingM) * kPierSpacingM;
    if (s_m >= to.s_m) return;
    const double share = (s_m - from.s_m) / (to.s_m - from.s_m);
    DrawPier(site, glm::mix(from.Edge(kRight), to.Edge(kRight), share),
             glm::mix(from.Edge(kLeft), to.Edge(kLeft), share), mesh);
  });
  for (const auto& [end, out] : span.Ends()) {
    meshes.near.Build(concrete, Bulkhead(end, -kDeckM, -0.2), out,
                      kBarrierGrey);
  }
}

void DrawAbutments(const Site& site, const Span& span, RoadMeshes& meshes) {
  for (const auto& [end, out] : span.Ends()) {
    const double drop_m =
        std::max(Drop(site, end.Edge(kRight)), Drop(site, end.Edge(kLeft)));
    if (drop_m < 0.6) continue;
    for (GroundMesh* mesh : meshes.Both()) {
      mesh->Build(site.palette.wall, Bulkhead(end, -drop_m - 1, -0.3), out,
                  kWallGrey);
    }
  }
}

void DrawTunnel(const Site& site, const Span& span, RoadMeshes& meshes) {
  const map::Road& road = *site.layout.StretchOf(span).road;
  const double z_m = span.Middle().z;
  // A road that runs close overhead takes the place of the mound.
  const bool covered = site.pavement.Touches(
      PlanOf(span), {kAnyPaving, z_m + 3, z_m + kTunnelCoverM + 1});
  for (const Side side : kSides)
    DrawTunnelSide(site, span, side, covered, meshes);
  if (covered) return;
  const MaterialPtr& wall = site.palette.wall;
  meshes.ForEachSegment(span, [&](GroundMesh& mesh, const Station& from,
                                  const Station& to) {
    mesh.Build(wall, Slab(from, to, kTunnelHeightM), {0, 0, -1},
               kWallGrey * Daylight(road, from.s_m));
    mesh.Build(wall, Slab(from, to, kTunnelCoverM - 0.1), {0, 0, 1}, kWallGrey);
    mesh.LayGrass(Slab(from, to, kTunnelCoverM, 0.6));
  });
  for (const auto& [end, out] : span.Ends()) {
    if (Daylight(road, end.s_m).g < 1) continue;
    for (GroundMesh* mesh : meshes.Both()) {
      mesh->Build(wall, Bulkhead(end, kTunnelHeightM, kTunnelCoverM), out,
                  kWallGrey);
    }
  }
}

Vec3f Daylight(const map::Road& road, double s_m) {
  double depth_m = 0;
  for (const map::Structure& tunnel : road.tunnels) {
    depth_m =
        std::max(depth_m, std::min(s_m - tunnel.s_m, tunnel.end_s_m - s_m));
  }
  return glm::mix(Vec3f(1), Vec3f(0.22F, 0.17F, 0.115F),
                  std::min(depth_m / 20, 1.0));
}

}  // namespace roadlens::render
