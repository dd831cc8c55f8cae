// roadlens-drive: streams traffic to a server and saves what one car sees.

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "client/cpp/client.h"
#include "client/cpp/credits.h"
#include "client/cpp/drive/wire.h"

ABSL_FLAG(std::string, server, "127.0.0.1:50051", "The server's HOST:PORT.");
ABSL_FLAG(std::string, tls_ca, "", "A PEM file with the server's authority.");
ABSL_FLAG(std::string, tls_cert, "", "A PEM file with a client certificate.");
ABSL_FLAG(std::string, tls_key, "", "A PEM file with that certificate's key.");
ABSL_FLAG(std::string, tls_server_name, "",
          "The name on the server's certificate, if it is not the host.");
ABSL_FLAG(std::string, token_file, "", "A file with a bearer token.");
ABSL_FLAG(std::string, tls, "auto",
          "on, off, or auto: on with any TLS flag or a token.");
ABSL_FLAG(double, retry_s, 20,
          "How long to try to recover from a lost or full server.");
ABSL_FLAG(bool, ignore_fingerprint, false,
          "Go on even on a replica whose images may differ.");
ABSL_FLAG(std::string, map, "", "The OpenDRIVE file to drive on. Required.");
ABSL_FLAG(std::string, out, "out", "The folder for the pictures.");
ABSL_FLAG(int, ticks, 200, "How many ticks to send.");
ABSL_FLAG(double, step_s, 0.05, "Simulation seconds per tick, at most 1.");
ABSL_FLAG(int, save_every, 20,
          "Render and save every Nth tick; 0 renders none.");
ABSL_FLAG(uint64_t, seed, 0, "Decides the town and the traffic.");
ABSL_FLAG(
    int, start, -1,
    "The spawn point of the camera's car; negative leaves it to the seed.");
ABSL_FLAG(int, vehicles, 50, "The most vehicles, counting the camera's car.");
ABSL_FLAG(int, walkers, 80, "The most walkers.");
ABSL_FLAG(double, parked, 0.3, "The share of parking places in use, 0 to 1.");
ABSL_FLAG(std::string, weather, "ClearNoon", "A CARLA weather preset.");
ABSL_FLAG(std::string, package, "", "A town package of the server's manifest.");
ABSL_FLAG(int, width, 800, "Of the pictures, in pixels.");
ABSL_FLAG(int, height, 600, "Of the pictures, in pixels.");
ABSL_FLAG(std::string, quality, "standard", "fast, standard or high.");
ABSL_FLAG(bool, print_ticks, false,
          "Draw nothing, and write each Tick message to standard output, after "
          "its size as 4 big-endian bytes.");

namespace roadlens::client {
namespace {

struct Picture {
  const char* name;
  v1::Output output;
  v1::Format format;
};
constexpr Picture kPictures[] = {
    {"rgb", v1::OUTPUT_RGB, v1::FORMAT_RGB8},
    {"semantic", v1::OUTPUT_SEMANTIC, v1::FORMAT_CITYSCAPES_RGB8},
    {"depth", v1::OUTPUT_DEPTH, v1::FORMAT_LOG_DEPTH8}};

v1::Quality ChosenQuality() {
  v1::Quality quality = v1::QUALITY_UNSPECIFIED;
  v1::Quality_Parse(
      "QUALITY_" + absl::AsciiStrToUpper(absl::GetFlag(FLAGS_quality)),
      &quality);
  return quality;
}

absl::Status CheckFlags() {
  if (absl::GetFlag(FLAGS_map).empty()) {
    return absl::InvalidArgumentError(
        "--map is missing; expected an OpenDRIVE file");
  }
  for (const absl::Flag<int>* flag : {&FLAGS_ticks, &FLAGS_save_every}) {
    if (absl::GetFlag(*flag) < 0) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "--%s is %d; expected 0 or more",
          absl::GetFlagReflectionHandle(*flag).Name(), absl::GetFlag(*flag)));
    }
  }
  if (ChosenQuality() == v1::QUALITY_UNSPECIFIED) {
    return absl::InvalidArgumentError(
        absl::StrFormat(R"(--quality is "%s"; expected fast, standard or high)",
                        absl::GetFlag(FLAGS_quality)));
  }
  return absl::OkStatus();
}

