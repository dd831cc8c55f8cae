#include "client/cpp/channel.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace roadlens::client {
namespace {

absl::Status ReadPem(const char* option, const std::string& path,
                     const char* holds, std::string& pem) {
  if (path.empty()) return absl::OkStatus();
  absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return text.status();
  if (!absl::StrContains(*text, absl::StrCat(holds, "-----"))) {
    return absl::InvalidArgumentError(
        absl::StrCat(option, " ", path, " holds no ",
                     absl::AsciiStrToLower(holds), " in PEM form"));
  }
  pem = *std::move(text);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ReadCredentials(
    const Options& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("give tls_cert and tls_key together");
  }
  const bool wants_tls = !options.tls_ca.empty() || !options.tls_cert.empty() ||
                         !options.tls_server_name.empty();
  const bool has_token = !options.token.empty() || !options.token_file.empty();
  if (!options.tls.value_or(wants_tls || has_token)) {
    if (!wants_tls) return grpc::InsecureChannelCredentials();
    return absl::InvalidArgumentError(
        "tls is false, but tls_ca, tls_cert or tls_server_name is given");
  }
  grpc::SslCredentialsOptions ssl;
  absl::Status status =
      ReadPem("tls_ca", options.tls_ca, "CERTIFICATE", ssl.pem_root_certs);
  status.Update(
      ReadPem("tls_cert", options.tls_cert, "CERTIFICATE", ssl.pem_cert_chain));
  status.Update(
      ReadPem("tls_key", options.tls_key, "PRIVATE KEY", ssl.pem_private_key));
  if (!status.ok()) return status;
  return grpc::SslCredentials(ssl);
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) {
    return absl::NotFoundError(
        absl::StrCat("cannot read ", path, ": ", error.message()));
  }
  constexpr uintmax_t kMaxBytes = (uintmax_t{2} << 30) - (1 << 20);
  if (size > kMaxBytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        path, " has ", size, " bytes; a message holds at most ", kMaxBytes));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(bytes.data(), std::ssize(bytes))) {
    return absl::PermissionDeniedError(absl::StrCat("cannot read ", path));
  }
  return bytes;
}

absl::StatusOr<std::string> ReadToken(const Options& options) {
  if (options.token_file.empty() && options.token.empty()) return "";
  if (!options.token_file.empty() && !options.token.empty()) {
    return absl::InvalidArgumentError("give either token or token_file");
  }
  const absl::StatusOr<std::string> text =
      options.token.empty() ? ReadFile(options.token_file) : options.token;
  if (!text.ok()) return text.status();
  absl::string_view token = absl::StripLeadingAsciiWhitespace(
      absl::StripPrefix(*text, "\xEF\xBB\xBF"));
  // A server's file may list several, one a line.
  token = absl::StripTrailingAsciiWhitespace(token.substr(0, token.find('\n')));
  if (token.empty() ||
      !std::all_of(token.begin(), token.end(), absl::ascii_isprint)) {
    return absl::InvalidArgumentError(
        "the token is empty or not printable ASCII");
  }
  return static_cast<std::string>(token);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(
    const std::string& address, const Options& options) {
  const auto credentials = ReadCredentials(options);
  if (!credentials.ok()) return credentials.status();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // A host that dies closes no socket, so only a ping can tell.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC's own waits grow to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  if (!options.tls_server_name.empty()) {
    arguments.SetSslTargetNameOverride(options.tls_server_name);
  }
  return grpc::CreateCustomChannel(address, *credentials, arguments);
}

}  // namespace roadlens::client
