// A libFuzzer target for the requests of every RPC. An input is a short
// conversation with a fresh world: calls, each a method's number, a length and
// a request's bytes, which take the path that they take in the server.

#include <google/protobuf/text_format.h>
#include <grpcpp/support/byte_buffer.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/random.h"
#include "core/status.h"
#include "server/asset_calls.h"
#include "server/call.h"
#include "server/capture_calls.h"
#include "server/lane_calls.h"
#include "server/map_calls.h"
#include "server/request.h"
#include "server/tick_stream.h"
#include "server/wire.h"
#include "server/world_calls.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/seeds.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace roadlens::server {
namespace {

using google::protobuf::Message;

void Require(bool holds, absl::string_view what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", absl::StrCat(what).c_str());
  std::abort();
}

// Clients must be able to read it, which bad UTF-8 would prevent.
bool CheckReply(const Message& reply) {
  const std::unique_ptr<Message> copy(reply.New());
  Require(copy->ParseFromString(reply.SerializeAsString()),
          "a reply cannot be parsed");
  return true;
}

// Small, so that inputs are quick and often reach a limit.
Limits SmallLimits() {
  Limits limits;
  limits.build_ceiling = {2000, 100'000, 2'000'000, 1000};
  limits.road_km.value = limits.town_km.value = 1;
  limits.image_pixels.value = 96 * 96;
  limits.request_pixels.value = 2 * limits.image_pixels.value;
  limits.actors.value = 12;
  limits.cameras.value = 4;
  limits.points.value = limits.waypoint_rows.value = 64;
  limits.world_texture_bytes.value = limits.texture_bytes.value = 1 << 20;
  limits.idle_maps.value = limits.idle_towns.value = 2;
  return limits;
}

struct Session {
  Backend& backend;
  std::string map_id;
  std::vector<std::string> world_ids;  // The first is what "$" names.
  std::optional<TickStream> stream;
};

struct Method {
  const Message& prototype;
  std::function<absl::Status(Session&, const Message&)> answer;
};

template <class Request, class Response>
Method Unary(absl::Status (*handle)(Backend&, const Request&, Response&)) {
  return {Request::default_instance(),
          [handle](Session& session, const Message& request) {
            Response reply;
            RETURN_IF_ERROR(handle(
                session.backend, static_cast<const Request&>(request), reply));
            if constexpr (std::is_same_v<Response, v1::CreateWorldResponse>)
              session.world_ids.push_back(reply.world_id());
            CheckReply(reply);
            return absl::OkStatus();
          }};
}

absl::Status RenderRgb(Backend& backend, const v1::RenderRequest& request,
                       v1::Shot& shot) {
  return Render(backend, v1::OUTPUT_RGB, request, shot);
}

absl::Status StreamMessage(Session& session, const Message& request) {
  if (!session.stream) session.stream.emplace(session.backend);
  absl::Status status = session.stream->Answer(
      static_cast<const v1::StreamRequest&>(request), CheckReply);
  if (!status.ok()) session.stream.reset();
  return status;
}

const std::vector<Method>& Methods() {
  static const auto& methods = *new std::vector<Method>{
      Unary(LoadMap),
      Unary(CreateWorld),
      Unary(DestroyWorld),
      Unary(Update),
      Unary(UpdateAssets),
      Unary(ListAssets),
      Unary(RenderRgb),
      Unary(Capture),
      Unary(CertifiedWaypoint),
      Unary(Waypoint),
      Unary(StepWaypoints),
      {v1::StreamRequest::default_instance(), StreamMessage}};
  return methods;
}

struct Call {
  size_t method;
  std::string bytes;
};

constexpr size_t kMaxCalls = 5;

std::vector<Call> Split(absl::string_view input) {
  std::vector<Call> calls;
  while (input.size() >= 3 && calls.size() < kMaxCalls) {
    const auto byte = [&](int i) { return static_cast<uint8_t>(input[i]); };
    const absl::string_view bytes = input.substr(3, byte(1) | byte(2) << 8);
    calls.push_back({byte(0) % Methods().size(), absl::StrCat(bytes)});
    input.remove_prefix(3 + bytes.size());
  }
  return calls;
}

std::string Join(const std::vector<Call>& calls) {
  std::string input;
  for (const auto& [method, bytes] : calls) {
    for (const size_t byte : {method, bytes.size(), bytes.size() >> 8})
      input.push_back(static_cast<char>(byte));
    input += bytes;
  }
  return input;
}

// Puts the session's ids where "$" stands for them.
void FillIds(const Session& session, Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->is_repeated()) continue;
    const bool is_map = field->name() == "map_id";
    if (field->message_type() != nullptr) {
      FillIds(session, *reflection.MutableMessage(&message, field));
    } else if ((is_map || field->name() == "world_id") &&
               reflection.GetString(message, field) == "$") {
      reflection.SetString(&message, field,
                           is_map ? session.map_id : session.world_ids[0]);
    }
  }
}

