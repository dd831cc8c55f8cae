#ifndef ROADLENS_SERVER_ADDRESS_H_
#define ROADLENS_SERVER_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace roadlens::server {

struct Address {
  std::string host;  // A name, an IPv4 address, or an IPv6 one in brackets.
  int port = 0;

  // Reads HOST:PORT, the value of `flag`. "localhost" becomes 127.0.0.1: given
  // its two addresses, two servers could each take one.
  static absl::StatusOr<Address> Parse(absl::string_view flag,
                                       absl::string_view text);

  // False for every name, since DNS may say anything.
  bool IsLoopback() const;
  std::string ToString() const;
};

// Unavailable, for an address that could not be bound.
absl::Status CannotListen(const Address& address);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_ADDRESS_H_
