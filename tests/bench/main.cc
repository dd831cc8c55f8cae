// roadlens-bench: times the renderer in process, beside its peers.

#include <tbb/info.h>

#include <algorithm>
#include <stdexcept>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/parallel.h"
#include "tests/bench/sections.h"

namespace roadlens::bench {
namespace {

std::vector<std::string> SectionNames() {
  std::vector<std::string> names;
  for (const Section& section : Sections()) names.emplace_back(section.name);
  return names;
}

}  // namespace
}  // namespace roadlens::bench

ABSL_FLAG(std::vector<std::string>, sections, roadlens::bench::SectionNames(),
          "What to measure, with commas between.");
ABSL_FLAG(std::vector<std::string>, maps, {},
          "OpenDRIVE files, or names of CARLA towns in ../shared/data. Empty: "
          "Town10HD and Town04, or the demo town if they are absent.");
ABSL_FLAG(std::string, root, ".", "The project's folder.");
ABSL_FLAG(int, route, 23, "The spawn point of the camera's car.");
ABSL_FLAG(uint64_t, seed, 9, "Decides the town and the traffic.");
ABSL_FLAG(int, ticks, 200, "How many different ticks each row is timed on.");
ABSL_FLAG(double, step_s, 0.1, "Simulation seconds between ticks, at most 1.");
ABSL_FLAG(int, threads, tbb::info::default_concurrency(),
          "For us and for the peers.");

namespace roadlens::bench {
namespace {

std::filesystem::path InProject(const std::string& path) {
  return std::filesystem::path(absl::GetFlag(FLAGS_root)) / path;
}

std::vector<std::filesystem::path> ChooseMaps() {
  std::vector<std::string> names = absl::GetFlag(FLAGS_maps);
  if (names.empty()) {
    if (!std::filesystem::exists(InProject(kSharedTowns)))
      return {InProject(kDemoTown)};
    names = {"Town10HD", "Town04"};
  }
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : names) {
    const std::filesystem::path town = InProject(kSharedTowns + name + ".xodr");
    paths.push_back(
        std::filesystem::exists(town) ? town : std::filesystem::path(name));
  }
  return paths;
}

void CheckFlags() {
  const std::vector<std::string> known = SectionNames();
  for (const std::string& name : absl::GetFlag(FLAGS_sections)) {
    if (std::ranges::count(known, name) == 0) {
      throw std::invalid_argument(
          absl::StrFormat(R"(--sections has "%s"; expected some of %s)", name,
                          absl::StrJoin(known, ",")));
    }
  }
  if (absl::GetFlag(FLAGS_ticks) < 1 || absl::GetFlag(FLAGS_threads) < 1) {
    throw std::invalid_argument("--ticks and --threads must be at least 1");
  }
}

void RunOn(const std::filesystem::path& path) {
  std::optional<std::string> xodr = ReadFile(path);
  if (!xodr) throw std::invalid_argument("cannot read " + path.string());
  const DriveOptions drive{.seed = absl::GetFlag(FLAGS_seed),
                           .route = absl::GetFlag(FLAGS_route),
                           .ticks = absl::GetFlag(FLAGS_ticks),
                           .step_s = absl::GetFlag(FLAGS_step_s)};
  const Course course = MakeCourse(path.stem().string(), *std::move(xodr),
                                   drive, absl::GetFlag(FLAGS_threads));
  absl::PrintF(
      "\n== %s: route %d, seed %d, %d ticks of %g s, %d actors, %d threads; "
      "medians, at 800x600 unless stated\n",
      path.stem().string(), drive.route, drive.seed, drive.ticks, drive.step_s,
      course.ticks[0].actors.size(), course.threads);
  for (const Section& section : Sections()) {
    if (std::ranges::count(absl::GetFlag(FLAGS_sections), section.name) > 0)
      section.run(course);
  }
}

}  // namespace
}  // namespace roadlens::bench

int main(int argc, char** argv) {
  absl::SetFlagsUsageConfig({.contains_help_flags = [](absl::string_view file) {
    return absl::EndsWith(file, "bench/main.cc");
  }});
  absl::SetProgramUsageMessage(
      "times the renderer beside Embree and llvmpipe.");
  try {
    if (absl::ParseCommandLine(argc, argv).size() > 1) {
      throw std::invalid_argument("only options are accepted; see --help");
    }
    roadlens::bench::CheckFlags();
    roadlens::WithThreads(absl::GetFlag(FLAGS_threads), [] {
      for (const auto& path : roadlens::bench::ChooseMaps())
        roadlens::bench::RunOn(path);
    });
  } catch (const std::exception& error) {
    absl::FPrintF(stderr, "roadlens-bench: %s\n", error.what());
    return 1;
  }
  return 0;
}
