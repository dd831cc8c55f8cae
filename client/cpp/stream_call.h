#ifndef ROADLENS_CLIENT_CPP_STREAM_CALL_H_
#define ROADLENS_CLIENT_CPP_STREAM_CALL_H_

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "client/cpp/connection.h"

namespace roadlens::client {

// One StreamTicks call. It writes on a thread of its own, since a write can
// wait for a server that in turn waits for its results to be read. Put is
// thread-safe; the rest is for one thread. Destroying it cancels the call.
class StreamCall {
 public:
  StreamCall(const Connection& connection, const std::string& route);
  StreamCall(const StreamCall&) = delete;
  ~StreamCall();

  // Sends `open` and waits for the answer.
  absl::Status Open(v1::OpenStream open);
  // Never waits. If the call has broken, Next says why.
  void Put(v1::StreamRequest request);
  // The next result, with its images whole. An error has ended the call.
  absl::StatusOr<v1::TickResult> Next();
  // Ends the call once the server has answered all that was put.
  absl::Status Finish();

 private:
  void WriteAll();
  absl::Status Read(v1::StreamResponse::ResponseCase expected,
                    v1::StreamResponse& response);

  grpc::ClientContext context_;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::StreamRequest, v1::StreamResponse>>
      stream_;
  std::optional<absl::Status> outcome_;  // Set once the call has ended.
  std::mutex mutex_;                     // Guards the next two.
  std::deque<v1::StreamRequest> queue_;
  bool finishing_ = false;
  std::condition_variable changed_;
  std::thread writer_;
};

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_STREAM_CALL_H_
