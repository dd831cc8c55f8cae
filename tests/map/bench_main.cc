// Times loading and certified queries.
//
//   map_bench              how the costs grow with the map
//   map_bench MAP.xodr...  the costs on those maps

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/parallel.h"
#include "core/random.h"
#include "map/map.h"
#include "tests/map/xodr.h"

namespace roadlens::map {
namespace {

constexpr int kPoints = 100'000;

struct Costs {
  double load_ms = kInfinity;
  double peak_mb = 0;
  double batch_us = kInfinity;  // For each point, on one thread.
  double median_us = 0;         // Of single queries.
  double p99_us = 0;
};

double Microseconds(absl::FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(
             std::chrono::steady_clock::now() - start)
      .count();
}

double PeakMb() {
  const std::string status = ReadFile("/proc/self/status");
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1024;
}

// Gives freed memory back, so that every load starts cold, and resets the peak.
double ResetPeakMb() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  return PeakMb();
}

// Within 3 m of driving lanes, all over the map and in no order.
std::vector<Vec3> PointsNearLanes(const Map& map) {
  Random random(1);
  std::vector<Vec3> points_m;
  for (int tries = 0; points_m.size() < kPoints && tries < 100 * kPoints;
       ++tries) {
    const int road = random.Below(static_cast<int>(map.roads().size()));
    const double s_m = random.Uniform(0, map.roads()[road].length_m);
    const int section = map.roads()[road].SectionIndexAt(s_m);
    const std::vector<Lane>& lanes = map.roads()[road].sections[section].lanes;
    const Lane& lane = lanes[random.Below(static_cast<int>(lanes.size()))];
    if (lane.type != kLaneDriving) continue;
    if (const auto waypoint = map.WaypointAt({{road, section, lane.id}, s_m});
        waypoint.ok()) {
      points_m.push_back(waypoint->transform.location_m +
                         Vec3{random.Uniform(-3, 3), random.Uniform(-3, 3),
                              random.Uniform(0, 1)});
    }
  }
  return points_m;
}

void TimeQueries(const Map& map, Costs& costs) {
  const std::vector<Vec3> points_m = PointsNearLanes(map);
  if (points_m.empty()) return;
  WithThreads(1, [&] {
    for (int run = 0; run < 3; ++run) {
      const double us =
          Microseconds([&] { map.CertifiedWaypoints(points_m).IgnoreError(); });
      costs.batch_us =
          std::min(costs.batch_us, us / static_cast<double>(points_m.size()));
    }
  });
  std::vector<double> times_us;
  for (const Vec3& point_m : points_m) {
    times_us.push_back(Microseconds([&] { map.CertifiedWaypoint(point_m); }));
  }
  std::ranges::sort(times_us);
  costs.median_us = times_us[times_us.size() / 2];
  costs.p99_us = times_us[times_us.size() * 99 / 100];
}

absl::StatusOr<Costs> Measure(const std::string& name,
                              const std::string& text) {
  Costs costs;
  absl::StatusOr<std::shared_ptr<const Map>> map;
  double spent_ms = 0;
  for (int run = 0; run < 5 && spent_ms < 5000; ++run) {
    map = nullptr;
    const double before_mb = ResetPeakMb();
    const double ms = Microseconds([&] { map = Map::Load(text); }) / 1000;
    if (!map.ok()) return map.status();
    costs.peak_mb = PeakMb() - before_mb;
    costs.load_ms = std::min(costs.load_ms, ms);
    spent_ms += ms;
  }
  TimeQueries(**map, costs);
  const BuildWork& work = (*map)->work();
  absl::PrintF("%-20s %8.1f %7.1f %7.2f %7.2f %7.2f %8d %9d %10d %8d\n", name,
               costs.load_ms, costs.peak_mb, costs.batch_us, costs.median_us,
               costs.p99_us, work.segments, work.steps, work.terms,
               work.records);
  return costs;
}

// A grid of blocks, each a loop of straights, spirals and arcs.
std::string Blocks(int columns, int rows) {
  std::string roads;
  for (int i = 0; i < columns * rows * 4; ++i) {
    const int column = i / 4 % columns;
    const int row = i / 4 / columns;
    const double heading = i % 4 * kPi / 2;
    const auto geometry = [&](const std::string& curve, double length_m,
                              double s_m, const Vec2& at_m, double turn) {
      const Vec2 along(std::cos(heading), std::sin(heading));
      const Vec2 origin_m = 130.0 * Vec2(column, row) + at_m.x * along +
                            at_m.y * Vec2(-along.y, along.x);
      return GeometryXml(curve, length_m, s_m, origin_m.x, origin_m.y,
                         heading + turn);
    };
    const std::string sidewalk = Poly("width", 0, 2);
    roads +=
        RoadXml{.id = std::to_string(i),
                .length = 90 + 5 * kPi,
                .plan = geometry("<line/>", 70, 0, {-40, -60}, 0) +
                        geometry(R"(<spiral curvStart="0" curvEnd="0.05"/>)",
                                 20, 70, {30, -60}, 0) +
                        geometry(R"(<arc curvature="0.05"/>)", 5 * kPi, 90,
                                 {49.506, -56.726}, 0.5),
                .lanes =
                    SectionXml(LaneXml(2, sidewalk, "sidewalk") + LaneXml(1),
                               LaneXml(-1) + LaneXml(-2, sidewalk, "sidewalk"))}
            .Text();
  }
  return MapXml(roads);
}

void PrintCopies() {
  absl::PrintF(
      "\nCopies of one road, and one query that ties them all:\n%6s %8s %7s "
      "%7s %7s | %10s %6s %6s %6s %6s %6s\n",
      "copies", "segments", "steps", "terms", "records", "candidates", "nodes",
      "terms", "pops", "queue", "steps");
  std::string roads;
  for (int copies = 1; copies <= 256; ++copies) {
    roads += RoadXml{.id = std::to_string(copies)}.Text();
    if ((copies & (copies - 1)) != 0) continue;
    const auto map = Map::Load(MapXml(roads)).value();
    const BuildWork& build = map->work();
    const QueryWork query = map->CertifiedWaypoint({40, 1, 0}).work;
    absl::PrintF("%6d %8d %7d %7d %7d | %10d %6d %6d %6d %6d %6d\n", copies,
                 build.segments, build.steps, build.terms, build.records,
                 query.candidates, query.nodes, query.terms, query.index_pops,
                 query.queue_entries, query.steps);
  }
}

int Run(const std::vector<std::string>& paths) {
  absl::PrintF("%-20s %8s %7s %7s %7s %7s %8s %9s %10s %8s\n", "map", "load ms",
               "peak MB", "batch", "median", "p99 us", "segments", "steps",
               "terms", "records");
  for (const std::string& path : paths) {
    const auto costs =
        Measure(path.substr(path.rfind('/') + 1), ReadFile(path));
    if (costs.ok()) continue;
    absl::FPrintF(stderr, "%s: %s\n", path, costs.status().ToString());
    return 1;
  }
  if (!paths.empty()) return 0;
  const Costs small = Measure("400 roads", Blocks(10, 10)).value();
  const Costs large = Measure("4,000 roads", Blocks(40, 25)).value();
  absl::PrintF("%-20s %7.1fx %6.1fx %6.2fx %6.2fx\n", "ten times larger",
               large.load_ms / small.load_ms, large.peak_mb / small.peak_mb,
               large.batch_us / small.batch_us,
               large.median_us / small.median_us);
  PrintCopies();
  return 0;
}

}  // namespace
}  // namespace roadlens::map

int main(int argc, char** argv) {
  return roadlens::map::Run({argv + 1, argv + argc});
}