absl::Status Answer(Session& session, const Call& call) {
  // Slow work is cancelled, which tests that too.
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  const CallScope scope(
      [&] { return std::chrono::steady_clock::now() > deadline; });
  const Method& method = Methods()[call.method];
  const std::unique_ptr<Message> request(method.prototype.New());
  const grpc::Slice slice(call.bytes);
  grpc::ByteBuffer bytes(&slice, 1);
  RETURN_IF_ERROR(ParseRequest(session.backend, bytes, *request));
  FillIds(session, *request);
  return method.answer(session, *request);
}

// What all inputs share.
struct Fixture {
  Fixture() {
    google::protobuf::SetLogHandler(nullptr);
    load.set_opendrive(SeedMap());
    v1::LoadMapResponse loaded;
    Require(LoadMap(backend, load, loaded).ok(), "the seed map is refused");
    Parse(absl::StrCat("town {", kSeedTown, "}"), create);
    create.set_map_id(loaded.map_id());
    kept_world = NewWorld();
    v1::UpdateRequest update;
    Parse(absl::StrCat("tick {", kSeedTick, "}"), update);
    update.set_world_id(kept_world);
    v1::Acknowledgement done;
    Require(Update(backend, update, done).ok(), "the seed tick is refused");
    *create.mutable_checkpoint() = done.checkpoint();
    done.mutable_checkpoint()->set_map_id("$");
    for (const SeedCalls& texts :
         FuzzSeeds(done.checkpoint().ShortDebugString())) {
      std::vector<Call>& calls = seeds.emplace_back();
      for (const auto& [type, text] : texts) calls.push_back(Seed(type, text));
      Converse(calls, /*must_succeed=*/true);
    }
  }

  static void Parse(const std::string& text, Message& message) {
    Require(google::protobuf::TextFormat::ParseFromString(text, &message),
            text);
  }

  static Call Seed(const std::string& type, const std::string& text) {
    size_t method = 0;
    while (Methods().at(method).prototype.GetDescriptor()->name() != type)
      ++method;
    const std::unique_ptr<Message> request(Methods()[method].prototype.New());
    Parse(text, *request);
    return {method, request->SerializeAsString()};
  }

  std::string NewWorld() {
    v1::CreateWorldResponse created;
    Require(CreateWorld(backend, create, created).ok(), "no world can be made");
    return created.world_id();
  }

  void Converse(const std::vector<Call>& calls, bool must_succeed = false) {
    Session session{backend, create.map_id(), {NewWorld()}};
    for (const Call& call : calls) {
      const absl::Status status = Answer(session, call);
      if (status.ok()) continue;
      v1::Error error;
      ToProto(status, error);
      Require(error.reason() != v1::Error::SERVER_FAULT &&
                  (!must_succeed || absl::IsCancelled(status)),
              status.ToString());
      CheckReply(error);
    }
    session.stream.reset();
    for (const std::string& id : session.world_ids)
      backend.worlds.Remove(id).IgnoreError();
    const BackendStats left = backend.Stats();
    Require(left.worlds == 1 && left.calls_running == 0 &&
                left.memory_reserved_bytes == 0 && left.edits.bytes_held == 0,
            "the calls left something behind");
  }

  Backend backend{1, SmallLimits()};
  v1::LoadMapRequest load;
  v1::CreateWorldRequest create;
  std::string kept_world;  // It keeps the map and the town.
  std::vector<std::vector<Call>> seeds;
};

Fixture& TheFixture() {
  static auto& fixture = *new Fixture;
  return fixture;
}

std::string MutateBytes(std::string bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size,
                                bytes.size()));
  return bytes;
}

void Mutate(std::vector<Call>& calls, Random& random) {
  const auto any = [&](const auto& list) {
    return list.begin() + random.Below(static_cast<int>(list.size()));
  };
  if (calls.empty() || random.Chance(0.05)) {
    const std::vector<Call>& seed = *any(TheFixture().seeds);
    if (calls.size() + seed.size() > kMaxCalls) calls.clear();
    calls.insert(random.Chance(0.5) ? calls.begin() : calls.end(), seed.begin(),
                 seed.end());
    return;
  }
  if (random.Chance(0.05)) {
    calls.erase(any(calls));
    return;
  }
  Call& call = calls[any(calls) - calls.begin()];
  const std::unique_ptr<Message> request(
      Methods()[call.method].prototype.New());
  if (random.Chance(0.1) || !request->ParseFromString(call.bytes)) {
    call.bytes = MutateBytes(call.bytes);
    return;
  }
  MutateMessage(*request, random, MutateBytes);
  call.bytes = request->SerializeAsString();
}

}  // namespace
}  // namespace roadlens::server

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  namespace server = roadlens::server;
  char* const text = reinterpret_cast<char*>(data);
  std::vector<server::Call> calls = server::Split({text, size});
  roadlens::Random random(seed);
  server::Mutate(calls, random);
  return server::Join(calls).copy(text, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace server = roadlens::server;
  server::TheFixture().Converse(
      server::Split({reinterpret_cast<const char*>(data), size}));
  return 0;
}
