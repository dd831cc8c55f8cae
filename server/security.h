#ifndef ROADLENS_SERVER_SECURITY_H_
#define ROADLENS_SERVER_SECURITY_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/address.h"

namespace roadlens::server {

// The flags of the same names. An empty path is an absent flag.
struct SecurityOptions {
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  bool insecure = false;
};

// InvalidArgument if the options are incomplete, or if they would leave
// `address` open to other machines without saying so. Opens no file or socket.
absl::Status CheckExposure(const Address& address,
                           const SecurityOptions& options);

// Who may call. Thread-safe.
class Access {
 public:
  // Reads and checks every file that `options` names, and hides the tokens in
  // the log. No error holds a secret.
  static absl::StatusOr<Access> Load(const SecurityOptions& options);

  // Unauthenticated unless the caller has shown all that the options ask for:
  // an `authorization` header with a token, and a certificate that TLS has
  // verified.
  absl::Status Check(absl::string_view authorization,
                     bool has_certificate) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest DigestOf(absl::string_view token);
  bool Knows(absl::string_view token) const;

  std::vector<Digest> tokens_;
  bool needs_certificate_ = false;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SECURITY_H_
