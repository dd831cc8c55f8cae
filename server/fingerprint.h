#ifndef ROADLENS_SERVER_FINGERPRINT_H_
#define ROADLENS_SERVER_FINGERPRINT_H_

#include <string>

#include "absl/status/status.h"

namespace roadlens {
namespace render {
class Registry;
}  // namespace render
namespace v1 {
class Fingerprint;
}  // namespace v1
}  // namespace roadlens

namespace roadlens::server {

// The linker's hash of this program, and the version of the C library, whose
// mathematics decides the last bit of a pixel.
const std::string& BuildId();

// What decides this server's bytes. `assets` is null if it has none.
v1::Fingerprint OwnFingerprint(const render::Registry* assets);

// FailedPrecondition, with the reason FINGERPRINT_MISMATCH, naming the first
// part of a checkpoint's fingerprint that is not this server's.
absl::Status CheckFingerprint(const v1::Fingerprint& given,
                              const render::Registry* assets);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_FINGERPRINT_H_
