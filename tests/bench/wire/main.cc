// wire_bench: times all that lies between a client and the renderer. Run it in
// the project's root.

#include <algorithm>
#include <iostream>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "server/log.h"
#include "server/malloc_conf.h"
#include "server/server.h"
#include "tests/bench/scene/drive.h"
#include "tests/bench/wire/course.h"

ABSL_FLAG(std::vector<std::string>, sections,
          std::vector<std::string>({"update", "files", "calls", "frames",
                                    "clients"}),
          "What to time.");
ABSL_FLAG(uint64_t, seed, 1, "Decides the town and the traffic.");
ABSL_FLAG(int, threads, 2, "Of the server.");
ABSL_FLAG(bool, peer, false, "Serve python_bench.py, and time nothing.");

const char* malloc_conf = roadlens::server::kMallocConf;

namespace roadlens::bench::wire {
namespace {

bool Wanted(const std::string& section) {
  return std::ranges::count(absl::GetFlag(FLAGS_sections), section) > 0;
}

void Run() {
  const int threads = absl::GetFlag(FLAGS_threads);
  if (absl::GetFlag(FLAGS_peer)) return ServePeer(threads);
  server::ConfigureLog("text", "warning").IgnoreError();
  const auto server =
      server::Server::Start({.listen = "127.0.0.1:0", .threads = threads})
          .value();
  const auto client = client::Client::Connect(server->address()).value();
  const auto load = [&](const std::string& town) {
    const auto shared = ReadFile(kSharedTowns + town + ".xodr");
    return Course(client, shared ? town : "Demo",
                  shared ? *shared : ReadFile(kDemoTown).value(),
                  absl::GetFlag(FLAGS_seed));
  };
  const Course course = load("Town10HD");
  if (Wanted("update")) {
    BenchUpdateHandler(course, threads);
    // Where roads rise and fall, each actor is checked against the ground.
    if (course.name() != "Demo") BenchUpdateHandler(load("Town04"), threads);
  }
  if (Wanted("files")) BenchFiles(course);
  if (Wanted("calls")) BenchCalls(course);
  if (Wanted("frames")) BenchFrames(course);
  if (Wanted("clients")) BenchClients(course);
}

}  // namespace
}  // namespace roadlens::bench::wire

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage("times calls, ticks and image files.");
  absl::ParseCommandLine(argc, argv);
  try {
    roadlens::bench::wire::Run();
  } catch (const std::exception& error) {
    std::cerr << "wire_bench: " << error.what() << '\n';
    return 1;
  }
}
