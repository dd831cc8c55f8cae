#ifndef ROADLENS_CLIENT_CPP_CONNECTION_H_
#define ROADLENS_CLIENT_CPP_CONNECTION_H_

#include <atomic>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "client/cpp/errors.h"
#include "client/cpp/options.h"
#include "roadlens/v1/sensor_service.grpc.pb.h"

namespace roadlens::client {

using Stub = v1::SensorService::Stub;
template <typename Request, typename Response>
using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                      Response*);
// What gives a map to a replica that lacks it.
using Upload = std::shared_ptr<const v1::LoadMapRequest>;

// The waits between the tries of one call.
class Patience {
 public:
  explicit Patience(std::chrono::milliseconds retry_for)
      : retry_for_(retry_for) {}

  // Sleeps, or returns false once `retry_for` has passed since the first call.
  bool Wait();

 private:
  std::chrono::milliseconds retry_for_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::chrono::microseconds wait_ = std::chrono::milliseconds(10);
};

// The channel to a server or a proxy, and the calls that can simply be made
// again. A proxy sends all the calls that carry one route, which is random
// text, to one replica. Thread-safe.
class Connection {
 public:
  enum class Routing { kOwnReplica, kAnywhere };

  Connection(const std::shared_ptr<grpc::Channel>& channel, Options options);

  const Options& options() const { return options_; }
  bool recovers() const { return options_.retry_for.count() > 0; }
  Stub& stub() const { return *stub_; }
  // How often a world was built again.
  std::atomic<int>& recoveries() { return recoveries_; }

  // For new worlds, and for calls that need none.
  std::string route() const;
  // Moves on from a full replica. The worlds that are there keep their routes.
  void AvoidIfFull(const absl::Status& status);
  // Gives a call its route and the token.
  void Address(const std::string& route, grpc::ClientContext& context) const;

  // Keeps an upload while a world holds it, and others up to a total size.
  void KeepMap(const std::string& map_id, Upload upload);
  // Null if it was not kept.
  Upload FindMap(const std::string& map_id);

  // Tries a call once. A zero `timeout` is none.
  template <typename Request, typename Response>
  absl::Status Send(Method<Request, Response> method, const Request& request,
                    const std::string& route, Response& response,
                    std::chrono::milliseconds timeout = {}) const {
    grpc::ClientContext context;
    Address(route, context);
    if (timeout.count() > 0) {
      context.set_deadline(std::chrono::system_clock::now() + timeout);
    }
    return ToStatus((*stub_.*method)(&context, request, &response), context);
  }

  // Runs `send`, and if its replica lacks the map, runs it again after
  // `upload`, which may be null.
  absl::Status WithMap(const Upload& upload, const std::string& route,
                       absl::FunctionRef<absl::Status()> send) const;

  // Calls `attempt` with a route until it works. It must need no world.
  absl::Status Persist(
      Routing routing,
      absl::FunctionRef<absl::Status(const std::string& route)> attempt);

 private:
  struct KeptMap {
    std::string id;
    Upload upload;
  };

  const std::unique_ptr<Stub> stub_;
  const Options options_;
  std::atomic<int> recoveries_ = 0;
  mutable std::mutex mutex_;
  std::string route_;
  std::list<KeptMap> maps_;  // The last used comes last.
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_CONNECTION_H_
