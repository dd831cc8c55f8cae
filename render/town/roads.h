#ifndef ROADLENS_RENDER_TOWN_ROADS_H_
#define ROADLENS_RENDER_TOWN_ROADS_H_

// Draws the roads with their paint, verges and structures.

#include <array>
#include <vector>

#include "render/town/decal.h"
#include "render/town/ground_mesh.h"
#include "render/town/site.h"

namespace roadlens::render {

// Draws every span and decal, in chunks with a near and a far level. Rails give
// way to `barriers`.
void AddRoads(const Site& site, const std::vector<Decal>& decals,
              const Claims& barriers, SceneParts& parts);

// The two levels of detail of one chunk.
struct RoadMeshes {
  GroundMesh near;
  GroundMesh far;

  // Calls draw(mesh, from, to) on each pair of stations that a level joins.
  template <typename Draw>
  void ForEachSegment(const Span& span, Draw draw) {
    for (size_t i = 1; i < span.stations.size(); ++i) {
      draw(near, span.stations[i - 1], span.stations[i]);
    }
    draw(far, span.stations.front(), span.stations.back());
  }
  std::array<GroundMesh*, 2> Both() { return {&near, &far}; }
};

// The parts of one span.
void DrawSurface(const Site& site, const Span& span, RoadMeshes& meshes);
void DrawLaneMarks(const Site& site, const Span& span, RoadMeshes& meshes);
void DrawFlanks(const Site& site, const Span& span, const Claims& barriers,
                RoadMeshes& meshes);
void DrawDeck(const Site& site, const Span& span, RoadMeshes& meshes);
void DrawAbutments(const Site& site, const Span& span, RoadMeshes& meshes);
void DrawTunnel(const Site& site, const Span& span, RoadMeshes& meshes);

// Whether `span` is carried over the ground rather than laid on it.
bool IsElevated(const Site& site, const Span& span);

// The renderer lights every surface from the whole sky, so those in a tunnel
// are darkened and warmed by this factor instead. It is 1 elsewhere and at a
// portal.
Vec3f Daylight(const map::Road& road, double s_m);
inline constexpr double kTunnelHeightM = 5.4;

// A line along a span: one edge of one band.
struct Border {
  int band;
  Side side;

  const Vec3& At(const Station& station) const {
    return station.edges_m[band][side];
  }
  // `offset_m` is outward, toward `side`, and up.
  Vec3 At(const Station& station, Vec2 offset_m) const {
    return At(station) + Vec3(station.Outward(side) * offset_m.x, offset_m.y);
  }
  // The plan of the strip between two outward offsets.
  Polygon Strip(const Station& from, const Station& to, double inner_m,
                double outer_m) const {
    return {At(from, {inner_m, 0}), At(to, {inner_m, 0}), At(to, {outer_m, 0}),
            At(from, {outer_m, 0})};
  }
};

// Sweeps a profile of offsets along `border`. Where the profile runs outward it
// faces up, and where it rises it faces the road.
void Sweep(GroundMesh& mesh, const MaterialPtr& material, Vec3f color,
           Border border, const Station& from, const Station& to,
           std::initializer_list<Vec2> profile_m);

// Sweeps three sides of a quad along all of `span`, and closes its ends.
void Extrude(const MaterialPtr& material, Vec3f color, const Span& span,
             Border border, const std::array<Vec2, 4>& profile_m,
             RoadMeshes& meshes);

// Whether the strip between two offsets from `border` keeps off `pavings`.
bool IsClear(const Site& site, const Span& span, Border border, double inner_m,
             double outer_m, uint8_t pavings);

void DrawParapet(const Site& site, const Span& span, const Border& edge,
                 bool on_deck, RoadMeshes& meshes);
// These two give way to the map's own `barriers`.
void DrawRail(const Site& site, const Span& span, Side side,
              const Claims& barriers, RoadMeshes& meshes);
// Between the two carriageways of a motorway.
void DrawMedianBarrier(const Site& site, const Span& span,
                       const Claims& barriers, RoadMeshes& meshes);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_ROADS_H_
