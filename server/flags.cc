#include "server/flags.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/check.h"
#include "core/status.h"
#include "server/fingerprint.h"
#include "server/limit_flags.h"
#include "server/log.h"
#include "server/simd.h"
#include "server/version.h"

namespace {
using Defaults = roadlens::server::ServerOptions;
}  // namespace

ABSL_FLAG(std::string, listen, Defaults().listen,
          "HOST:PORT to serve on. Port 0 picks a free one and prints it. "
          "Beyond loopback it needs TLS with --token_file or --tls_client_ca, "
          "or --insecure.");
ABSL_FLAG(std::string, health_listen, "",
          "HOST:PORT for gRPC health checks alone, in plain text.");
ABSL_FLAG(std::string, metrics_listen, "",
          "HOST:PORT for Prometheus's GET /metrics, in plain text.");
ABSL_FLAG(std::string, probe, "",
          "Instead of serving, exit with 0 if the server with this plaintext "
          "HOST:PORT is ready, or else with 1.");

ABSL_FLAG(std::string, tls_cert, "", "The server's certificate chain, in PEM.");
ABSL_FLAG(std::string, tls_key, "", "The private key of --tls_cert, in PEM.");
ABSL_FLAG(std::string, tls_client_ca, "",
          "Callers need a certificate from an authority in this PEM file.");
ABSL_FLAG(std::string, token_file, "",
          "Callers need one of this file's lines as their bearer token.");
ABSL_FLAG(bool, insecure, false,
          "Listen beyond loopback even without TLS or authentication.");

ABSL_FLAG(int, threads, 0,
          "Threads that render. 0 is the smaller of the CPU affinity and the "
          "cgroup's quota.");
ABSL_FLAG(std::string, simd, "auto",
          "The SIMD target, such as avx2 or sse4. Replicas that stand in for "
          "each other need the same.");
ABSL_FLAG(std::string, preload, "",
          "OpenDRIVE files, or folders of them, with commas between. They are "
          "built before the server is ready, and never evicted.");
ABSL_FLAG(std::string, assets, "",
          "A manifest of models, textures, skies and town packages.");
ABSL_FLAG(std::string, asset_cache, Defaults().asset_cache,
          "The folder that holds the manifest's files.");

ABSL_FLAG(std::string, log_format, "text", "text or json.");
ABSL_FLAG(std::string, log_level, "info",
          "debug (every call), info (failed calls), warning or error.");
ABSL_FLAG(double, drain_s, Defaults().drain_s,
          "Seconds that calls in progress may take after SIGTERM.");
ABSL_FLAG(int, parent_pid, 0,
          "Exit once this process is no longer the server's parent.");

namespace roadlens::server {
namespace {

constexpr char kSummary[] =
    "Serves cameras and lane queries to driving simulators, over gRPC.";

void PrintIndented(const std::string& text) {
  constexpr size_t kColumns = 80;
  const std::string indent(5, ' ');
  std::string line = indent;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() + word.size() >= kColumns) {
      absl::PrintF("%s\n", line);
      line = indent;
    }
    absl::StrAppend(&line, " ", word);
  }
  absl::PrintF("%s\n", line);
}

// Abseil's own help names source files, and exits with 1.
void PrintHelp() {
  absl::PrintF("usage: roadlens-server [--FLAG=VALUE]...\n\n%s\n\n", kSummary);
  std::map<absl::string_view, const absl::CommandLineFlag*> ours;
  for (const auto& [name, flag] : absl::GetAllFlags()) {
    if (absl::StrContains(flag->Filename(), "server/")) ours[name] = flag;
  }
  for (const auto& [name, flag] : ours) {
    const std::string value = flag->DefaultValue();
    absl::PrintF("  --%s%s\n", name,
                 flag->IsOfType<bool>() ? "" : absl::StrCat("=", value));
    PrintIndented(flag->Help());
  }
  absl::PrintF("  --version\n");
  PrintIndented("Print the version and exit.");
}

}  // namespace

absl::StatusOr<CommandLine> ReadCommandLine(int argc, char** argv) {
  int preloads = 0;
  for (char* argument : std::span(argv, argc)) {
    const absl::string_view text = argument;
    const absl::string_view name = text.substr(0, text.find('='));
    if (name == "--help" || name == "-help" || name == "-h") {
      PrintHelp();
      std::exit(EXIT_SUCCESS);
    }
    preloads += name == "--preload";
    // Abseil's flag names cannot hold a dash.
    if (absl::StartsWith(name, "--")) {
      std::replace(argument + 2, argument + name.size(), '-', '_');
    }
  }
  absl::SetProgramUsageMessage(kSummary);
  absl::SetFlagsUsageConfig({.version_string = [] {
    return absl::StrCat("roadlens-server ", Version(), " (build ", BuildId(),
                        ")\n");
  }});
  const std::vector<char*> unparsed = absl::ParseCommandLine(argc, argv);
  RETURN_IF_ERROR(ConfigureLog(absl::GetFlag(FLAGS_log_format),
                               absl::GetFlag(FLAGS_log_level)));
  if (unparsed.size() > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("unexpected argument ", Quoted(unparsed[1])));
  }
  if (preloads > 1) {
    return absl::InvalidArgumentError(
        "--preload is repeated; give it once, with commas between the paths");
  }
  RETURN_IF_ERROR(PinSimdTarget(absl::GetFlag(FLAGS_simd)));
  RETURN_IF_ERROR(MatchLibmToSimdTarget(argv));
  ASSIGN_OR_RETURN(const Limits limits, LimitsFromFlags());
  return CommandLine{
      .server = {.listen = absl::GetFlag(FLAGS_listen),
                 .health_listen = absl::GetFlag(FLAGS_health_listen),
                 .metrics_listen = absl::GetFlag(FLAGS_metrics_listen),
                 .security = {.tls_cert = absl::GetFlag(FLAGS_tls_cert),
                              .tls_key = absl::GetFlag(FLAGS_tls_key),
                              .tls_client_ca =
                                  absl::GetFlag(FLAGS_tls_client_ca),
                              .token_file = absl::GetFlag(FLAGS_token_file),
                              .insecure = absl::GetFlag(FLAGS_insecure)},
                 .threads = absl::GetFlag(FLAGS_threads),
                 .drain_s = absl::GetFlag(FLAGS_drain_s),
                 .limits = limits,
                 .assets = absl::GetFlag(FLAGS_assets),
                 .asset_cache = absl::GetFlag(FLAGS_asset_cache),
                 .preload = absl::StrSplit(absl::GetFlag(FLAGS_preload), ',',
                                           absl::SkipEmpty())},
      .probe = absl::GetFlag(FLAGS_probe),
      .parent_pid = absl::GetFlag(FLAGS_parent_pid)};
}

}  // namespace roadlens::server
