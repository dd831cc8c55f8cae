#include <grpc/grpc.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "server/flags.h"
#include "server/log.h"
#include "server/malloc_conf.h"
#include "server/port.h"
#include "server/server.h"

const char* malloc_conf = roadlens::server::kMallocConf;

namespace roadlens::server {
namespace {

// Watching the parent by PR_SET_PDEATHSIG would end the server with the thread
// that launched it, rather than with the process.
bool StopIsAsked(const sigset_t& signals, int parent_pid, timespec wait) {
  return sigtimedwait(&signals, nullptr, &wait) >= 0 ||
         (parent_pid != 0 && getppid() != parent_pid);
}

absl::Status Serve(const CommandLine& given) {
  // Blocked before any thread starts, so that only StopIsAsked takes them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // The log's reader may go away.
  // Never undone: after a large reply, gRPC's last shutdown waits seconds for
  // its backup poller.
  grpc_init();

  auto starting =
      std::async(std::launch::async, Server::Start, std::cref(given.server));
  while (starting.wait_for(std::chrono::milliseconds(50)) !=
         std::future_status::ready) {
    if (!StopIsAsked(signals, given.parent_pid, {})) continue;
    // No client has been served yet, so nothing is worth finishing.
    Log(LogLevel::kInfo, "stopped");
    std::_Exit(EXIT_SUCCESS);
  }
  ASSIGN_OR_RETURN(const auto server, starting.get());
  absl::PrintF("listening on %s\n", server->address());
  std::fflush(stdout);

  while (!StopIsAsked(signals, given.parent_pid, {.tv_nsec = 200'000'000})) {
  }
  // A second Ctrl-C does not wait for the drain.
  sigdelset(&signals, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return absl::OkStatus();
}

absl::Status Run(int argc, char** argv) {
  ASSIGN_OR_RETURN(const CommandLine given, ReadCommandLine(argc, argv));
  LogLibraryErrors();
  if (given.probe.empty()) return Serve(given);
  ASSIGN_OR_RETURN(const Address address,
                   Address::Parse("--probe", given.probe));
  return Probe(address);
}

}  // namespace
}  // namespace roadlens::server

int main(int argc, char** argv) {
  namespace server = roadlens::server;
  const absl::Status status = server::Run(argc, argv);
  if (status.ok()) return EXIT_SUCCESS;
  server::Log(server::LogLevel::kError, status.message());
  return EXIT_FAILURE;
}
