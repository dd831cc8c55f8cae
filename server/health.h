#ifndef ROADLENS_SERVER_HEALTH_H_
#define ROADLENS_SERVER_HEALTH_H_

#include <functional>

namespace grpc {
class ServerBuilder;
class ServerContextBase;
}  // namespace grpc

namespace roadlens::server {

inline constexpr char kHealthService[] = "grpc.health.v1.Health";
// Its status SERVING. Debian ships no stubs for health, but its request and its
// answer have the fields of a StringValue and an Int32Value.
inline constexpr int kServing = 1;

// Takes the place of gRPC's health service, which holds a request of any size
// from anybody. This one reads a request only if `is_known` accepts its caller;
// any other is answered for the service "".
void AddGuardedHealth(
    grpc::ServerBuilder& builder,
    std::function<bool(const grpc::ServerContextBase&)> is_known);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_HEALTH_H_
