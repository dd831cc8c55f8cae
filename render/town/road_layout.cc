#include "render/town/road_layout.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <iterator>
#include <span>
#include <utility>

#include "core/cancel.h"
#include "core/parallel.h"
#include "map/surface.h"

namespace roadlens::render {
namespace {

constexpr double kMaxSpanM = 14;
constexpr double kProbeStepM = 2;
constexpr double kMinStepM = 0.05;
// Keeps grass under any asphalt that overlaps it.
constexpr double kVergeDropM = 0.012;

struct Tolerance {
  double distance_m;
  double height_m;
};

Station StationAt(const Stretch& stretch, double s_m) {
  const map::CrossSection cross(*stretch.road, stretch.section, s_m);
  Station station{s_m, Vec2(cross.left())};
  station.edges_m.reserve(stretch.bands.size());
  for (const Band& band : stretch.bands) {
    double right_m = cross.InnerT(*band.lane);
    double left_m = cross.OuterT(*band.lane);
    if (band.lane->id < 0) std::swap(right_m, left_m);
    const auto edge = [&](Side side) {
      return cross.DrawnPoint(*band.lane,
                              std::lerp(right_m, left_m, band.share[side])) -
             Vec3(0, 0, band.paving == kVerge ? kVergeDropM : 0);
    };
    station.edges_m.push_back({edge(kRight), edge(kLeft)});
  }
  return station;
}

// How far `middle` is from the triangles between `from` and `to`, as a multiple
// of the tolerance.
double Stray(const Station& from, const Station& middle, const Station& to,
             Tolerance tolerance) {
  const double share = (middle.s_m - from.s_m) / (to.s_m - from.s_m);
  double distance_m2 = 0;
  double height_m = 0;
  for (size_t band = 0; band < middle.edges_m.size(); ++band) {
    const auto& first = from.edges_m[band];
    const auto& last = to.edges_m[band];
    // Two triangles miss the middle of a twisted quad by a quarter of the
    // twist.
    const double twist_m =
        std::abs(first[0].z - first[1].z - last[0].z + last[1].z) / 4;
    // On a bank, a miss to one side is also a miss in height.
    const Vec3 across_m =
        middle.edges_m[band][kLeft] - middle.edges_m[band][kRight];
    const Vec2 bank = Vec2(across_m) * across_m.z /
                      std::max(glm::dot(Vec2(across_m), Vec2(across_m)), 0.25);
    for (const Side side : kSides) {
      const Vec3 miss_m =
          glm::mix(first[side], last[side], share) - middle.edges_m[band][side];
      distance_m2 = std::max(distance_m2, glm::dot(miss_m, miss_m));
      height_m =
          std::max(height_m, std::abs(miss_m.z - glm::dot(bank, Vec2(miss_m))) +
                                 twist_m * 4 * share * (1 - share));
    }
  }
  return std::max(std::sqrt(distance_m2) / tolerance.distance_m,
                  height_m / tolerance.height_m);
}

// Appends stations after the last, up to `to`, until those between them would
// add next to nothing.
void Probe(const Stretch& stretch, Station to, Tolerance tolerance,
           std::vector<Station>& stations) {
  const double step_m = to.s_m - stations.back().s_m;
  if (step_m > kMinStepM) {
    Station middle = StationAt(stretch, to.s_m - step_m / 2);
    if (step_m > kProbeStepM ||
        Stray(stations.back(), middle, to, tolerance) > 1) {
      Probe(stretch, std::move(middle), tolerance, stations);
      return Probe(stretch, std::move(to), tolerance, stations);
    }
    stations.push_back(std::move(middle));
  }
  stations.push_back(std::move(to));
}

// Calls `keep` on runs of `stations`, each as long as one straight piece can
// stand in for. Neighbouring runs share a station.
void Straighten(std::span<const Station> stations, Tolerance tolerance,
                absl::FunctionRef<void(std::span<const Station>)> keep) {
  const auto straight = [&](size_t first, size_t last) {
    for (size_t i = first + 1; i < last; ++i) {
      if (Stray(stations[first], stations[i], stations[last], tolerance) > 1) {
        return false;
      }
    }
    return true;
  };
  for (size_t first = 0; first + 1 < stations.size();) {
    size_t last = stations.size() - 1;
    if (!straight(first, last)) {
      for (last = first + 1; straight(first, last + 1);) ++last;
    }
    keep(stations.subspan(first, last - first + 1));
    first = last;
  }
}

bool Covers(const std::vector<map::Structure>& structures, double s_m) {
  return std::ranges::any_of(structures, [&](const map::Structure& structure) {
    return s_m >= structure.s_m && s_m < structure.end_s_m;
  });
}

// Where spans must end: at the ends of tunnels and bridges, and every so often.
std::vector<double> SpanCuts(const Stretch& stretch) {
  const map::Section& section = stretch.road->sections[stretch.section];
  const double count = std::ceil((section.end_s_m - section.s_m) / kMaxSpanM);
  std::vector<double> cuts_m;
  for (int i = 1; i <= count; ++i) {
    cuts_m.push_back(std::lerp(section.s_m, section.end_s_m, i / count));
  }
  for (const auto* list : {&stretch.road->tunnels, &stretch.road->bridges}) {
    for (const map::Structure& structure : *list) {
      for (const double s_m : {structure.s_m, structure.end_s_m}) {
        if (s_m > section.s_m && s_m < section.end_s_m) cuts_m.push_back(s_m);
      }
    }
  }
  std::ranges::sort(cuts_m);
  cuts_m.erase(std::unique(cuts_m.begin(), cuts_m.end()), cuts_m.end());
  return cuts_m;
}

// Gives up once `patches`, which all stretches share, passes `max_patches`.
std::vector<Span> CutIntoSpans(const Stretch& stretch, int index,
                               double tolerance_m, int64_t max_patches,
                               std::atomic<int64_t>& patches) {
  const Tolerance fine{tolerance_m, tolerance_m};
  const Tolerance coarse{std::max(kSpanErrorM, tolerance_m),
                         std::max(kSpanHeightErrorM, tolerance_m)};
  const std::vector<double> breaks_m =
      map::Breakpoints(*stretch.road, stretch.section);
  auto next_break = breaks_m.begin();
  std::vector<Station> probes = {StationAt(stretch, *next_break)};
  std::vector<Span> spans;
  for (const double cut_m : SpanCuts(stretch)) {
    CancellationPoint();
    if (patches > max_patches) break;
    probes.erase(probes.begin(), probes.end() - 1);
    for (; *next_break < cut_m; ++next_break) {
      if (*next_break < probes.back().s_m + kMinStepM) continue;
      Probe(stretch, StationAt(stretch, *next_break), fine, probes);
    }
    Probe(stretch, StationAt(stretch, cut_m), fine, probes);
    Straighten(probes, coarse, [&](std::span<const Station> run) {
      const double s_m = (run.front().s_m + run.back().s_m) / 2;
      Span& span = spans.emplace_back(Span{index,
                                           {run.front()},
                                           Covers(stretch.road->tunnels, s_m),
                                           Covers(stretch.road->bridges, s_m)});
      Straighten(run, fine, [&](std::span<const Station> piece) {
        span.stations.push_back(piece.back());
        patches += std::ssize(stretch.bands);
      });
    });
  }
  return spans;
}

}  // namespace

Vec3 Span::Middle() const {
  return (stations.front().Edge(kRight) + stations.front().Edge(kLeft) +
          stations.back().Edge(kRight) + stations.back().Edge(kLeft)) /
         4.0;
}

absl::StatusOr<RoadLayout> LayOutRoads(const map::Map& map, double tolerance_m,
                                       TownLedger& ledger) {
  RoadLayout layout{ClassifyStretches(map)};
  std::vector<std::vector<Span>> spans(layout.stretches.size());
  std::atomic<int64_t> patches = 0;
  ParallelFor(static_cast<int>(spans.size()), [&](int i) {
    spans[i] = CutIntoSpans(layout.stretches[i], i, tolerance_m,
                            ledger.Left(&TownWork::patches), patches);
  });
  if (!ledger.Charge(&TownWork::patches, patches)) return ledger.status();
  for (std::vector<Span>& some : spans) {
    std::ranges::move(some, std::back_inserter(layout.spans));
  }
  return layout;
}

}  // namespace roadlens::render
