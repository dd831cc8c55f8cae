// What joins the edge of a road to whatever is beside it: more asphalt, paving,
// a grass bank or a wall.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "render/town/roads.h"

namespace roadlens::render {
namespace {

constexpr double kReachM = 14;
constexpr double kApronM = 5;
// Infill lies this far under any lane that it meets, and aprons twice as far.
constexpr double kUnderlayM = 0.012;
// A higher edge gets a rail or a parapet.
constexpr double kSafeDropM = 1.5;

// What lies beyond the edge at one station.
struct Outlook {
  double gap_m = kReachM;  // To the next paving.
  double drop_m = 0;       // To the terrain.
  bool covered = false;    // Another road overlaps this one here.
  bool enclosed = false;   // Lanes of the same junction lie beyond the gap.
  // Where asphalt should fill the gap to, if it should.
  std::optional<Vec3> infill_m;
  // Offsets, outward and up.
  Vec2 apron_m;
  Vec2 foot_m;
};

class Flank {
 public:
  Flank(const Site& site, const Span& span, Side side)
      : site_(site),
        span_(span),
        stretch_(site.layout.StretchOf(span)),
        edge_{stretch_.OuterBand(side), side},
        paving_(stretch_.bands[edge_.band].paving) {
    for (const Station& station : span.stations) {
      outlooks_.push_back(LookOut(station));
    }
  }

  void Draw(bool elevated, const Claims& barriers, RoadMeshes& meshes) {
    DrawInfill(meshes);
    if (std::ranges::all_of(outlooks_, [](const Outlook& outlook) {
          return outlook.infill_m.has_value();
        })) {
      return;
    }
    const bool high =
        Any([](const Outlook& at) { return at.drop_m > kSafeDropM; });
    const bool banked =
        !elevated && (PlanBank(1, !high) || PlanBank(0.4, false));
    if (banked) {
      DrawBank(meshes);
    } else if (!elevated) {
      DrawWall(high, meshes);
    }
    if (elevated || (high && !banked)) {
      DrawParapet(site_, span_, edge_, elevated, meshes);
    } else if (high || stretch_.district[edge_.side] == District::kMotorway) {
      DrawRail(site_, span_, edge_.side, barriers, meshes);
    }
  }

 private:
  template <typename Test>
  bool Any(Test test) const {
    return std::ranges::any_of(outlooks_, test);
  }
  const Outlook& At(const Station& station) const {
    return outlooks_[&station - span_.stations.data()];
  }

  Outlook LookOut(const Station& station) const {
    const Vec3& edge_m = edge_.At(station);
    const Vec2 out = station.Outward(edge_.side);
    // Starting just inside the span keeps the ray off the seams at its ends.
    const Vec2 from_m =
        Vec2(edge_m) + 0.03 * out +
        0.02 * Direction(Vec2(edge_.At(span_.stations.front()) +
                              edge_.At(span_.stations.back()) - 2.0 * edge_m));
    Outlook outlook{.drop_m = edge_m.z - site_.terrain.HeightAt(edge_m)};
    const std::optional<Pavement::Hit> hit =
        site_.pavement.Cast(from_m, out, kReachM, {.below_m = edge_m.z + 0.5});
    if (!hit) return outlook;
    outlook.gap_m = hit->distance_m;
    if (std::abs(hit->z_m - edge_m.z) > 0.3 + 0.04 * hit->distance_m) {
      return outlook;
    }
    const int junction = stretch_.road->junction;
    const bool within_junction =
        junction >= 0 &&
        site_.layout.StretchOf(site_.layout.spans[hit->patch->span])
                .road->junction == junction;
    const bool asphalt = (paving_ & kCarriageway) != 0;
    outlook.enclosed =
        within_junction && (hit->patch->paving & kCarriageway) != 0;
    outlook.covered = hit->distance_m == 0 && hit->z_m > edge_m.z - 0.05;
    if (outlook.covered ||
        (asphalt && hit->distance_m < (within_junction ? 12 : 1.5) &&
         (hit->patch->paving & kCarriageway) != 0)) {
      outlook.infill_m = Vec3(from_m + out * (hit->distance_m + 0.2),
                              std::min(hit->z_m, edge_m.z + 0.1));
    }
    return outlook;
  }

