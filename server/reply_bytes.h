#ifndef ROADLENS_SERVER_REPLY_BYTES_H_
#define ROADLENS_SERVER_REPLY_BYTES_H_

#include <grpcpp/support/byte_buffer.h>

#include "google/protobuf/message.h"

namespace roadlens::server {

// The wire form of `reply`. Its shots' images are moved there and not copied,
// which leaves it without them.
grpc::ByteBuffer TakeBytes(google::protobuf::Message& reply);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_REPLY_BYTES_H_