v1::RigCamera FrontCamera() {
  v1::RigCamera rig;
  rig.set_name("front");
  v1::Camera& camera = *rig.mutable_camera();
  camera.set_attach_to(traffic::kEgoId);
  // Above the bonnet, so that the car stays out of the picture.
  camera.mutable_transform()->set_x(1.9);
  camera.mutable_transform()->set_z(1.7);
  camera.set_quality(ChosenQuality());
  auto& attributes = *camera.mutable_attributes();
  attributes["image_size_x"] = std::to_string(absl::GetFlag(FLAGS_width));
  attributes["image_size_y"] = std::to_string(absl::GetFlag(FLAGS_height));
  attributes["sensor_tick"] = absl::StrFormat(
      "%.17g", absl::GetFlag(FLAGS_save_every) * absl::GetFlag(FLAGS_step_s));
  for (const Picture& picture : kPictures) {
    v1::OutputRequest& output = *rig.add_outputs();
    output.set_output(picture.output);
    output.mutable_encoding()->set_format(picture.format);
    output.mutable_encoding()->set_compression(v1::COMPRESSION_PNG);
  }
  return rig;
}

absl::Status Save(const v1::Shot& shot) {
  const std::filesystem::path folder = absl::GetFlag(FLAGS_out);
  std::error_code error;
  std::filesystem::create_directories(folder, error);  // Writing reports it.
  // First, so that no picture is ever there without them.
  if (absl::Status status = WriteCredits(folder, shot); !status.ok())
    return status;
  for (int i = 0; i < std::ssize(kPictures); ++i) {
    const std::filesystem::path path =
        folder /
        absl::StrFormat("%06d_%s.png", shot.frame(), kPictures[i].name);
    std::ofstream file(path, std::ios::binary);
    if (!(file << shot.images().at(i).data() << std::flush)) {
      return absl::PermissionDeniedError("cannot write " + path.string());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Tick> NextTick(traffic::Traffic& traffic,
                                  const traffic::Network& network, int frame) {
  const double step_s = absl::GetFlag(FLAGS_step_s);
  if (absl::Status status = traffic.Step(step_s); !status.ok()) return status;
  v1::Tick tick = ToTick(traffic, network);
  tick.set_frame(frame);
  tick.set_time_s(frame * step_s);
  tick.mutable_weather()->set_preset(absl::GetFlag(FLAGS_weather));
  return tick;
}

// A killed reader takes its private server with it, and a call would go on
// waiting for that to come back.
void ExitWithTheReader() {
  std::thread([] {
    pollfd output = {.fd = STDOUT_FILENO, .events = 0, .revents = 0};
    if (poll(&output, 1, /*timeout=*/-1) == 1) _exit(1);
  }).detach();
}

absl::Status Print(traffic::Traffic& traffic, const traffic::Network& network) {
  for (int frame = 0; frame < absl::GetFlag(FLAGS_ticks); ++frame) {
    const absl::StatusOr<v1::Tick> tick = NextTick(traffic, network, frame);
    if (!tick.ok()) return tick.status();
    const std::string data = tick->SerializeAsString();
    const uint32_t size = htonl(static_cast<uint32_t>(data.size()));
    if (std::fwrite(&size, sizeof size, 1, stdout) != 1 ||
        std::fwrite(data.data(), data.size(), 1, stdout) != 1 ||
        std::fflush(stdout) != 0) {
      return absl::AbortedError("cannot write to standard output");
    }
  }
  return absl::OkStatus();
}

absl::Status Stream(traffic::Traffic& traffic, const traffic::Network& network,
                    TickStream& stream) {
  const int ticks = absl::GetFlag(FLAGS_ticks);
  for (int frame = 0; frame < ticks; ++frame) {
    absl::StatusOr<v1::Tick> tick = NextTick(traffic, network, frame);
    if (!tick.ok()) return tick.status();
    const absl::StatusOr<v1::TickResult> result = stream.Step(*std::move(tick));
    if (!result.ok()) return result.status();
    absl::Status status;
    for (const v1::Shot& shot : result->shots()) status.Update(Save(shot));
    if (!status.ok()) return status;
    absl::PrintF("tick %d/%d\n", frame + 1, ticks);
    std::fflush(stdout);
  }
  return stream.Close();
}

absl::StatusOr<Client> Connect() {
  const std::string tls = absl::GetFlag(FLAGS_tls);
  if (tls != "auto" && tls != "on" && tls != "off") {
    return absl::InvalidArgumentError(
        absl::StrFormat(R"(--tls is "%s"; expected on, off or auto)", tls));
  }
  const double retry_s = absl::GetFlag(FLAGS_retry_s);
  if (!(retry_s >= 0 && retry_s <= 1e6)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("--retry_s is %g; expected 0 to 1e6", retry_s));
  }
  return Client::Connect(
      absl::GetFlag(FLAGS_server),
      {.tls = tls == "auto" ? std::nullopt : std::optional(tls == "on"),
       .tls_ca = absl::GetFlag(FLAGS_tls_ca),
       .tls_cert = absl::GetFlag(FLAGS_tls_cert),
       .tls_key = absl::GetFlag(FLAGS_tls_key),
       .tls_server_name = absl::GetFlag(FLAGS_tls_server_name),
       .token_file = absl::GetFlag(FLAGS_token_file),
       .retry_for = std::chrono::ceil<std::chrono::milliseconds>(
           std::chrono::duration<double>(retry_s)),
       .ignore_fingerprint = absl::GetFlag(FLAGS_ignore_fingerprint)});
}

absl::Status Run() {
  if (absl::Status status = CheckFlags(); !status.ok()) return status;
  if (absl::GetFlag(FLAGS_print_ticks)) ExitWithTheReader();
  const absl::StatusOr<Client> client = Connect();
  if (!client.ok()) return client.status();
  const absl::StatusOr<v1::LoadMapResponse> map =
      client->LoadMapFile(absl::GetFlag(FLAGS_map));
  if (!map.ok()) return map.status();

  const traffic::Network network = ToNetwork(*map);
  RemoteLanes lanes(*client, map->map_id());
  const std::string weather = absl::GetFlag(FLAGS_weather);
  absl::StatusOr<traffic::Traffic> traffic = traffic::Traffic::Create(
      network, lanes,
      {.seed = absl::GetFlag(FLAGS_seed),
       .start = absl::GetFlag(FLAGS_start),
       .vehicles = absl::GetFlag(FLAGS_vehicles),
       .walkers = absl::GetFlag(FLAGS_walkers),
       .head_lamps = absl::StrContains(weather, "Night") ||
                     absl::StrContains(weather, "Rain")});
  if (!traffic.ok()) return traffic.status();
  if (absl::GetFlag(FLAGS_print_ticks)) return Print(*traffic, network);

  v1::OpenStream open;
  open.mutable_create()->set_map_id(map->map_id());
  v1::TownSettings& town = *open.mutable_create()->mutable_town();
  town.set_seed(absl::GetFlag(FLAGS_seed));
  town.set_package(absl::GetFlag(FLAGS_package));
  town.set_require_package(true);
  town.set_parked_vehicle_density(absl::GetFlag(FLAGS_parked));
  if (absl::GetFlag(FLAGS_save_every) > 0) *open.add_cameras() = FrontCamera();
  absl::StatusOr<TickStream> stream = client->StreamTicks(open);
  return stream.ok() ? Stream(*traffic, network, *stream) : stream.status();
}

}  // namespace
}  // namespace roadlens::client

int main(int argc, char** argv) {
  absl::SetFlagsUsageConfig({.contains_help_flags =
                                 [](absl::string_view file) {
                                   return absl::EndsWith(file, "drive/main.cc");
                                 },
                             .version_string =
                                 [] {
                                   return std::string(
                                       "roadlens-drive " ROADLENS_VERSION "\n");
                                 }});
  absl::SetProgramUsageMessage(
      "streams traffic to a roadlens server and saves what one car sees.");
  const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
  const absl::Status status =
      rest.size() == 1
          ? roadlens::client::Run()
          : absl::InvalidArgumentError(absl::StrFormat(
                R"(unexpected argument "%s"; see --help)", rest[1]));
  if (status.ok()) return 0;
  absl::FPrintF(stderr, "roadlens-drive: %s\n", status.message());
  return 1;
}
