#include "server/tick_stream.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/capture_calls.h"
#include "server/errors.h"
#include "server/wire.h"
#include "server/world_calls.h"

namespace roadlens::server {
namespace {

constexpr size_t kDefaultMessageBytes = 4 << 20;
constexpr size_t kMinMessageBytes = 64 << 10;
// Covers the tags and lengths around an image or a chunk.
constexpr size_t kFramingBytes = 64;

// An image's data, taken out of a result that it would not fit in.
struct LargeImage {
  int shot;
  int image;
  std::string data;
};

std::vector<LargeImage> TakeLargeImages(size_t max_message_bytes,
                                        v1::TickResult& result) {
  std::vector<LargeImage> large;
  size_t bytes = result.ByteSizeLong() + kFramingBytes;
  for (int shot = 0; shot < result.shots_size(); ++shot) {
    auto& images = *result.mutable_shots(shot)->mutable_images();
    for (int image = 0; image < images.size(); ++image) {
      if (bytes <= max_message_bytes) return large;
      std::string data = std::exchange(*images[image].mutable_data(), {});
      bytes -= data.size();
      large.push_back({shot, image, std::move(data)});
    }
  }
  return large;
}

// Leaves only an error, and what shows whether the tick was applied.
void RefuseOversized(size_t max_message_bytes, v1::TickResult& result) {
  const absl::Status status =
      WithReason(absl::ResourceExhaustedError(absl::StrCat(
                     "the result takes ", result.ByteSizeLong(),
                     " bytes without its images, and max_message_bytes is ",
                     max_message_bytes)),
                 "LIMIT_EXCEEDED");
  v1::TickResult refusal;
  ToProto(status, *refusal.mutable_error());
  if (result.has_acknowledgement()) {
    refusal.mutable_acknowledgement()->set_frame(
        result.acknowledgement().frame());
    refusal.mutable_acknowledgement()->set_time_s(
        result.acknowledgement().time_s());
    refusal.mutable_camera_history()->Swap(result.mutable_camera_history());
  }
  result = std::move(refusal);
}

bool SendResult(v1::StreamResponse& response, size_t max_message_bytes,
                TickStream::Send send) {
  v1::TickResult& result = *response.mutable_result();
  const std::vector<LargeImage> large =
      TakeLargeImages(max_message_bytes, result);
  if (result.ByteSizeLong() + kFramingBytes > max_message_bytes) {
    RefuseOversized(max_message_bytes, result);
    return send(response);
  }
  const size_t chunk_bytes = max_message_bytes - kFramingBytes;
  size_t chunk_count = 0;
  for (const LargeImage& image : large) {
    chunk_count += (image.data.size() + chunk_bytes - 1) / chunk_bytes;
  }
  result.set_chunk_count(chunk_count);
  if (!send(response)) return false;
  for (const auto& [shot, image, data] : large) {
    v1::ImageChunk& chunk = *response.mutable_chunk();
    chunk.set_shot(shot);
    chunk.set_image(image);
    for (size_t first = 0; first < data.size(); first += chunk_bytes) {
      chunk.mutable_data()->assign(data, first, chunk_bytes);
      if (!send(response)) return false;
    }
  }
  return true;
}

absl::Status Sent(bool sent) {
  return sent ? absl::OkStatus() : absl::CancelledError("the client has gone");
}

}  // namespace

TickStream::~TickStream() {
  // The client may have destroyed it already.
  if (owns_world_) backend_.worlds.Remove(world_id_).IgnoreError();
  backend_.maps.Trim();
}

absl::Status TickStream::Open(const v1::OpenStream& open) {
  max_message_bytes_ = open.has_max_message_bytes() ? open.max_message_bytes()
                                                    : kDefaultMessageBytes;
  if (max_message_bytes_ < kMinMessageBytes) {
    return BadField("max_message_bytes", max_message_bytes_,
                    absl::StrCat("at least ", kMinMessageBytes));
  }
  ASSIGN_OR_RETURN(const Lease place, backend_.workers.Admit());
  if (open.has_world_id()) {
    world_id_ = open.world_id();
    ASSIGN_OR_RETURN(world_lease_, backend_.worlds.Keep(world_id_));
    ASSIGN_OR_RETURN(const auto world, backend_.worlds.Find(world_id_));
    v1::Checkpoint restored;
    restored.ParseFromString(world->camera_history());
    if (!open.camera_history().empty()) {
      *restored.mutable_cameras() = open.camera_history();
    }
    ASSIGN_OR_RETURN(rig_, Rig::Make(open.cameras(), restored, backend_));
    world->set_camera_history("");
    owns_world_ = open.adopt_world();
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(
      rig_, Rig::Make(open.cameras(), open.create().checkpoint(), backend_));
  if (!open.has_create()) {
    return BadField("open.world", "unset", "world_id or create");
  }
  v1::CreateWorldResponse created;
  RETURN_IF_ERROR(CreateWorld(backend_, open.create(), created));
  world_id_ = created.world_id();
  owns_world_ = true;
  ASSIGN_OR_RETURN(world_lease_, backend_.worlds.Keep(world_id_));
  return absl::OkStatus();
}

absl::Status TickStream::Answer(const v1::StreamRequest& request, Send send) {
  v1::StreamResponse response;
  if (!rig_ && request.has_open()) {
    RETURN_IF_ERROR(Open(request.open()));
    response.mutable_opened()->set_world_id(world_id_);
    return Sent(send(response));
  }
  if (!rig_ || !request.has_tick()) {
    return absl::InvalidArgumentError(
        "a stream's first message must be `open`, and the others `tick`");
  }
  v1::TickResult& result = *response.mutable_result();
  absl::Status status;
  {
    // None of these is held while a slow client reads.
    const Lease place = backend_.workers.AdmitAnyway();
    // Found anew for each tick, so that DestroyWorld ends the stream.
    ASSIGN_OR_RETURN(const auto world, backend_.worlds.Find(world_id_));
    status = TickAndShoot(backend_.workers, *world, request.tick(), *rig_,
                          Rig::Firing::kBySensorTick, result);
  }
  if (absl::IsCancelled(status)) return status;
  if (!status.ok()) {
    result.clear_shots();
    ToProto(status, *result.mutable_error());
  }
  return Sent(SendResult(response, max_message_bytes_, send));
}

absl::Status TickStream::Refuse(const absl::Status& why, Send send) {
  if (!rig_ || !absl::IsResourceExhausted(why)) return why;
  v1::StreamResponse response;
  ToProto(why, *response.mutable_result()->mutable_error());
  return Sent(send(response));
}

}  // namespace roadlens::server
