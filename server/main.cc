#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <span>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "server/server.h"

namespace {
// Clients may ask for this many times the default budget.
constexpr int kHeadroom = 4;
constexpr auto kBudget = roadlens::map::kDefaultBuildBudget;
constexpr roadlens::map::BuildWork kCeiling = {
    .segments = kHeadroom * kBudget.segments,
    .steps = kHeadroom * kBudget.steps,
    .terms = kHeadroom * kBudget.terms,
    .records = kHeadroom * kBudget.records};
}  // namespace

ABSL_FLAG(std::string, listen, roadlens::server::ServerOptions().listen,
          "HOST:PORT to serve on. Port 0 picks a free one and prints it.");
ABSL_FLAG(int, threads, 0, "Threads that render; 0 is one for each core.");
ABSL_FLAG(std::string, assets, "",
          "A manifest of models, textures, skies and town packages.");
ABSL_FLAG(std::string, asset_cache,
          roadlens::server::ServerOptions().asset_cache,
          "The folder that holds the manifest's files.");
ABSL_FLAG(int, parent_pid, 0,
          "Exit once this process is no longer the server's parent.");
ABSL_FLAG(int64_t, max_segments, kCeiling.segments,
          "Ceiling on a map's lane index entries.");
ABSL_FLAG(int64_t, max_steps, kCeiling.steps,
          "Ceiling on the steps that building a map may take.");
ABSL_FLAG(int64_t, max_terms, kCeiling.terms,
          "Ceiling on the terms that building a map may evaluate.");
ABSL_FLAG(int64_t, max_records, kCeiling.records,
          "Ceiling on a map's roads, sections, lanes and their records.");

// jemalloc's settings. Huge pages spare a first frame a quarter of its time in
// page faults. Large blocks stay in the ordinary arenas, so that one reply's
// pages serve the next.
const char* malloc_conf = "thp:always,percpu_arena:percpu,oversize_threshold:0";

namespace roadlens::server {
namespace {

// Watching the parent by PR_SET_PDEATHSIG would end the server with the thread
// that launched it, rather than with the process.
void WaitForStop(const sigset_t& signals, int parent_pid) {
  constexpr timespec kPeriod = {.tv_nsec = 200'000'000};
  while (sigtimedwait(&signals, nullptr, &kPeriod) < 0) {
    if (parent_pid != 0 && getppid() != parent_pid) return;
  }
}

int Serve() {
  // Blocked before any thread starts, so that only WaitForStop takes them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const auto server = Server::Start(
      {.listen = absl::GetFlag(FLAGS_listen),
       .threads = absl::GetFlag(FLAGS_threads),
       .build_ceiling = {.segments = absl::GetFlag(FLAGS_max_segments),
                         .steps = absl::GetFlag(FLAGS_max_steps),
                         .terms = absl::GetFlag(FLAGS_max_terms),
                         .records = absl::GetFlag(FLAGS_max_records)},
       .assets = absl::GetFlag(FLAGS_assets),
       .asset_cache = absl::GetFlag(FLAGS_asset_cache)});
  if (!server.ok()) {
    absl::FPrintF(stderr, "roadlens-server: %s\n", server.status().message());
    return 1;
  }
  absl::PrintF("listening on %s\n", (*server)->address());
  std::fflush(stdout);
  WaitForStop(signals, absl::GetFlag(FLAGS_parent_pid));
  return 0;
}

}  // namespace
}  // namespace roadlens::server

int main(int argc, char** argv) {
  absl::FlagsUsageConfig usage;
  usage.contains_help_flags = [](absl::string_view file) {
    return absl::EndsWith(file, "server/main.cc");
  };
  absl::SetFlagsUsageConfig(usage);
  absl::SetProgramUsageMessage(
      "serves cameras and lane queries for driving simulators, over gRPC.");
  // Abseil's flag names cannot hold a dash.
  for (char* argument : std::span(argv, argc)) {
    if (absl::StartsWith(argument, "--asset-cache"))
      argument[std::strlen("--asset")] = '_';
  }
  const std::vector<char*> unparsed = absl::ParseCommandLine(argc, argv);
  if (unparsed.size() > 1) {
    absl::FPrintF(stderr, "roadlens-server: unexpected argument %s\n",
                  unparsed[1]);
    return 1;
  }
  return roadlens::server::Serve();
}
