#include "client/cpp/client.h"

#include <grpcpp/create_channel.h>

#include <atomic>
#include <fstream>
#include <optional>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "roadlens/v1/sensor_service.grpc.pb.h"

namespace roadlens::client {
namespace {

using Stub = v1::SensorService::Stub;

// A status carries the server's v1::Error as this payload.
constexpr char kErrorUrl[] = "type.googleapis.com/roadlens.v1.Error";

absl::Status ToStatus(const v1::Error& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code()),
                      error.message());
  status.SetPayload(kErrorUrl, absl::Cord(error.SerializeAsString()));
  return status;
}

absl::Status ToStatus(const grpc::Status& status,
                      const grpc::ClientContext& context) {
  if (status.ok()) return absl::OkStatus();
  v1::Error error;
  error.set_code(status.error_code());
  error.set_message(status.error_message());
  error.set_retryable(status.error_code() == grpc::StatusCode::UNAVAILABLE);
  for (const auto& [key, value] : context.GetServerTrailingMetadata()) {
    v1::Error::Reason reason{};
    if (key == "roadlens-retryable") error.set_retryable(value == "true");
    if (key == "roadlens-reason" &&
        v1::Error::Reason_Parse(std::string(value.begin(), value.end()),
                                &reason)) {
      error.set_reason(reason);
    }
  }
  return ToStatus(error);
}

v1::Error ErrorOf(const absl::Status& status) {
  v1::Error error;
  error.ParseFromString(
      std::string(status.GetPayload(kErrorUrl).value_or(absl::Cord())));
  return error;
}

}  // namespace

v1::Error::Reason ReasonOf(const absl::Status& status) {
  return ErrorOf(status).reason();
}

bool IsRetryable(const absl::Status& status) {
  return ErrorOf(status).retryable();
}

struct TickStream::Call {
  ~Call() {
    context.TryCancel();
    Finish().IgnoreError();
  }

  absl::Status Finish() {
    closed = true;
    if (!outcome) {
      for (v1::StreamResponse unread; stream->Read(&unread);) {
      }
      outcome = ToStatus(stream->Finish(), context);
    }
    return *outcome;
  }

  absl::Status Read(v1::StreamResponse::ResponseCase expected,
                    v1::StreamResponse& response) {
    if (outcome || !stream->Read(&response)) {
      return Finish().ok()
                 ? absl::FailedPreconditionError("the stream has ended")
                 : *outcome;
    }
    return response.response_case() == expected
               ? absl::OkStatus()
               : absl::InternalError("the server sent a message out of turn");
  }

  grpc::ClientContext context;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::StreamRequest, v1::StreamResponse>>
      stream;
  std::optional<absl::Status> outcome;  // Set once the call has ended.
  std::atomic<bool> closed = false;     // To writes.
  std::string world_id;
};

TickStream::TickStream(std::unique_ptr<Call> call) : call_(std::move(call)) {}
TickStream::TickStream(TickStream&&) noexcept = default;
TickStream& TickStream::operator=(TickStream&&) noexcept = default;
TickStream::~TickStream() = default;

const std::string& TickStream::world_id() const { return call_->world_id; }

bool TickStream::Send(v1::Tick tick) {
  v1::StreamRequest request;
  *request.mutable_tick() = std::move(tick);
  return !call_->closed && call_->stream->Write(request);
}

absl::StatusOr<v1::TickResult> TickStream::Receive() {
  v1::StreamResponse response;
  absl::Status status = call_->Read(v1::StreamResponse::kResult, response);
  if (!status.ok()) return status;
  v1::TickResult result = std::move(*response.mutable_result());
  if (result.has_error()) return ToStatus(result.error());
  for (uint32_t i = 0; i < result.chunk_count(); ++i) {
    status = call_->Read(v1::StreamResponse::kChunk, response);
    if (!status.ok()) return status;
    const v1::ImageChunk& chunk = response.chunk();
    if (std::cmp_greater_equal(chunk.shot(), result.shots_size()) ||
        std::cmp_greater_equal(chunk.image(),
                               result.shots(chunk.shot()).images_size())) {
      return absl::InternalError("the server sent a chunk of no image");
    }
    result.mutable_shots(chunk.shot())
        ->mutable_images(chunk.image())
        ->mutable_data()
        ->append(chunk.data());
  }
  result.clear_chunk_count();
  return result;
}

absl::StatusOr<v1::TickResult> TickStream::Step(v1::Tick tick) {
  Send(std::move(tick));  // If it fails, Receive says why.
  return Receive();
}

absl::Status TickStream::Close() {
  if (!call_->closed.exchange(true)) call_->stream->WritesDone();
  return call_->Finish();
}

struct Client::Connection {
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                   Response*),
      const Request& request) {
    grpc::ClientContext context;
    Response response;
    const grpc::Status status = (*stub.*method)(&context, request, &response);
    if (!status.ok()) return ToStatus(status, context);
    return response;
  }

  std::unique_ptr<Stub> stub;
};

