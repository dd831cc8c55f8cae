#ifndef ROADLENS_SERVER_TICK_STREAM_H_
#define ROADLENS_SERVER_TICK_STREAM_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "roadlens/v1/sensor_service.pb.h"
#include "server/backend.h"
#include "server/rig.h"

namespace roadlens::server {

// The server's side of one StreamTicks call. A world that it creates is
// destroyed with it.
class TickStream {
 public:
  // Sends a message, waiting while the client is behind. False if it has gone.
  // It may take the images out of the message.
  using Send = absl::FunctionRef<bool(v1::StreamResponse&)>;

  explicit TickStream(Backend& backend) : backend_(backend) {}
  TickStream(const TickStream&) = delete;
  ~TickStream();

  // An error ends the stream. A refused tick is not one.
  absl::Status Answer(const v1::StreamRequest& request, Send send);
  // Answers a message that ParseRequest refused.
  absl::Status Refuse(const absl::Status& why, Send send);

 private:
  absl::Status Open(const v1::OpenStream& open);

  Backend& backend_;
  std::string world_id_;
  Lease world_lease_;
  bool owns_world_ = false;
  std::optional<Rig> rig_;
  size_t max_message_bytes_ = 0;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_TICK_STREAM_H_
