#include "server/sensor_service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <chrono>
#include <functional>
#include <list>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/asset_calls.h"
#include "server/call.h"
#include "server/capture_calls.h"
#include "server/drain.h"
#include "server/errors.h"
#include "server/lane_calls.h"
#include "server/log.h"
#include "server/map_calls.h"
#include "server/metrics.h"
#include "server/port.h"
#include "server/reply_bytes.h"
#include "server/request.h"
#include "server/tick_stream.h"
#include "server/wire.h"
#include "server/world_calls.h"

namespace roadlens::server {
namespace {

using Context = grpc::ServerContext;
using Message = google::protobuf::Message;
// On the wire, a unary call is a stream with one message each way. Serving it
// as one lets us decide whether to read its request, and how to parse it.
using Wire = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

absl::Status ClientGone() {
  return absl::CancelledError("the client has gone");
}

// The messages of one authenticated call.
class Exchange {
 public:
  Exchange(const char* method, Backend& backend, Drain& drain, Context& context,
           Wire& wire)
      : method_(method),
        backend_(backend),
        context_(context),
        wire_(wire),
        call_(drain, [&context] { EndCall(context, ShuttingDown()); }) {}

  Backend& backend() { return backend_; }
  bool ended_by_drain() const { return call_.ended(); }

  bool Send(Message& message) { return wire_.Write(TakeBytes(message)); }

  // A small answer shares a packet with the status. A large one is waited for,
  // so that a drain does not cut it off.
  bool SendLast(Message& message) {
    constexpr size_t kSmallBytes = 4096;
    if (message.ByteSizeLong() > kSmallBytes) return Send(message);
    wire_.WriteLast(TakeBytes(message), {});
    return true;
  }

  // Reads the next message into `request` and runs `answer`, or `refuse` if it
  // cannot be parsed. Returns false if the client has sent its last.
  absl::StatusOr<bool> AnswerNext(
      Message& request, absl::FunctionRef<absl::Status()> answer,
      absl::FunctionRef<absl::Status(const absl::Status&)> refuse =
          std::identity()) {
    grpc::ByteBuffer bytes;
    bool arrived = false;
    RETURN_IF_ERROR(call_.Await([&] { arrived = wire_.Read(&bytes); }));
    if (!arrived && context_.IsCancelled()) return ClientGone();
    if (!arrived) return false;
    const Stopwatch stopwatch;
    absl::Status status = ParseRequest(backend_, bytes, request);
    status = status.ok() ? answer() : refuse(status);
    RecordLatency(method_, stopwatch.seconds());
    RETURN_IF_ERROR(status);
    return true;
  }

 private:
  const char* const method_;
  Backend& backend_;
  Context& context_;
  Wire& wire_;
  Drain::Call call_;
};

using Handler = std::function<absl::Status(Exchange&)>;

template <class Request, class Response>
Handler Unary(absl::Status (*handle)(Backend&, const Request&, Response&)) {
  return [handle](Exchange& exchange) -> absl::Status {
    Request request;
    const auto answer = [&]() -> absl::Status {
      Response response;
      RETURN_IF_ERROR(handle(exchange.backend(), request, response));
      return exchange.SendLast(response) ? absl::OkStatus() : ClientGone();
    };
    ASSIGN_OR_RETURN(const bool answered, exchange.AnswerNext(request, answer));
    return answered ? absl::OkStatus()
                    : absl::InvalidArgumentError("the call has no request");
  };
}

template <v1::Output kOutput>
absl::Status RenderOne(Backend& backend, const v1::RenderRequest& request,
                       v1::Shot& shot) {
  return Render(backend, kOutput, request, shot);
}

absl::Status StreamTicks(Exchange& exchange) {
  ASSIGN_OR_RETURN(const Lease place, exchange.backend().worlds.AdmitStream());
  TickStream stream(exchange.backend());
  const auto send = [&](v1::StreamResponse& response) {
    if (response.has_result()) {
      CountTick(
          static_cast<absl::StatusCode>(response.result().error().code()));
    }
    return exchange.Send(response);
  };
  for (bool more = true; more;) {
    v1::StreamRequest request;
    const auto answer = [&] { return stream.Answer(request, send); };
    const auto refuse = [&](const absl::Status& why) {
      return stream.Refuse(why, send);
    };
    ASSIGN_OR_RETURN(more, exchange.AnswerNext(request, answer, refuse));
  }
  return absl::OkStatus();
}

LogLevel LevelOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return LogLevel::kDebug;
    case absl::StatusCode::kUnauthenticated:
      return LogLevel::kWarning;
    case absl::StatusCode::kDataLoss:
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnknown:
      return LogLevel::kError;
    default:
      return LogLevel::kInfo;
  }
}