  // Junctions are seldom covered by their lanes.
  void DrawInfill(RoadMeshes& meshes) const {
    if ((paving_ & kCarriageway) == 0) return;
    const Vec3 under_m(0, 0, kUnderlayM);
    for (size_t i = 1; i < outlooks_.size(); ++i) {
      const Outlook& from = outlooks_[i - 1];
      const Outlook& to = outlooks_[i];
      if (!from.infill_m || !to.infill_m || (from.covered && to.covered))
        continue;
      for (GroundMesh* mesh : meshes.Both()) {
        mesh->Lay(site_.palette.asphalt,
                  {edge_.At(span_.stations[i - 1], {-0.2, -kUnderlayM}),
                   edge_.At(span_.stations[i], {-0.2, -kUnderlayM}),
                   *to.infill_m - under_m, *from.infill_m - under_m},
                  Vec3f(0.9F));
      }
    }
  }

  // Lays out a slope down to the terrain, `scale` times as wide as is usual.
  // Returns whether there is room for it.
  bool PlanBank(double scale, bool may_pave) {
    const bool paved =
        may_pave &&
        (stretch_.district[edge_.side] == District::kDowntown ||
         (stretch_.paved_corners && (paving_ & kCarriageway) != 0 &&
          Any([](const Outlook& at) { return at.gap_m < kReachM; })));
    roadway_ = paved && ApronIsRoadway();
    // The two kinds may overlap, and must not then lie in one plane.
    const double sunk_m = (roadway_ ? 2.5 : 2) * kUnderlayM;
    for (size_t i = 0; i < outlooks_.size(); ++i) {
      Outlook& at = outlooks_[i];
      const Station& station = span_.stations[i];
      const double room_m = std::max(at.gap_m - 0.1, 0.0);
      at.apron_m = paved ? Vec2(std::min(kApronM, room_m), -sunk_m) : Vec2(0);
      at.foot_m.x = std::min(
          at.apron_m.x + scale * (1 + 2 * std::max(at.drop_m, 0.0)), room_m);
      const Vec3 foot_m = edge_.At(station, {at.foot_m.x, 0});
      at.foot_m.y =
          std::min(site_.terrain.HeightAt(foot_m) - foot_m.z, 0.0) - 0.15;
      if (-at.foot_m.y > 1.2 * (at.foot_m.x - at.apron_m.x) + 0.5) return false;
      if (i > 0 && BankBuriesRoad(span_.stations[i - 1], station)) return false;
    }
    return true;
  }

  bool BankBuriesRoad(const Station& from, const Station& to) const {
    const auto buries = [&](Vec2 from_in_m, Vec2 to_in_m,
                            Vec2 Outlook::*out_m) {
      const Vec3 a = edge_.At(from, from_in_m);
      const Vec3 b = edge_.At(to, to_in_m);
      const Vec3 c = edge_.At(to, At(to).*out_m);
      const Vec3 d = edge_.At(from, At(from).*out_m);
      return site_.pavement.Rise({a, b, c}, Slope::Through(a, b, c),
                                 {kCarriageway}) > kUnderlayM ||
             site_.pavement.Rise({a, c, d}, Slope::Through(a, c, d),
                                 {kCarriageway}) > kUnderlayM;
    };
    const Vec2 start_m(0, -2 * kUnderlayM);
    return buries(start_m, start_m, &Outlook::apron_m) ||
           buries(At(from).apron_m, At(to).apron_m, &Outlook::foot_m);
  }

