#ifndef ROADLENS_SERVER_REQUEST_H_
#define ROADLENS_SERVER_REQUEST_H_

#include "absl/status/status.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace grpc {
class ByteBuffer;
}  // namespace grpc

namespace roadlens::server {

struct Backend;

// Parses `bytes` and frees them. A parsed message can be a hundred times the
// size of its bytes, so its lists and its map are first held to their limits,
// and its memory is reserved. InvalidArgument if it is not such a message.
absl::Status ParseRequest(Backend& backend, grpc::ByteBuffer& bytes,
                          google::protobuf::Message& request);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_REQUEST_H_
