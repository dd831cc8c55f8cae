#include "server/health.h"

#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/ext/health_check_service_server_builder_option.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "server/lease.h"

namespace roadlens::server {
namespace {

using Context = grpc::ServerContext;
using Request = google::protobuf::StringValue;
using Answer = google::protobuf::Int32Value;
using Wire = grpc::ServerReaderWriter<Answer, Request>;
using IsKnown = std::function<bool(const grpc::ServerContextBase&)>;

constexpr int kNotServing = 2;
constexpr int kServiceUnknown = 3;
// Each holds a thread, and what HTTP/2's window lets its caller send.
constexpr int kMaxStrangersWatching = 16;

class Health final : public grpc::Service,
                     public grpc::HealthCheckServiceInterface {
 public:
  explicit Health(IsKnown is_known) : is_known_(std::move(is_known)) {
    Add("/grpc.health.v1.Health/Check", &Health::Check);
    Add("/grpc.health.v1.Health/Watch", &Health::Watch);
  }

  void SetServingStatus(const std::string& service, bool serving) override {
    const std::lock_guard lock(mutex_);
    serving_[service] = serving;
    changed_.notify_all();
  }

  void SetServingStatus(bool serving) override {
    const std::lock_guard lock(mutex_);
    for (auto& [service, each] : serving_) each = serving;
    changed_.notify_all();
  }

 private:
  void Add(const char* path, grpc::Status (Health::*serve)(Context*, Wire*)) {
    namespace internal = grpc::internal;
    AddMethod(new internal::RpcServiceMethod(
        path, internal::RpcMethod::BIDI_STREAMING,
        new internal::TemplatedBidiStreamingHandler<Wire, false>(
            std::bind_front(serve, this))));
  }

  // Waits a little for it to differ from `told`.
  Answer StatusOf(const std::string& service, int told = 0) {
    constexpr std::chrono::milliseconds kCancelPollPeriod(100);
    Answer answer;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kCancelPollPeriod, [&] {
      const auto found = serving_.find(service);
      answer.set_value(found == serving_.end() ? kServiceUnknown
                       : found->second         ? kServing
                                               : kNotServing);
      return answer.value() != told;
    });
    return answer;
  }

  static grpc::Status NoRequest() {
    return {grpc::INVALID_ARGUMENT, "the call has no well-formed request"};
  }

  grpc::Status Check(Context* call, Wire* wire) {
    Request service;
    if (is_known_(*call) && !wire->Read(&service)) return NoRequest();
    const Answer answer = StatusOf(service.value());
    if (answer.value() == kServiceUnknown) {
      return {grpc::NOT_FOUND, "the server has no such service"};
    }
    wire->WriteLast(answer, {});
    return grpc::Status::OK;
  }

  grpc::Status Watch(Context* call, Wire* wire) {
    Request service;
    const bool known = is_known_(*call);
    if (known && !wire->Read(&service)) return NoRequest();
    const Lease place = known ? Lease() : Lease([this] { --strangers_; });
    if (!known && ++strangers_ > kMaxStrangersWatching) {
      return {grpc::RESOURCE_EXHAUSTED,
              "too many callers without credentials are watching; use "
              "--health_listen"};
    }
    for (int told = 0; !call->IsCancelled();) {
      const Answer answer = StatusOf(service.value(), told);
      if (answer.value() != told && !wire->Write(answer)) break;
      told = answer.value();
    }
    return grpc::Status::CANCELLED;
  }

  const IsKnown is_known_;
  std::atomic<int> strangers_ = 0;  // Those in Watch.
  std::mutex mutex_;                // Guards all below.
  std::condition_variable changed_;
  std::map<std::string, bool> serving_ = {{"", false}};
};

}  // namespace

void AddGuardedHealth(grpc::ServerBuilder& builder, IsKnown is_known) {
  auto health = std::make_unique<Health>(std::move(is_known));
  builder.RegisterService(health.get());
  builder.SetOption(
      std::make_unique<grpc::HealthCheckServiceServerBuilderOption>(
          std::move(health)));
}

}  // namespace roadlens::server
