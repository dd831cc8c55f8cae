// The parts that python_bench.py compares a whole call with.

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <iostream>
#include <limits>

#include "core/world.h"
#include "render/sensor/camera_attributes.h"
#include "roadlens/v1/sensor_service.grpc.pb.h"
#include "server/map_calls.h"
#include "server/wire.h"
#include "server/world_calls.h"
#include "tests/bench/wire/course.h"

namespace roadlens::bench::wire {
namespace {

// Holds worlds as the server does, but its Capture times the renderer alone.
class Peer : public v1::SensorService::Service {
 public:
  explicit Peer(int threads) : backend_(threads, {}) {}

  grpc::Status LoadMap(grpc::ServerContext*, const v1::LoadMapRequest* request,
                       v1::LoadMapResponse* response) override {
    Require(server::LoadMap(backend_, *request, *response));
    return {};
  }
  grpc::Status CreateWorld(grpc::ServerContext*,
                           const v1::CreateWorldRequest* request,
                           v1::CreateWorldResponse* response) override {
    Require(server::CreateWorld(backend_, *request, *response));
    return {};
  }
  grpc::Status Update(grpc::ServerContext*, const v1::UpdateRequest* request,
                      v1::Acknowledgement* response) override {
    Require(server::Update(backend_, *request, *response));
    return {};
  }

  // Renders the first camera's first output, which is RGB, semantic or depth.
  // The acknowledgement's `time_s` is how long that took.
  grpc::Status Capture(grpc::ServerContext*, const v1::CaptureRequest* request,
                       v1::CaptureResponse* response) override {
    const auto world = backend_.worlds.Find(request->world_id()).value();
    const auto snapshot = world->snapshot();
    const render::Camera camera =
        Mount(request->cameras(0).camera(), *snapshot);
    const size_t pixels =
        size_t{1} * camera.lens->width() * camera.lens->height();
    bytes_.resize(3 * pixels);
    depth_m_.resize(pixels);
    render::ShotBuffers buffers;
    const v1::Output output = request->cameras(0).outputs(0).output();
    if (output == v1::OUTPUT_RGB) buffers.rgb = bytes_;
    if (output == v1::OUTPUT_SEMANTIC) buffers.tags = {bytes_.data(), pixels};
    if (output == v1::OUTPUT_DEPTH) buffers.depth_m = depth_m_;
    Times times;
    Require(backend_.workers.Run([&] {
      times.Measure([&] {
        render::Frame(world->stage(), *snapshot).Render(camera, buffers);
      });
      return absl::OkStatus();
    }));
    response->mutable_acknowledgement()->set_time_s(times.WallMs() / 1e3);
    return {};
  }

 private:
  static render::Camera Mount(const v1::Camera& given, const Snapshot& now) {
    std::vector<render::CameraAttribute> attributes;
    for (const auto& [name, value] : given.attributes()) {
      attributes.push_back({name, value});
    }
    render::Camera camera = render::ConfigureCamera(attributes).value().camera;
    camera.quality =
        static_cast<render::Quality>(given.quality() - v1::QUALITY_FAST);
    const ActorState& parent = *FindActor(now, given.attach_to());
    const Pose mount = ToPose(server::FromProto(given.transform()));
    camera.pose = parent.pose * mount;
    camera.previous_pose = parent.previous_pose * mount;
    return camera;
  }

  server::Backend backend_;
  std::vector<uint8_t> bytes_;
  std::vector<float> depth_m_;
};

// Answers a RenderRequest with `frame` bytes, which it neither makes nor
// copies.
class BareReply : public grpc::Service {
 public:
  BareReply() {
    using Request = v1::RenderRequest;
    const auto reply = [](BareReply* self, grpc::ServerContext*,
                          const Request* request, grpc::ByteBuffer* response) {
      self->bytes_.resize(request->frame(), 'x');
      const grpc::Slice slice(self->bytes_.data(), self->bytes_.size(),
                              grpc::Slice::STATIC_SLICE);
      *response = grpc::ByteBuffer(&slice, 1);
      return grpc::Status();
    };
    AddMethod(new grpc::internal::RpcServiceMethod(
        "/Bare/Reply", grpc::internal::RpcMethod::NORMAL_RPC,
        new grpc::internal::RpcMethodHandler<BareReply, Request,
                                             grpc::ByteBuffer>(reply, this)));
  }

 private:
  std::string bytes_;
};

}  // namespace

void ServePeer(int threads) {
  Peer peer(threads);
  BareReply bare;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                           &port);
  builder.SetMaxReceiveMessageSize(-1);
  const auto server =
      builder.RegisterService(&peer).RegisterService(&bare).BuildAndStart();
  std::cout << "127.0.0.1:" << port << std::endl;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

}  // namespace roadlens::bench::wire
