#include "render/town/frontage.h"

#include <algorithm>
#include <iterator>

#include "core/cancel.h"

namespace roadlens::render {
namespace {

Kerbside KerbsideAt(const Site& site, const Span& span, const Station& station,
                    Side side) {
  const Stretch& stretch = site.layout.StretchOf(span);
  Kerbside at{
      .edge_m = station.Edge(side),
      .kerb_m = station.Edge(side),
      .out = station.Outward(side),
      .road_m = glm::distance(station.Edge(kRight), station.Edge(kLeft)),
      .district = stretch.district[side],
      .in_tunnel = span.in_tunnel};
  at.on_ground =
      !span.in_tunnel && at.edge_m.z - site.terrain.HeightAt(at.edge_m) < 1.5;
  int band = stretch.OuterBand(side, kCarriageway | kSidewalk);
  if (band < 0) return at;
  at.kerb_m = station.edges_m[band][side];
  for (; band >= 0 && band < std::ssize(stretch.bands);
       band += side == kRight ? 1 : -1) {
    const auto& edges_m = station.edges_m[band];
    const double width_m = glm::distance(edges_m[kRight], edges_m[kLeft]);
    const Band& next = stretch.bands[band];
    if (next.paving == kSidewalk && at.parking_m == 0) {
      at.sidewalk_m += width_m;
      at.kerb_m = edges_m[1 - side];
    } else if (next.paving == kGutter ||
               (next.lane->type & (map::kLaneParking | map::kLaneShoulder)) !=
                   0) {
      at.parking_m += width_m;
    } else {
      break;
    }
  }
  return at;
}

}  // namespace

Kerbside Frontage::At(double distance_m) const {
  const auto to = std::upper_bound(
      points.begin() + 1, points.end() - 1, distance_m,
      [](double d, const Kerbside& point) { return d < point.distance_m; });
  const Kerbside& from = *std::prev(to);
  const double share =
      (distance_m - from.distance_m) / (to->distance_m - from.distance_m);
  Kerbside at = *to;
  at.distance_m = distance_m;
  at.edge_m = glm::mix(from.edge_m, to->edge_m, share);
  at.kerb_m = glm::mix(from.kerb_m, to->kerb_m, std::clamp(share, 0.0, 1.0));
  at.out = Direction(glm::mix(from.out, to->out, std::clamp(share, 0.0, 1.0)));
  return at;
}

std::vector<Frontage> TraceFrontages(const Site& site) {
  std::vector<Frontage> frontages;
  for (const Side side : kSides) {
    const Span* last = nullptr;
    for (const Span& span : site.layout.spans) {
      CancellationPoint();
      const Stretch& stretch = site.layout.StretchOf(span);
      if (stretch.road->junction >= 0 &&
          stretch.district[side] > District::kStreet) {
        continue;
      }
      if (last == nullptr || frontages.back().road != stretch.road ||
          glm::distance(last->stations.back().Edge(side),
                        span.stations.front().Edge(side)) > 0.5) {
        frontages.push_back({stretch.road,
                             side,
                             {KerbsideAt(site, span, span.stations[0], side)}});
      }
      std::vector<Kerbside>& points = frontages.back().points;
      for (const Station& station : span.stations) {
        Kerbside at = KerbsideAt(site, span, station, side);
        const double step_m =
            glm::distance(Vec2(at.edge_m), Vec2(points.back().edge_m));
        at.distance_m = points.back().distance_m + step_m;
        if (step_m > 0.5) points.push_back(at);
      }
      last = &span;
    }
  }
  std::erase_if(frontages,
                [](const Frontage& f) { return f.points.size() < 2; });
  // Long streets go first, so that they get the corners.
  std::ranges::stable_sort(frontages, std::greater(), &Frontage::length_m);
  return frontages;
}

}  // namespace roadlens::render
