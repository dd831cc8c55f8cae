#ifndef ROADLENS_SERVER_PORT_H_
#define ROADLENS_SERVER_PORT_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/address.h"
#include "server/limits.h"
#include "server/security.h"

namespace grpc {
class Server;
class ServerContextBase;
class Service;
}  // namespace grpc

namespace roadlens::server {

inline constexpr char kSensorService[] = "roadlens.v1.SensorService";

// A gRPC server on one address. It answers health checks from anybody: the
// service "liveness" always, and "" and the sensor service's name when ready.
class Port {
 public:
  // Serves `sensors`, which checks `access` itself, and reflection for those
  // with `access`. Both must outlive the port. Unavailable if the address
  // cannot be had.
  static absl::StatusOr<std::unique_ptr<Port>> OpenForSensors(
      const Address& address, const SecurityOptions& security,
      const Access& access, grpc::Service& sensors, const Limits& limits);

  // Serves nothing but health, in plain text.
  static absl::StatusOr<std::unique_ptr<Port>> OpenForHealth(
      const Address& address);

  ~Port();

  // With the port number that it got.
  const Address& address() const { return address_; }

  void SetReady(bool ready);

  // Stops listening, runs `finish_calls`, and then drops every connection.
  void Close(absl::FunctionRef<void()> finish_calls);

 private:
  class Builder;

  Port(std::unique_ptr<grpc::Server> server, Address address);

  std::unique_ptr<grpc::Server> server_;
  Address address_;
};

// Access::Check for a call.
absl::Status CheckAccess(const Access& access,
                         const grpc::ServerContextBase& call);

// Ends a call at once with the code and message of `status`, even while its
// handler waits to read or write. No trailing metadata is sent.
void EndCall(grpc::ServerContextBase& call, const absl::Status& status);

// OK if the server whose plaintext port is `address` is ready.
absl::Status Probe(const Address& address);

// Sends the errors of gRPC and Protobuf to our log. Their traces, which would
// show tokens, are dropped.
void LogLibraryErrors();

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_PORT_H_
