#include <grpcpp/create_channel.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <set>
#include <thread>

#include "absl/strings/str_cat.h"
#include "client/cpp/client.h"
#include "client/cpp/connection.h"
#include "client/cpp/journal.h"
#include "google/protobuf/text_format.h"
#include "server/server.h"

namespace roadlens::client {
namespace {

using namespace std::chrono_literals;

constexpr char kRoad[] = R"(<OpenDRIVE><header/><road id="1" length="200"
  junction="-1"><planView><geometry s="0" x="0" y="0" hdg="0" length="200">
  <line/></geometry></planView><lanes><laneSection s="0"><center><lane id="0"
  type="none"/></center><right><lane id="-1" type="driving"><width sOffset="0"
  a="4" b="0" c="0" d="0"/></lane></right></laneSection></lanes></road>
  </OpenDRIVE>)";

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

// Its flow, gait, weather and exposure all depend on the ticks before it.
v1::Tick TickAt(int frame) {
  auto tick = Parse<v1::Tick>(absl::StrCat(
      "frame: ", frame, " time_s: ", frame * 0.05,
      R"( actors { id: 1 blueprint: "walker.pedestrian.0001" on_ground: true)",
      " transform { y: 2 x: ", 5 + frame * 0.05, "}}"));
  if (frame == 2) tick.mutable_weather()->set_preset("ClearNight");
  return tick;
}

v1::RigCamera SmallCamera(const std::string& name, double sensor_tick_s) {
  return Parse<v1::RigCamera>(absl::StrCat("name: '", name,
                                           R"(' outputs { output: OUTPUT_RGB }
      outputs { output: OUTPUT_FLOW }
      camera { transform { y: 2 z: 1.5 } previous_exposure { ev100: 3 }
        attributes { key: "image_size_x" value: "48" }
        attributes { key: "image_size_y" value: "32" }
        attributes { key: "sensor_tick" value: ")",
                                           sensor_tick_s, "\"}}"));
}

std::unique_ptr<server::Server> StartServer(const std::string& address) {
  return server::Server::Start({.listen = address, .threads = 1}).value();
}

v1::CreateWorldRequest Creation(const Client& client) {
  v1::LoadMapRequest load;
  load.set_opendrive(kRoad);
  auto creation = Parse<v1::CreateWorldRequest>(
      "town { building_density: 0 tree_density: 0 texture_size: 64 }");
  creation.set_map_id(client.LoadMap(load).value().map_id());
  return creation;
}

// The shots of each tick, with `ahead` more ticks always under way.
std::vector<std::string> StreamFrames(
    const Client& client, int ticks, int ahead,
    const std::function<void(int)>& before = [](int) {}) {
  v1::OpenStream open;
  *open.mutable_create() = Creation(client);
  *open.add_cameras() = SmallCamera("each", 0);
  *open.add_cameras() = SmallCamera("slow", 0.35);
  TickStream stream = client.StreamTicks(open).value();
  std::vector<std::string> frames;
  for (int frame = 1; frame <= ticks + ahead; ++frame) {
    before(frame);
    EXPECT_TRUE(frame > ticks || stream.Send(TickAt(frame)));
    if (frame <= ahead) continue;
    frames.push_back(stream.Receive().value().SerializeAsString());
  }
  EXPECT_TRUE(stream.Close().ok());
  return frames;
}

// Passes calls on to a server, and refuses some ticks as a full one would.
class FullRelay : public v1::SensorService::Service {
 public:
  FullRelay(const std::string& target, std::set<int> refused_ticks)
      : stub_(grpc::CreateChannel(target, grpc::InsecureChannelCredentials())),
        refused_ticks_(std::move(refused_ticks)) {
    grpc::ServerBuilder builder;
    builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                             &port_);
    server_ = builder.RegisterService(this).BuildAndStart();
  }
  ~FullRelay() override { server_->Shutdown(); }

  std::string address() const { return absl::StrCat("127.0.0.1:", port_); }

#define RELAY(name, Response)                                             \
  grpc::Status name(grpc::ServerContext*, const v1::name##Request* given, \
                    v1::Response* response) override {                    \
    grpc::ClientContext context;                                          \
    return stub_.name(&context, *given, response);                        \
  }
  RELAY(LoadMap, LoadMapResponse)
  RELAY(CreateWorld, CreateWorldResponse)
  RELAY(DestroyWorld, DestroyWorldResponse)
  RELAY(Update, Acknowledgement)
#undef RELAY

  grpc::Status StreamTicks(
      grpc::ServerContext*,
      grpc::ServerReaderWriter<v1::StreamResponse, v1::StreamRequest>* wire)
      override {
    grpc::ClientContext context;
    const auto onward = stub_.StreamTicks(&context);
    for (v1::StreamRequest request; wire->Read(&request);) {
      auto response = Parse<v1::StreamResponse>(
          "result { error { code: 8 reason: OVERLOADED retryable: true } }");
      const bool full = request.has_tick() && refused_ticks_.contains(++ticks_);
      if (!full && !(onward->Write(request) && onward->Read(&response))) break;
      wire->Write(response);
    }
    onward->WritesDone();
    return onward->Finish();
  }

 private:
  Stub stub_;
  const std::set<int> refused_ticks_;
  std::atomic<int> ticks_ = 0;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

class RecoveryTest : public testing::Test {
 protected:
  // The next server knows nothing.
  void Replace() {
    server.reset();
    server = StartServer(address);
  }

  std::unique_ptr<server::Server> server = StartServer("127.0.0.1:0");
  std::string address = server->address();
  Client client = Client::Connect(address).value();
};

TEST_F(RecoveryTest, APipelinedStreamGivesTheSameFramesOnAnotherServer) {
  const auto undisturbed = StreamFrames(client, 80, 0);
  const auto replace = [&](int frame) {
    if (frame == 72) Replace();
  };
  EXPECT_TRUE(StreamFrames(client, 80, 3, replace) == undisturbed);
  EXPECT_EQ(client.recoveries(), 1);
}

TEST_F(RecoveryTest, AFullServerLosesNoFrame) {
  const auto undisturbed = StreamFrames(client, 12, 0);
  for (const int ahead : {0, 2}) {
    const FullRelay relay(address, {3, 4, 7, 11});
    const Client relayed = Client::Connect(relay.address()).value();
    EXPECT_TRUE(StreamFrames(relayed, 12, ahead) == undisturbed);
    // Only a tick that is overtaken costs a rebuild, and only the first is.
    EXPECT_EQ(relayed.recoveries(), ahead > 0 ? 1 : 0);
  }
}

TEST_F(RecoveryTest, AWorldKeepsItsIdItsHistoryAndItsEdits) {
  const v1::CreateWorldRequest creation = Creation(client);
  const std::string id = client.CreateWorld(creation).value().world_id();
  for (int frame = 1; frame <= 4; ++frame) {
    v1::UpdateRequest update;
    update.set_world_id(id);
    *update.mutable_tick() = TickAt(frame);
    EXPECT_FALSE(client.Update(update).value().has_checkpoint());
  }
  v1::CaptureRequest capture;
  capture.set_world_id(id);
  *capture.add_cameras() = SmallCamera("a", 0);
  const auto shoot = [&] {
    return client.Capture(capture).value().SerializeAsString();
  };
  const std::string plain = shoot();

  for (const char* text :
       {R"(edits { materials { name: "grass" visible: false } })",
        R"(restore_all: true edits {
             textures { name: "road/albedo" width: 2 height: 1 channels: 1
                        levels: "\x10\xf0" }
             materials { name: "road" roughness: 0.25 base_color { g: 1 } } })",
        R"(edits { materials { name: "road" base_color { r: 2 } } })"}) {
    auto request = Parse<v1::UpdateAssetsRequest>(text);
    request.set_world_id(id);
    EXPECT_GT(client.UpdateAssets(request).value().stats().overrides(), 0U);
  }
  const std::string edited = shoot();
  EXPECT_TRUE(edited != plain);

  Replace();
  EXPECT_TRUE(shoot() == edited);
  EXPECT_EQ(client.recoveries(), 1);
  v1::ListAssetsRequest list;
  list.set_world_id(id);
  list.set_return_edits(true);
  const v1::ListAssetsResponse listed = client.ListAssets(list).value();
  for (const v1::MaterialInfo& material : listed.materials()) {
    EXPECT_EQ(material.edited(), material.name() == "road") << material.name();
  }
  EXPECT_EQ(listed.edits().textures().at(0).levels(0), "\x10\xf0");
  EXPECT_EQ(listed.edits().materials().at(0).ShortDebugString(),
            R"(name: "road" base_color { r: 2 } roughness: 0.25)");

  EXPECT_TRUE(client.DestroyWorld(id).ok());
  EXPECT_EQ(ReasonOf(client.ListAssets(list).status()), v1::Error::WORLD_GONE);
}

TEST_F(RecoveryTest, ALaneQueryUploadsItsMapAgainUnlessRecoveryIsOff) {
  auto query = Parse<v1::WaypointRequest>("points: [50, 2, 0]");
  query.set_map_id(Creation(client).map_id());
  Replace();
  const Client plain = Client::Connect(address, {.retry_for = 0s}).value();
  EXPECT_EQ(ReasonOf(plain.Waypoint(query).status()),
            v1::Error::MAP_NOT_LOADED);
  EXPECT_NEAR(client.Waypoint(query).value().waypoints().x(0), 50, 1e-3);
}

TEST_F(RecoveryTest, AStreamEndsWhenNoServerReturns) {
  const Client brief = Client::Connect(address, {.retry_for = 100ms}).value();
  v1::OpenStream open;
  *open.mutable_create() = Creation(brief);
  TickStream stream = brief.StreamTicks(open).value();
  server.reset();
  EXPECT_TRUE(absl::IsUnavailable(stream.Step(TickAt(1)).status()));
  EXPECT_FALSE(stream.Send(TickAt(2)));
  EXPECT_TRUE(absl::IsUnavailable(stream.Close()));
}

TEST_F(RecoveryTest, OneThreadSendsWhileAnotherReceivesAndRecovers) {
  constexpr int kTicks = 300;
  v1::OpenStream open;
  *open.mutable_create() = Creation(client);
  TickStream stream = client.StreamTicks(open).value();
  std::atomic<bool> replaced = false;
  const std::jthread sender([&] {
    for (int frame = 1; frame <= kTicks; ++frame) {
      if (frame == 200) replaced.wait(false);
      EXPECT_TRUE(stream.Send(TickAt(frame)));
    }
  });
  for (int frame = 1; frame <= kTicks; ++frame) {
    EXPECT_EQ(stream.Receive().value().acknowledgement().frame(), frame);
    if (frame != 100) continue;
    Replace();
    replaced = true;
    replaced.notify_one();
  }
  EXPECT_EQ(client.recoveries(), 1);
}

TEST(JournalTest, AsksForACheckpointAtItsBoundsAndThenForgetsItsTicks) {
  v1::Acknowledgement with_checkpoint;
  with_checkpoint.mutable_checkpoint();
  v1::Tick large;
  large.add_actors()->set_blueprint(std::string(1 << 20, 'x'));
  Journal journal({}, false);
  EXPECT_TRUE(journal.WantsCheckpoint());
  for (const auto& [tick, most] : {std::pair(TickAt(1), 64U), {large, 8U}}) {
    journal.RecordTick(WireTick(tick), with_checkpoint);
    EXPECT_TRUE(journal.ticks().empty());
    for (int i = 0; i < 100 && !journal.WantsCheckpoint(); ++i) {
      journal.RecordTick(WireTick(tick), {});
    }
    EXPECT_EQ(journal.ticks().size(), most);
  }
}

}  // namespace
}  // namespace roadlens::client
