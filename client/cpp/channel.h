#ifndef ROADLENS_CLIENT_CPP_CHANNEL_H_
#define ROADLENS_CLIENT_CPP_CHANNEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/options.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roadlens::client {

// The bytes of a file that fits in a message.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// The token that `options` give; empty if none. No error quotes it.
absl::StatusOr<std::string> ReadToken(const Options& options);

// A channel with the TLS of `options` and no limit on the size of a reply. It
// connects on first use.
absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(
    const std::string& address, const Options& options);

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_CHANNEL_H_
