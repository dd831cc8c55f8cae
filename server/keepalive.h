#ifndef ROADLENS_SERVER_KEEPALIVE_H_
#define ROADLENS_SERVER_KEEPALIVE_H_

#include "absl/status/status.h"

namespace roadlens::server {

// Makes the connections that this process accepts on `port` end two minutes
// after the client's machine falls silent. The client's kernel answers the
// probes, so a paused client stays connected.
absl::Status EnableTcpKeepalive(int port);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_KEEPALIVE_H_