absl::StatusOr<Client> Client::Connect(const std::string& address,
                                       std::chrono::milliseconds timeout) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  std::shared_ptr<grpc::Channel> channel = grpc::CreateCustomChannel(
      address, grpc::InsecureChannelCredentials(), arguments);
  if (!channel->WaitForConnected(std::chrono::system_clock::now() + timeout)) {
    v1::Error error;
    error.set_code(grpc::StatusCode::UNAVAILABLE);
    error.set_message(absl::StrCat("no server answers at ", address));
    error.set_retryable(true);
    return ToStatus(error);
  }
  return Client(std::move(channel));
}

Client::Client(std::shared_ptr<grpc::Channel> channel)
    : connection_(std::make_shared<Connection>()) {
  connection_->stub = v1::SensorService::NewStub(std::move(channel));
}

absl::StatusOr<v1::LoadMapResponse> Client::LoadMapFile(
    const std::filesystem::path& path) const {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) {
    return absl::NotFoundError(
        absl::StrCat("cannot read ", path.string(), ": ", error.message()));
  }
  constexpr uintmax_t kMaxBytes = 256 << 20;
  if (size > kMaxBytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        path.string(), " has ", size, " bytes; expected at most ", kMaxBytes));
  }
  v1::LoadMapRequest request;
  std::string& bytes = *request.mutable_opendrive();
  bytes.resize(size);
  if (!std::ifstream(path, std::ios::binary)
           .read(bytes.data(), std::ssize(bytes))) {
    return absl::PermissionDeniedError(
        absl::StrCat("cannot read ", path.string()));
  }
  return LoadMap(request);
}

absl::Status Client::DestroyWorld(const std::string& world_id) const {
  v1::DestroyWorldRequest request;
  request.set_world_id(world_id);
  return connection_->Call(&Stub::DestroyWorld, request).status();
}

absl::StatusOr<TickStream> Client::StreamTicks(
    const v1::OpenStream& open) const {
  auto call = std::make_unique<TickStream::Call>();
  call->stream = connection_->stub->StreamTicks(&call->context);
  v1::StreamRequest request;
  *request.mutable_open() = open;
  call->stream->Write(request);  // If it fails, the read says why.
  v1::StreamResponse response;
  const absl::Status status = call->Read(v1::StreamResponse::kOpened, response);
  if (!status.ok()) return status;
  call->world_id = response.opened().world_id();
  return TickStream(std::move(call));
}

absl::StatusOr<v1::LoadMapResponse> Client::LoadMap(
    const v1::LoadMapRequest& request) const {
  return connection_->Call(&Stub::LoadMap, request);
}

absl::StatusOr<v1::CreateWorldResponse> Client::CreateWorld(
    const v1::CreateWorldRequest& request) const {
  return connection_->Call(&Stub::CreateWorld, request);
}

absl::StatusOr<v1::Acknowledgement> Client::Update(
    const v1::UpdateRequest& request) const {
  return connection_->Call(&Stub::Update, request);
}

absl::StatusOr<v1::UpdateAssetsResponse> Client::UpdateAssets(
    const v1::UpdateAssetsRequest& request) const {
  return connection_->Call(&Stub::UpdateAssets, request);
}

absl::StatusOr<v1::ListAssetsResponse> Client::ListAssets(
    const v1::ListAssetsRequest& request) const {
  return connection_->Call(&Stub::ListAssets, request);
}

absl::StatusOr<v1::Shot> Client::RenderRgb(
    const v1::RenderRequest& request) const {
  return connection_->Call(&Stub::RenderRGB, request);
}

absl::StatusOr<v1::Shot> Client::RenderSemantic(
    const v1::RenderRequest& request) const {
  return connection_->Call(&Stub::RenderSemantic, request);
}

absl::StatusOr<v1::Shot> Client::RenderDepth(
    const v1::RenderRequest& request) const {
  return connection_->Call(&Stub::RenderDepth, request);
}

absl::StatusOr<v1::CaptureResponse> Client::Capture(
    const v1::CaptureRequest& request) const {
  return connection_->Call(&Stub::Capture, request);
}

absl::StatusOr<v1::CertifiedWaypointResponse> Client::CertifiedWaypoint(
    const v1::CertifiedWaypointRequest& request) const {
  return connection_->Call(&Stub::CertifiedWaypoint, request);
}

absl::StatusOr<v1::WaypointResponse> Client::Waypoint(
    const v1::WaypointRequest& request) const {
  return connection_->Call(&Stub::Waypoint, request);
}

absl::StatusOr<v1::StepWaypointsResponse> Client::StepWaypoints(
    const v1::StepWaypointsRequest& request) const {
  return connection_->Call(&Stub::StepWaypoints, request);
}

}  // namespace roadlens::client
