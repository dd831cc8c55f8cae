// Lanes, gutters, kerbs and sidewalks.

#include <algorithm>
#include <cmath>

#include "core/random.h"
#include "render/scene/noise.h"
#include "render/town/roads.h"

namespace roadlens::render {
namespace {

constexpr double kKerbWidthM = 0.2;
constexpr double kLeastKerbM = 0.04;
// A lane shows another column of the wear texture after about this far.
constexpr double kResurfacingM = 56;

class SurfacePainter {
 public:
  SurfacePainter(const Site& site, const Span& span)
      : site_(site),
        span_(span),
        stretch_(site.layout.StretchOf(span)),
        uv_origin_s_m_(
            std::floor(span.stations.front().s_m / GroundMesh::kUvPeriodM) *
            GroundMesh::kUvPeriodM) {}

  void DrawSegment(GroundMesh& mesh, const Station& from, const Station& to,
                   bool near) const {
    for (int band = 0; band < std::ssize(stretch_.bands); ++band) {
      const Paving paving = stretch_.bands[band].paving;
      if (paving == kSidewalk || (paving == kVerge && span_.in_tunnel)) {
        DrawSidewalk(mesh, band, from, to, near);
      } else {
        DrawBand(mesh, band, from, to);
      }
      if (band > 0) DrawStep(mesh, band, from, to);
    }
  }

  // A flap that slopes down past the end of a stretch. It hides the seam with
  // the next one, and closes the end of a sidewalk.
  void DrawEnd(GroundMesh& mesh, const Station& end, const Vec3& out) const {
    for (size_t band = 0; band < stretch_.bands.size(); ++band) {
      const Paving paving = stretch_.bands[band].paving;
      const bool raised = paving == kSidewalk;
      const Vec3 flap_m(Vec2(out) * (raised ? 0.03 : 0.15),
                        raised ? -0.25 : -0.03);
      const auto& [right_m, left_m] = end.edges_m[band];
      if (paving == kVerge) continue;
      mesh.Lay(raised ? site_.palette.kerb : site_.palette.asphalt,
               {right_m, left_m, left_m + flap_m, right_m + flap_m});
    }
  }

 private:
  float Along(const Station& station) const {
    return static_cast<float>((station.s_m - uv_origin_s_m_) / kGroundTileM);
  }

  // It depends only on the place, so that overlapping lanes agree.
  Vec3f Shade(const Station& station, const Vec3& at_m) const {
    return Daylight(*stretch_.road, station.s_m) *
           static_cast<float>(0.9 +
                              0.1 * Landscape(at_m, 90, site_.settings.seed));
  }

  void DrawBand(GroundMesh& mesh, int index, const Station& from,
                const Station& to) const {
    const Band& band = stretch_.bands[index];
    const Palette& palette = site_.palette;
    const bool tracked =
        band.paving == kTrafficLane && stretch_.road->junction < 0;
    const Vec3f up = GroundMesh::UpwardNormal(
        {from.edges_m[index][kRight], to.edges_m[index][kRight],
         to.edges_m[index][kLeft], from.edges_m[index][kLeft]});
    const auto corner = [&](const Station& station, Side side) {
      const Vec3& at_m = station.edges_m[index][side];
      if (band.paving == kVerge) return mesh.Grass(at_m, up);
      Vertex vertex = mesh.At(at_m, up, Shade(station, at_m));
      if (tracked)
        vertex.uv = {WearColumn(band) + band.share[side], Along(station)};
      if (band.paving == kGutter) {
        vertex.uv = {Along(station),
                     band.share[side] * band.width_m / kGroundTileM};
        // Dirt gathers against the kerb.
        vertex.color *= (side == kLeft) == (band.lane->id > 0) ? 0.42F : 0.58F;
      }
      return vertex;
    };
    mesh.mesh().AddQuad(band.paving == kVerge    ? palette.grass
                        : band.paving == kGutter ? palette.gutter
                        : span_.in_tunnel        ? palette.tunnel_lane
                        : tracked                ? palette.lane
                                                 : palette.asphalt,
                        corner(from, kRight), corner(to, kRight),
                        corner(to, kLeft), corner(from, kLeft));
  }

