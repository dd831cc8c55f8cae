#include "server/reply_bytes.h"

#include <atomic>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "google/protobuf/io/coded_stream.h"
#include "roadlens/v1/sensor_service.pb.h"

namespace roadlens::server {
namespace {

// gRPC frees a slice on any thread. Its reference count orders that after our
// writes, but ThreadSanitizer cannot see inside it; the flag says the same.
struct Owner {
  std::string bytes;
  std::atomic<bool> handed_over = false;
};

void Free(void* pointer) {
  const std::unique_ptr<Owner> owner(static_cast<Owner*>(pointer));
  std::ignore = owner->handed_over.load(std::memory_order_acquire);
}

// Fields may come in any order, so each message is written without the field
// that leads to images, and that field follows.
class Pieces {
 public:
  void Put(std::string bytes) {
    size_ += bytes.size();
    auto* owner = new Owner{std::move(bytes)};
    slices_.emplace_back(owner->bytes.data(), owner->bytes.size(), Free, owner);
    owner->handed_over.store(true, std::memory_order_release);
  }
  // An Image or an ImageChunk.
  template <typename Image>
  requires requires { Image::kDataFieldNumber; }
  void Put(Image& image) {
    std::string data = std::exchange(*image.mutable_data(), {});
    Put(image.SerializeAsString());
    if (!data.empty()) PutField(Image::kDataFieldNumber, std::move(data));
  }
  void Put(v1::Shot& shot) {
    PutWith(shot, v1::Shot::kImagesFieldNumber, *shot.mutable_images());
  }
  // A CaptureResponse or a TickResult.
  template <typename Shots>
  requires requires { Shots::kShotsFieldNumber; }
  void Put(Shots& reply) {
    PutWith(reply, Shots::kShotsFieldNumber, *reply.mutable_shots());
  }

  template <typename Value>
  void PutField(uint32_t number, Value&& value) {
    using google::protobuf::io::CodedOutputStream;
    constexpr uint32_t kLengthDelimited = 2;
    const size_t place = slices_.size();
    const size_t start = size_;
    slices_.emplace_back();
    Put(std::forward<Value>(value));
    uint8_t header[16];
    uint8_t* end = CodedOutputStream::WriteTagToArray(
        number << 3 | kLengthDelimited, header);
    end = CodedOutputStream::WriteVarint64ToArray(size_ - start, end);
    slices_[place] = grpc::Slice(header, end - header);
    size_ += end - header;
  }

  grpc::ByteBuffer Join() const { return {slices_.data(), slices_.size()}; }

 private:
  template <typename Children>
  void PutWith(google::protobuf::Message& parent, uint32_t number,
               Children& field) {
    Children children;
    children.Swap(&field);
    Put(parent.SerializeAsString());
    for (auto& child : children) PutField(number, child);
  }

  std::vector<grpc::Slice> slices_;
  size_t size_ = 0;
};

}  // namespace

grpc::ByteBuffer TakeBytes(google::protobuf::Message& reply) {
  Pieces pieces;
  auto* streamed = dynamic_cast<v1::StreamResponse*>(&reply);
  if (streamed != nullptr && streamed->has_result()) {
    pieces.PutField(v1::StreamResponse::kResultFieldNumber,
                    *streamed->mutable_result());
  } else if (streamed != nullptr && streamed->has_chunk()) {
    pieces.PutField(v1::StreamResponse::kChunkFieldNumber,
                    *streamed->mutable_chunk());
  } else if (auto* captured = dynamic_cast<v1::CaptureResponse*>(&reply)) {
    pieces.Put(*captured);
  } else if (auto* shot = dynamic_cast<v1::Shot*>(&reply)) {
    pieces.Put(*shot);
  } else {
    pieces.Put(reply.SerializeAsString());
  }
  return pieces.Join();
}

}  // namespace roadlens::server
