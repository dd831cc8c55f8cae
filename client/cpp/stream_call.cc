#include "client/cpp/stream_call.h"

#include <utility>

namespace roadlens::client {

StreamCall::StreamCall(const Connection& connection, const std::string& route) {
  connection.Address(route, context_);
  stream_ = connection.stub().StreamTicks(&context_);
  writer_ = std::thread([this] { WriteAll(); });
}

StreamCall::~StreamCall() {
  context_.TryCancel();
  Finish().IgnoreError();
}

absl::Status StreamCall::Open(v1::OpenStream open) {
  v1::StreamRequest request;
  *request.mutable_open() = std::move(open);
  Put(std::move(request));
  v1::StreamResponse response;
  return Read(v1::StreamResponse::kOpened, response);
}

void StreamCall::Put(v1::StreamRequest request) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(request));
  }
  changed_.notify_one();
}

absl::StatusOr<v1::TickResult> StreamCall::Next() {
  v1::StreamResponse response;
  absl::Status status = Read(v1::StreamResponse::kResult, response);
  if (!status.ok()) return status;
  v1::TickResult result = std::move(*response.mutable_result());
  for (uint32_t i = 0; i < result.chunk_count(); ++i) {
    status = Read(v1::StreamResponse::kChunk, response);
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

absl::Status StreamCall::Finish() {
  if (outcome_) return *outcome_;
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_one();
  for (v1::StreamResponse unread; stream_->Read(&unread);) {
  }
  writer_.join();
  return outcome_.emplace(ToStatus(stream_->Finish(), context_));
}

void StreamCall::WriteAll() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finishing_ || !queue_.empty(); });
    if (queue_.empty()) break;
    const v1::StreamRequest request = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    if (!stream_->Write(request)) return;
  }
  stream_->WritesDone();
}

absl::Status StreamCall::Read(v1::StreamResponse::ResponseCase expected,
                              v1::StreamResponse& response) {
  if (outcome_ || !stream_->Read(&response)) {
    const absl::Status status = Finish();
    return status.ok() ? Unreachable("the server ended the stream") : status;
  }
  return response.response_case() == expected
             ? absl::OkStatus()
             : absl::InternalError("the server sent a message out of turn");
}

}  // namespace roadlens::client
