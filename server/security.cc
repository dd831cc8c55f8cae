#include "server/security.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/files.h"
#include "server/log.h"

namespace roadlens::server {
namespace {

constexpr size_t kMinTokenLength = 16;

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  std::vector<std::string> tokens;
  int number = 0;
  for (absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty()) continue;
    if (line.size() < kMinTokenLength ||
        !std::ranges::all_of(line, absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", number, " is not a token; expected at least ",
          kMinTokenLength, " ASCII characters without spaces, in UTF-8"));
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty()) return absl::InvalidArgumentError("the file is empty");
  return tokens;
}

// `load` returns 1 if OpenSSL can use the file.
absl::Status CheckPem(absl::string_view flag, const std::string& path,
                      absl::FunctionRef<int(const char*)> load,
                      absl::string_view expected) {
  if (path.empty()) return absl::OkStatus();
  absl::Status status = ReadFile(path).status();
  if (status.ok() && load(path.c_str()) != 1) {
    status = absl::InvalidArgumentError(absl::StrCat("expected ", expected));
  }
  return WithContext(absl::StrCat(flag, ": "), status);
}

// With bad files gRPC would start, and then fail every handshake.
absl::Status CheckTlsFiles(const SecurityOptions& options) {
  if (options.tls_cert.empty()) return absl::OkStatus();
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> owner(
      SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const tls = owner.get();
  // Otherwise OpenSSL asks the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(tls, [](char*, int, int, void*) { return 0; });
  RETURN_IF_ERROR(CheckPem(
      "--tls_cert", options.tls_cert,
      [&](auto path) { return SSL_CTX_use_certificate_chain_file(tls, path); },
      "a certificate chain in PEM"));
  RETURN_IF_ERROR(CheckPem(
      "--tls_key", options.tls_key,
      [&](auto path) {
        return SSL_CTX_use_PrivateKey_file(tls, path, SSL_FILETYPE_PEM) == 1 &&
               SSL_CTX_check_private_key(tls) == 1;
      },
      "the private key of --tls_cert, in PEM and without a passphrase"));
  return CheckPem(
      "--tls_client_ca", options.tls_client_ca,
      [&](auto path) { return SSL_CTX_load_verify_file(tls, path); },
      "one or more certificates in PEM");
}

absl::Status Refusal(absl::string_view message) {
  return WithReason(absl::UnauthenticatedError(message), "UNAUTHENTICATED");
}

}  // namespace

absl::Status CheckExposure(const Address& address,
                           const SecurityOptions& options) {
  const bool tls = !options.tls_cert.empty();
  if (tls == options.tls_key.empty()) {
    return absl::InvalidArgumentError("--tls_cert and --tls_key go together");
  }
  if (!tls && !options.tls_client_ca.empty()) {
    return absl::InvalidArgumentError(
        "--tls_client_ca needs --tls_cert and --tls_key");
  }
  const bool authenticates =
      !options.token_file.empty() || !options.tls_client_ca.empty();
  if (address.IsLoopback() || options.insecure || (tls && authenticates)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "--listen is ", Quoted(address.ToString()),
      ", which is not a loopback address; that needs --tls_cert and --tls_key "
      "with --token_file or --tls_client_ca, or else --insecure"));
}

absl::StatusOr<Access> Access::Load(const SecurityOptions& options) {
  RETURN_IF_ERROR(CheckTlsFiles(options));
  Access access;
  access.needs_certificate_ = !options.tls_client_ca.empty();
  if (options.token_file.empty()) return access;
  const auto tokens = ReadTokens(options.token_file);
  RETURN_IF_ERROR(WithContext("--token_file: ", tokens.status()));
  HideInLog(*tokens);
  for (const std::string& token : *tokens) {
    access.tokens_.push_back(DigestOf(token));
    HideInLog({Quoted(token)});  // As an error shows it: escaped, and cut.
  }
  return access;
}

Access::Digest Access::DigestOf(absl::string_view token) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         digest.data());
  return digest;
}

// Compares digests, so that the time taken tells nothing of a token.
bool Access::Knows(absl::string_view token) const {
  const Digest given = DigestOf(token);
  return std::ranges::any_of(tokens_, [&](const Digest& known) {
    return CRYPTO_memcmp(known.data(), given.data(), given.size()) == 0;
  });
}

absl::Status Access::Check(absl::string_view authorization,
                           bool has_certificate) const {
  if (needs_certificate_ && !has_certificate) {
    return Refusal("this server needs a client certificate that it trusts");
  }
  if (tokens_.empty()) return absl::OkStatus();
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return Refusal(
        "this server needs a token, in the header `authorization: Bearer "
        "TOKEN`");
  }
  if (!Knows(authorization.substr(kScheme.size()))) {
    return Refusal("the bearer token is not one of this server's");
  }
  return absl::OkStatus();
}

}  // namespace roadlens::server