  // Whether the level ground beside this edge is part of the roadway: it lies
  // between a junction's lanes, or in line with the parking lanes and shoulders
  // that the map ends at the junction.
  bool ApronIsRoadway() const {
    if (!stretch_.paved_corners || (paving_ & kCarriageway) == 0) return false;
    if (std::ranges::all_of(outlooks_, &Outlook::enclosed)) return true;
    // It reaches from the middle of a wide turn to the turn's ends.
    constexpr double kCornerM = 10;
    const Vec3& edge_m = edge_.At(span_.stations[span_.stations.size() / 2]);
    return paving_ == kTrafficLane &&
           site_.pavement.Touches(Square(edge_m, kCornerM),
                                  PatchFilter::Near(kAsphalt, edge_m.z));
  }

  void DrawBank(RoadMeshes& meshes) const {
    meshes.ForEachSegment(span_, [&](GroundMesh& mesh, const Station& from,
                                     const Station& to) {
      const Vec3 from_top_m = edge_.At(from, At(from).apron_m);
      const Vec3 to_top_m = edge_.At(to, At(to).apron_m);
      if (At(from).apron_m.y != 0) {
        mesh.Lay(roadway_ ? site_.palette.asphalt : site_.palette.pavers,
                 {edge_.At(from, {-kSpanErrorM, At(from).apron_m.y}),
                  edge_.At(to, {-kSpanErrorM, At(to).apron_m.y}), to_top_m,
                  from_top_m},
                 Vec3f(roadway_ ? 0.9F : 1));
      }
      const auto corner = [&](const Station& station, bool foot) {
        const Outlook& at = At(station);
        const Vec2 fall_m = at.foot_m - at.apron_m;
        const Vec3f normal(glm::normalize(Vec3(
            station.Outward(edge_.side) * (-fall_m.y - 0.15), fall_m.x + 0.5)));
        Vertex vertex = mesh.Grass(
            edge_.At(station, foot ? at.foot_m : at.apron_m), normal);
        // Grass wears thin beside the road.
        if (!foot && paving_ != kVerge)
          vertex.color *= Vec3f(1.35F, 0.95F, 1.7F);
        return vertex;
      };
      mesh.mesh().AddQuad(site_.palette.grass, corner(from, false),
                          corner(to, false), corner(to, true),
                          corner(from, true));
    });
    if (!Any([](const Outlook& at) { return at.drop_m > 0.6; })) return;
    // Closes the ends of an embankment, which show beside a bridge or a wall.
    for (const auto& [end, out] : span_.Ends()) {
      const Vec2 foot_m = At(end).foot_m;
      meshes.near.Build(
          site_.palette.wall,
          {edge_.At(end, {0, -0.05}), edge_.At(end, foot_m - Vec2(0, 0.05)),
           edge_.At(end, {foot_m.x, foot_m.y - 1}),
           edge_.At(end, {0, -At(end).drop_m - 1})},
          out, kWallGrey);
    }
  }

  void DrawWall(bool high, RoadMeshes& meshes) const {
    const double drop_m =
        std::ranges::max(outlooks_, {}, &Outlook::drop_m).drop_m;
    const bool kerb = !high && drop_m < 0.5;
    meshes.ForEachSegment(
        span_, [&](GroundMesh& mesh, const Station& from, const Station& to) {
          Sweep(mesh, kerb ? site_.palette.kerb : site_.palette.wall,
                kerb ? Vec3f(0.7F) : kWallGrey, edge_, from, to,
                {{0, 0}, {0, -drop_m - 0.5}});
        });
  }

  const Site& site_;
  const Span& span_;
  const Stretch& stretch_;
  Border edge_;
  Paving paving_;
  bool roadway_ = false;           // Its apron is asphalt.
  std::vector<Outlook> outlooks_;  // By station.
};

}  // namespace

void DrawFlanks(const Site& site, const Span& span, const Claims& barriers,
                RoadMeshes& meshes) {
  const bool elevated = IsElevated(site, span);
  for (const Side side : kSides) {
    Flank(site, span, side).Draw(elevated, barriers, meshes);
  }
  (elevated ? DrawDeck : DrawAbutments)(site, span, meshes);
  if (site.layout.StretchOf(span).district[kRight] == District::kMotorway) {
    DrawMedianBarrier(site, span, barriers, meshes);
  }
}

}  // namespace roadlens::render
