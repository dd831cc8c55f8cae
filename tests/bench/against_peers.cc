#include "tests/bench/against_peers.h"

#include <numeric>

#include "absl/strings/str_format.h"
#include "render/raster/visibility.h"
#include "tests/bench/asset_courses.h"
#include "tests/bench/goals.h"
#include "tests/bench/peers/embree_peer.h"
#include "tests/bench/peers/llvmpipe_peer.h"
#include "tests/bench/run.h"

namespace roadlens::bench {
namespace {

using render::Quality;

render::View ViewAt(const render::Camera& camera, const Snapshot& tick) {
  return FaceView(*camera.lens, camera.lens->faces()[0],
                  Mounted(camera, tick).pose);
}

double Mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) /
         static_cast<double>(values.size());
}

// Calls peers(tick, counted) for each tick, and lets `ours` take their turns.
void Alternate(const Course& course, const std::vector<Run*>& ours,
               absl::FunctionRef<void(const Snapshot&, bool)> peers) {
  for (size_t i = 0; i < course.ticks.size(); ++i) {
    if (i % kTicksPerTurn == 1) {
      for (Run* run : ours) run->TakeTurn();
    }
    peers(course.ticks[i], i > 0);
  }
}

struct VisibilityTimes {
  Times ours, embree, llvmpipe;
};

VisibilityTimes CompareVisibility(const Course& course, int width, int height) {
  const render::Camera camera = CameraOfSize(width, height);
  Run ours(course, {kVisibility, camera});
  const render::Stage stage(course.town);
  Canvas canvas({kDepth | kTags, camera});
  LlvmpipePeer llvmpipe(width, height, course.threads);
  VisibilityTimes times;
  Times warm_up;
  std::vector<double> triangles, embree_agreement, llvmpipe_agreement;
  Alternate(course, {&ours}, [&](const Snapshot& tick, bool counted) {
    const Soup soup = MakeSoup(*course.town, tick, ViewAt(camera, tick));
    EmbreePeer embree(soup, EmbreePeer::Aim::kSpeed);
    (counted ? times.embree : warm_up).Measure([&] { embree.Draw(); });
    llvmpipe.Upload(soup);
    (counted ? times.llvmpipe : warm_up).Measure([&] {
      llvmpipe.DrawVisibility();
    });
    canvas.Render(stage, tick);
    triangles.push_back(static_cast<double>(soup.TriangleCount()));
    embree_agreement.push_back(Agreement(canvas.labels(), embree.Read()));
    llvmpipe_agreement.push_back(
        Agreement(canvas.labels(), llvmpipe.ReadLabels()));
  });
  times.ours = ours.times();
  PrintHeading(absl::StrFormat(
      "Visibility, %dx%d: %.0f triangles in the frustum; %.3f%% of pixels as "
      "Embree's, %.3f%% as llvmpipe's\n%40s",
      width, height, Mean(triangles), 100 * Mean(embree_agreement),
      100 * Mean(llvmpipe_agreement), ""));
  PrintRow("roadlens: depth, tags and instances", times.ours);
  return times;
}

void PrintPeer(const Course& course, const char* peer, const std::string& goal,
               const Times& ours, const Times& theirs, double bound) {
  PrintRow(peer, theirs,
           "we are " + Speedup(ours, theirs) +
               AtLeast(goal + ", against " + peer, course.name, theirs / ours,
                       bound));
}

void JudgeVisibility(const Course& course, int width, int height) {
  const auto [ours, embree, llvmpipe] =
      CompareVisibility(course, width, height);
  const std::string goal =
      absl::StrFormat("Visibility at %dx%d", width, height);
  PrintPeer(course, "Embree", goal, ours, embree, 4);
  PrintPeer(course, "llvmpipe", goal, ours, llvmpipe, 10);
}

void CompareRgb(const Course& course, int width, int height, bool has_goals) {
  const render::Camera camera = CameraOfSize(width, height);
  Run fast(course, {kRgb, CameraOfSize(width, height, Quality::kFast)});
  Run standard(course, {kRgb, camera});
  Run high(course, {kRgb, CameraOfSize(width, height, Quality::kHigh)});
  LlvmpipePeer llvmpipe(width, height, course.threads);
  Times shadows, color, warm_up;
  std::vector<double> triangles, casters;
  Alternate(
      course, {&fast, &standard, &high},
      [&](const Snapshot& tick, bool counted) {
        const Soup seen =
            MakeSoup(*course.town, tick, ViewAt(camera, tick), SoupUse::kColor);
        const Soup lit = MakeSoup(*course.town, tick, SunView(seen.view));
        llvmpipe.Upload(seen);
        llvmpipe.Upload(lit);
        (counted ? shadows : warm_up).Measure([&] { llvmpipe.DrawShadows(); });
        (counted ? color : warm_up).Measure([&] { llvmpipe.DrawColor(); });
        triangles.push_back(static_cast<double>(seen.TriangleCount()));
        casters.push_back(static_cast<double>(lit.TriangleCount()));
      });
  const Times peer = shadows + color;
  PrintHeading(absl::StrFormat("RGB, %dx%d", width, height));
  PrintRow("llvmpipe", peer,
           absl::StrFormat("%.0f triangles in the frustum", Mean(triangles)));
  PrintRow("  of which its shadow map", shadows,
           absl::StrFormat("%.0f triangles", Mean(casters)));
  for (const auto& [name, run, bound] :
       {std::tuple{"fast", &fast, 5}, {"standard", &standard, 2}}) {
    PrintRow(absl::StrFormat("roadlens, %s", name), run->times(),
             Speedup(run->times(), peer) +
                 (has_goals ? AtLeast(absl::StrFormat(
                                          "RGB `%s`, against llvmpipe", name),
                                      course.name, peer / run->times(), bound)
                            : ""));
  }
  const Times& usual = standard.times();
  PrintRow("roadlens, high", high.times(),
           Cost(high.times(), usual) +
               (has_goals ? AtMost("RGB `high`, to `standard`", course.name,
                                   high.times() / usual, 3.5)
                          : ""));
  if (!has_goals) return;
  const double tail = usual.WallMs(99) / usual.WallMs();
  absl::PrintF("  standard's 99th percentile is %.2fx its median%s\n", tail,
               AtMost("99th-percentile `standard` frame, to the median",
                      course.name, tail, 1.5));
}

}  // namespace

void RunVisibility(const Course& course) { JudgeVisibility(course, 800, 600); }

void RunRgb(const Course& course) {
  CompareRgb(course, 800, 600, /*has_goals=*/true);
}

void RunFullHd(const Course& course) {
  JudgeVisibility(course, 1920, 1080);
  CompareRgb(Thinned(course, 4), 1920, 1080, /*has_goals=*/false);
}

void RunPackage(const Course& course) {
  const auto [ours, embree, llvmpipe] =
      CompareVisibility(InPackage(course), 800, 600);
  PrintPeer(course, "Embree", "Visibility in a 3M-triangle package", ours,
            embree, 2);
  PrintRow("llvmpipe", llvmpipe, "we are " + Speedup(ours, llvmpipe));
}

}  // namespace roadlens::bench
