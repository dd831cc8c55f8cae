#include "server/keepalive.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <filesystem>
#include <string>

namespace roadlens::server {
namespace {

constexpr struct {
  int level;
  int name;
  int value;
} kOptions[] = {{SOL_SOCKET, SO_KEEPALIVE, 1},
                {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                {IPPROTO_TCP, TCP_KEEPCNT, 6}};

bool IsBoundTo(int descriptor, int port) {
  sockaddr_in6 address = {};  // IPv4 has its port in the same place.
  socklen_t size = sizeof(address);
  return getsockname(descriptor, reinterpret_cast<sockaddr*>(&address),
                     &size) == 0 &&
         (address.sin6_family == AF_INET || address.sin6_family == AF_INET6) &&
         ntohs(address.sin6_port) == port;
}

}  // namespace

// gRPC has no setting for this and does not show its sockets. Connections
// inherit the options of the socket that listens.
absl::Status EnableTcpKeepalive(int port) {
  std::error_code error;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int descriptor = std::stoi(entry.path().filename());
    if (!IsBoundTo(descriptor, port)) continue;
    for (const auto& [level, name, value] : kOptions) {
      setsockopt(descriptor, level, name, &value, sizeof(value));
    }
  }
  return absl::ErrnoToStatus(error.value(), "cannot list /proc/self/fd");
}

}  // namespace roadlens::server
