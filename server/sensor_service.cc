#include "server/sensor_service.h"

#include "absl/functional/function_ref.h"
#include "roadlens/v1/sensor_service.grpc.pb.h"
#include "server/asset_calls.h"
#include "server/capture_calls.h"
#include "server/lane_calls.h"
#include "server/map_calls.h"
#include "server/wire.h"
#include "server/world_calls.h"

namespace roadlens::server {
namespace {

using Context = grpc::ServerContext;

grpc::Status Finish(Context* context, const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  v1::Error error;
  ToProto(status, error);
  context->AddTrailingMetadata("roadlens-reason",
                               v1::Error::Reason_Name(error.reason()));
  context->AddTrailingMetadata("roadlens-retryable",
                               error.retryable() ? "true" : "false");
  return {static_cast<grpc::StatusCode>(error.code()), error.message()};
}

// Runs the work of one unary call, or of one message of a stream.
absl::Status Handle(Backend&, Context&,
                    absl::FunctionRef<absl::Status()> work) {
  return work();
}

template <v1::Output kOutput>
absl::Status RenderOne(Backend& backend, const v1::RenderRequest& request,
                       v1::Shot& shot) {
  return Render(backend, kOutput, request, shot);
}

class SensorService final : public v1::SensorService::Service {
 public:
  explicit SensorService(Backend& backend) : backend_(backend) {}

  grpc::Status LoadMap(Context* context, const v1::LoadMapRequest* request,
                       v1::LoadMapResponse* response) override {
    return Unary(context, server::LoadMap, *request, *response);
  }

  grpc::Status CreateWorld(Context* context,
                           const v1::CreateWorldRequest* request,
                           v1::CreateWorldResponse* response) override {
    return Unary(context, server::CreateWorld, *request, *response);
  }

  grpc::Status DestroyWorld(Context* context,
                            const v1::DestroyWorldRequest* request,
                            v1::DestroyWorldResponse* response) override {
    return Unary(context, server::DestroyWorld, *request, *response);
  }

  grpc::Status Update(Context* context, const v1::UpdateRequest* request,
                      v1::Acknowledgement* response) override {
    return Unary(context, server::Update, *request, *response);
  }

  grpc::Status UpdateAssets(Context* context,
                            const v1::UpdateAssetsRequest* request,
                            v1::UpdateAssetsResponse* response) override {
    return Unary(context, server::UpdateAssets, *request, *response);
  }

  grpc::Status ListAssets(Context* context,
                          const v1::ListAssetsRequest* request,
                          v1::ListAssetsResponse* response) override {
    return Unary(context, server::ListAssets, *request, *response);
  }

  grpc::Status RenderRGB(Context* context, const v1::RenderRequest* request,
                         v1::Shot* shot) override {
    return Unary(context, RenderOne<v1::OUTPUT_RGB>, *request, *shot);
  }

  grpc::Status RenderSemantic(Context* context,
                              const v1::RenderRequest* request,
                              v1::Shot* shot) override {
    return Unary(context, RenderOne<v1::OUTPUT_SEMANTIC>, *request, *shot);
  }

  grpc::Status RenderDepth(Context* context, const v1::RenderRequest* request,
                           v1::Shot* shot) override {
    return Unary(context, RenderOne<v1::OUTPUT_DEPTH>, *request, *shot);
  }

  grpc::Status Capture(Context* context, const v1::CaptureRequest* request,
                       v1::CaptureResponse* response) override {
    return Unary(context, server::Capture, *request, *response);
  }

  grpc::Status StreamTicks(
      Context* context,
      grpc::ServerReaderWriter<v1::StreamResponse, v1::StreamRequest>* wire)
      override {
    TickStream stream(backend_);
    const auto send = [&](const v1::StreamResponse& response) {
      return wire->Write(response);
    };
    absl::Status status;
    v1::StreamRequest request;
    while (status.ok() && wire->Read(&request)) {
      status = Handle(backend_, *context,
                      [&] { return stream.Answer(request, send); });
    }
    return Finish(context, status);
  }

  grpc::Status CertifiedWaypoint(
      Context* context, const v1::CertifiedWaypointRequest* request,
      v1::CertifiedWaypointResponse* response) override {
    return Unary(context, server::CertifiedWaypoint, *request, *response);
  }

  grpc::Status Waypoint(Context* context, const v1::WaypointRequest* request,
                        v1::WaypointResponse* response) override {
    return Unary(context, server::Waypoint, *request, *response);
  }

  grpc::Status StepWaypoints(Context* context,
                             const v1::StepWaypointsRequest* request,
                             v1::StepWaypointsResponse* response) override {
    return Unary(context, server::StepWaypoints, *request, *response);
  }

 private:
  template <class Request, class Response>
  grpc::Status Unary(Context* context,
                     absl::Status (*handler)(Backend&, const Request&,
                                             Response&),
                     const Request& request, Response& response) {
    return Finish(context, Handle(backend_, *context, [&] {
                    return handler(backend_, request, response);
                  }));
  }

  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSensorService(Backend& backend) {
  return std::make_unique<SensorService>(backend);
}

}  // namespace roadlens::server
