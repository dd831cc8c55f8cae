#ifndef ROADLENS_CLIENT_CPP_TICK_STREAM_H_
#define ROADLENS_CLIENT_CPP_TICK_STREAM_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "roadlens/v1/sensor_service.pb.h"

namespace roadlens::client {

class Session;

// Ticks in and results out, from Client::StreamTicks. Each tick gets exactly
// one result, even if the replica is lost. Destroying it cancels the call. One
// thread may Send while another Receives or Closes.
class TickStream {
 public:
  TickStream(TickStream&&) noexcept;
  TickStream& operator=(TickStream&&) noexcept;
  ~TickStream();

  // Names its world to the Client that opened it.
  const std::string& world_id() const;

  // Blocks while 64 MiB of ticks are unanswered, so read results as you go.
  // False if the stream has ended; Receive says why.
  bool Send(const v1::Tick& tick);
  // The result of the oldest tick not yet received, with its images whole. A
  // refused tick is an error here, and the stream goes on.
  absl::StatusOr<v1::TickResult> Receive();
  // Send, then Receive.
  absl::StatusOr<v1::TickResult> Step(const v1::Tick& tick);
  // Ends the stream, discarding results that were not received.
  absl::Status Close();

 private:
  friend class Client;
  class State;

  static absl::StatusOr<TickStream> Open(std::shared_ptr<Session> session,
                                         v1::OpenStream open);
  explicit TickStream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_TICK_STREAM_H_
