#ifndef ROADLENS_SERVER_FLAGS_H_
#define ROADLENS_SERVER_FLAGS_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/server.h"

namespace roadlens::server {

struct CommandLine {
  ServerOptions server;
  std::string probe;  // If not empty, ask this address instead of serving.
  int parent_pid = 0;
};

// Reads the flags, and applies those of the whole process: the log's and
// --simd. Exits after --help, --version or an unknown flag.
absl::StatusOr<CommandLine> ReadCommandLine(int argc, char** argv);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_FLAGS_H_