  int WearColumn(const Band& band) const {
    const auto length =
        static_cast<uint64_t>(span_.stations.front().s_m / kResurfacingM);
    const uint64_t road = stretch_.road - site_.map.roads().data();
    return static_cast<int>(Mix(Mix(site_.settings.seed, road), length) % 8) +
           band.lane->id;
  }

  // Slabs behind a kerbstone on each side that drops to the road.
  void DrawSidewalk(GroundMesh& mesh, int index, const Station& from,
                    const Station& to, bool near) const {
    const Band& band = stretch_.bands[index];
    const auto kerbed = [&](int other) {
      return near && band.paving == kSidewalk && other >= 0 &&
             other < std::ssize(stretch_.bands) &&
             (stretch_.bands[other].paving & kCarriageway) != 0;
    };
    const double kerb = std::min(kKerbWidthM / band.width_m, 0.5);
    const std::array<double, 4> cuts = {0, kerbed(index - 1) ? kerb : 0,
                                        kerbed(index + 1) ? 1 - kerb : 1, 1};
    const Vec3f up = GroundMesh::UpwardNormal(
        {from.edges_m[index][kRight], to.edges_m[index][kRight],
         to.edges_m[index][kLeft], from.edges_m[index][kLeft]});
    const auto corner = [&](const Station& station, double share) {
      const auto& [right_m, left_m] = station.edges_m[index];
      const double out_m = glm::distance(right_m, left_m) *
                           (band.lane->id > 0 ? share : 1 - share);
      return Vertex{glm::mix(right_m, left_m, share),
                    up,
                    {Along(station), (out_m - kKerbWidthM) / kGroundTileM},
                    Daylight(*stretch_.road, station.s_m)};
    };
    for (int i = 0; i < 3; ++i) {
      if (cuts[i] == cuts[i + 1]) continue;
      const bool slabs = i == 1 && band.width_m > 2 * kKerbWidthM;
      mesh.mesh().AddQuad(span_.in_tunnel ? site_.palette.tunnel_walk
                          : slabs         ? site_.palette.slabs
                                          : site_.palette.kerb,
                          corner(from, cuts[i]), corner(to, cuts[i]),
                          corner(to, cuts[i + 1]), corner(from, cuts[i + 1]));
    }
  }

  // The upright face between a band and the one on its right.
  void DrawStep(GroundMesh& mesh, int band, const Station& from,
                const Station& to) const {
    const Border right{band - 1, kLeft};
    const Border left{band, kRight};
    const double rise_m =
        (left.At(from).z - right.At(from).z + left.At(to).z - right.At(to).z) /
        2;
    if (rise_m == 0) return;
    const auto corner = [&](const Station& station, Border border) {
      const bool top = (border.band == band) == (rise_m > 0);
      return Vertex{border.At(station),
                    Vec3f(station.Outward(rise_m > 0 ? kRight : kLeft), 0),
                    {Along(station), top ? rise_m / kGroundTileM : 0},
                    Vec3f(top ? 0.9F : 0.5F)};
    };
    mesh.mesh().AddQuad(std::abs(rise_m) < kLeastKerbM ? site_.palette.asphalt
                                                       : site_.palette.kerb,
                        corner(from, right), corner(to, right),
                        corner(to, left), corner(from, left));
  }

  const Site& site_;
  const Span& span_;
  const Stretch& stretch_;
  double uv_origin_s_m_;
};

}  // namespace

void DrawSurface(const Site& site, const Span& span, RoadMeshes& meshes) {
  const SurfacePainter painter(site, span);
  meshes.ForEachSegment(
      span, [&](GroundMesh& mesh, const Station& from, const Station& to) {
        painter.DrawSegment(mesh, from, to, &mesh == &meshes.near);
      });
  const Stretch& stretch = site.layout.StretchOf(span);
  const map::Section& section = stretch.road->sections[stretch.section];
  const std::vector<Span>& spans = site.layout.spans;
  const bool beside_sunk = (&span != &spans.front() && (&span - 1)->sunk) ||
                           (&span != &spans.back() && (&span + 1)->sunk);
  for (const auto& [end, out] : span.Ends()) {
    if (beside_sunk || end.s_m == section.s_m ||
        end.s_m == stretch.road->length_m) {
      painter.DrawEnd(meshes.near, end, out);
    }
  }
}

}  // namespace roadlens::render