class SensorService final : public grpc::Service {
 public:
  SensorService(Backend& backend, const Access& access, Drain& drain)
      : backend_(backend), access_(access), drain_(drain) {
    Add("LoadMap", Unary(LoadMap));
    Add("CreateWorld", Unary(CreateWorld));
    Add("DestroyWorld", Unary(DestroyWorld));
    Add("Update", Unary(Update));
    Add("UpdateAssets", Unary(UpdateAssets));
    Add("ListAssets", Unary(ListAssets));
    Add("RenderRGB", Unary(RenderOne<v1::OUTPUT_RGB>));
    Add("RenderSemantic", Unary(RenderOne<v1::OUTPUT_SEMANTIC>));
    Add("RenderDepth", Unary(RenderOne<v1::OUTPUT_DEPTH>));
    Add("Capture", Unary(Capture));
    Add("StreamTicks", StreamTicks);
    Add("CertifiedWaypoint", Unary(CertifiedWaypoint));
    Add("Waypoint", Unary(Waypoint));
    Add("StepWaypoints", Unary(StepWaypoints));
  }

 private:
  void Add(const char* method, Handler handler) {
    namespace internal = grpc::internal;
    DeclareMethod(method);
    paths_.push_back(absl::StrCat("/", kSensorService, "/", method));
    AddMethod(new internal::RpcServiceMethod(
        paths_.back().c_str(), internal::RpcMethod::BIDI_STREAMING,
        new internal::TemplatedBidiStreamingHandler<Wire, false>(
            [this, method, handler](Context* context, Wire* wire) {
              const Stopwatch stopwatch;
              const absl::Status status =
                  Serve(method, handler, *context, *wire);
              return Finish(method, status, stopwatch.seconds(), *context);
            })));
  }

  absl::Status Serve(const char* method, const Handler& handler,
                     Context& context, Wire& wire) {
    RETURN_IF_ERROR(CheckAccess(access_, context));
    const CallScope call([&] { return context.IsCancelled(); });
    Exchange exchange(method, backend_, drain_, context, wire);
    const absl::Status status = handler(exchange);
    // Report what the client has seen.
    if (exchange.ended_by_drain()) return ShuttingDown();
    // A client's timer runs out a little before ours.
    constexpr std::chrono::milliseconds kSkew(20);
    if (absl::IsCancelled(status) &&
        context.deadline() < std::chrono::system_clock::now() + kSkew) {
      return absl::DeadlineExceededError("the call's deadline has passed");
    }
    return status;
  }

  static grpc::Status Finish(const char* method, const absl::Status& status,
                             double seconds, Context& context) {
    CountCall(method, status.code());
    v1::Error error;
    if (!status.ok()) {
      ToProto(status, error);
      context.AddTrailingMetadata("roadlens-reason",
                                  v1::Error::Reason_Name(error.reason()));
      context.AddTrailingMetadata("roadlens-retryable",
                                  error.retryable() ? "true" : "false");
    }
    if (Logs(LevelOf(status))) {
      Log(LevelOf(status), "call",
          {{"method", method},
           {"code", absl::StatusCodeToString(status.code())},
           {"seconds", seconds},
           {"peer", context.peer()},
           {"error", error.message()}});
    }
    return {static_cast<grpc::StatusCode>(error.code()), error.message()};
  }

  Backend& backend_;
  const Access& access_;
  Drain& drain_;
  std::list<std::string> paths_;  // gRPC keeps pointers to these.
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSensorService(Backend& backend,
                                                 const Access& access,
                                                 Drain& drain) {
  return std::make_unique<SensorService>(backend, access, drain);
}

}  // namespace roadlens::server
