#ifndef ROADLENS_CLIENT_CPP_OPTIONS_H_
#define ROADLENS_CLIENT_CPP_OPTIONS_H_

#include <chrono>
#include <optional>
#include <string>

namespace roadlens::client {

struct Options {
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(5);

  // Unset: on if any of the next six is given. False sends a token in plain
  // text.
  std::optional<bool> tls;
  // A PEM file with the server's authority. Empty: the public authorities.
  std::string tls_ca;
  // PEM files with the client's own certificate and its key.
  std::string tls_cert;
  std::string tls_key;
  // The name in the server's certificate. Empty: the address's host.
  std::string tls_server_name;
  // A bearer token, or a file with one on its first line.
  std::string token;
  std::string token_file;

  // After a lost replica, an expired world, an evicted map or a full server, a
  // call recovers by itself, and gives up this long after its first failure.
  // Zero turns recovery off.
  std::chrono::milliseconds retry_for = std::chrono::seconds(20);
  // Lets a world go on where its images may differ from the first server's.
  bool ignore_fingerprint = false;
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_OPTIONS_H_
