#include "client/cpp/client.h"

#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include "client/cpp/drive/wire.h"
#include "server/server.h"
#include "tests/bench/scene/drive.h"
#include "tests/bench/scene/map_lanes.h"

namespace roadlens::client {
namespace {

class ClientTest : public testing::Test {
 protected:
  static v1::Tick TickAt(int frame) {
    v1::Tick tick;
    tick.set_frame(frame);
    return tick;
  }

  v1::OpenStream Opening() const {
    v1::OpenStream open;
    open.mutable_create()->set_map_id(map.map_id());
    v1::RigCamera& rig = *open.add_cameras();
    rig.set_name("high");
    rig.mutable_camera()->mutable_transform()->set_z(5);
    rig.add_outputs()->set_output(v1::OUTPUT_DEPTH);
    return open;
  }

  std::unique_ptr<server::Server> server =
      server::Server::Start({.listen = "127.0.0.1:0"}).value();
  Client client = Client::Connect(server->address(), {.retry_for = {}}).value();
  v1::LoadMapResponse map = client.LoadMapFile(bench::kDemoTown).value();
};

TEST_F(ClientTest, AChunkedImageEqualsTheUnaryOneAboveGrpcsLimit) {
  v1::OpenStream open = Opening();
  v1::Camera& camera = *open.mutable_cameras(0)->mutable_camera();
  (*camera.mutable_attributes())["image_size_x"] = "1920";
  (*camera.mutable_attributes())["image_size_y"] = "1080";
  const Client limited(grpc::CreateChannel(server->address(),
                                           grpc::InsecureChannelCredentials()));
  TickStream stream = limited.StreamTicks(open).value();
  const std::string streamed =
      stream.Step(TickAt(1)).value().shots(0).images(0).data();
  EXPECT_EQ(streamed.size(), 1920U * 1080 * 4);

  v1::RenderRequest request;
  request.set_world_id(stream.world_id());
  *request.mutable_camera() = camera;
  EXPECT_TRUE(client.RenderDepth(request).value().images(0).data() == streamed);
  EXPECT_TRUE(stream.Close().ok());
  EXPECT_FALSE(stream.Step(TickAt(2)).ok());
}

TEST_F(ClientTest, AStreamGoesOnAfterARefusedTick) {
  TickStream stream = client.StreamTicks(Opening()).value();
  for (const int frame : {5, 4, 6, 7}) ASSERT_TRUE(stream.Send(TickAt(frame)));
  EXPECT_EQ(stream.Receive().value().acknowledgement().frame(), 5U);
  const absl::Status refused = stream.Receive().status();
  EXPECT_TRUE(absl::IsFailedPrecondition(refused));
  EXPECT_EQ(ReasonOf(refused), v1::Error::TICK_OUT_OF_ORDER);
  EXPECT_EQ(stream.Receive().value().acknowledgement().frame(), 6U);
}

TEST_F(ClientTest, ErrorsKeepTheirCodesAndReasons) {
  v1::OpenStream open = Opening();
  open.mutable_create()->set_map_id("none");
  for (const absl::Status& status : {client.CreateWorld(open.create()).status(),
                                     client.StreamTicks(open).status()}) {
    EXPECT_TRUE(absl::IsNotFound(status));
    EXPECT_EQ(ReasonOf(status), v1::Error::MAP_NOT_LOADED);
  }
  EXPECT_TRUE(
      absl::IsNotFound(client.LoadMapFile("no such file.xodr").status()));

  server.reset();
  const absl::Status gone = client.DestroyWorld("any");
  EXPECT_TRUE(absl::IsUnavailable(gone)) << gone;
  EXPECT_TRUE(IsRetryable(gone));
}

TEST_F(ClientTest, TrafficThroughTheServerEqualsTrafficInProcess) {
  const auto local_map = bench::LoadTown("Demo");
  bench::MapLanes local_lanes(*local_map);
  RemoteLanes remote_lanes(client, map.map_id());
  auto local =
      traffic::Traffic::Create(local_lanes.Network(), local_lanes, {}).value();
  auto remote =
      traffic::Traffic::Create(ToNetwork(map), remote_lanes, {}).value();
  for (int second = 0; second < 15; ++second) {
    ASSERT_TRUE(local.Step(1).ok() && remote.Step(1).ok());
  }
  EXPECT_EQ(local.LightColors(), remote.LightColors());
  EXPECT_TRUE(std::ranges::equal(local.Users(), remote.Users(), {},
                                 &traffic::RoadUser::position_m,
                                 &traffic::RoadUser::position_m));

  TickStream stream = client.StreamTicks(Opening()).value();
  const v1::TickResult result =
      stream.Step(ToTick(remote, ToNetwork(map))).value();
  for (const std::string& warning : result.acknowledgement().warnings())
    ADD_FAILURE() << warning;
}

}  // namespace
}  // namespace roadlens::client
