#include "server/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"

namespace roadlens::server {
namespace {

std::optional<in6_addr> AsIpv6(const std::string& host) {
  in6_addr address;
  if (host.starts_with('[') && host.ends_with(']') &&
      inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &address)) {
    return address;
  }
  return std::nullopt;
}

bool IsNameOrIpv4(const std::string& host) {
  return !host.empty() && std::ranges::all_of(host, [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-';
  });
}

}  // namespace

absl::StatusOr<Address> Address::Parse(absl::string_view flag,
                                       absl::string_view text) {
  const size_t colon = text.rfind(':');
  Address address{static_cast<std::string>(text.substr(0, colon))};
  if (colon == text.npos ||
      !(IsNameOrIpv4(address.host) || AsIpv6(address.host)) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) ||
      address.port < 0 || address.port > UINT16_MAX) {
    return BadField(flag, Quoted(text),
                    "HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051");
  }
  if (absl::EqualsIgnoreCase(address.host, "localhost")) {
    address.host = "127.0.0.1";
  }
  return address;
}

bool Address::IsLoopback() const {
  if (const std::optional<in6_addr> v6 = AsIpv6(host)) {
    return IN6_IS_ADDR_LOOPBACK(&*v6);
  }
  in_addr v4;
  return inet_pton(AF_INET, host.c_str(), &v4) &&
         ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::string Address::ToString() const { return absl::StrCat(host, ":", port); }

absl::Status CannotListen(const Address& address) {
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", Quoted(address.ToString()),
                   ": the port is taken, or the host is not this machine"));
}

}  // namespace roadlens::server
