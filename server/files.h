#ifndef ROADLENS_SERVER_FILES_H_
#define ROADLENS_SERVER_FILES_H_

#include <string>

#include "absl/status/statusor.h"

namespace roadlens::server {

// The bytes of a file that the operator names. An error gives the system's
// reason but not the path, which may be a secret given in a path's place.
absl::StatusOr<std::string> ReadFile(const std::string& path);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_FILES_H_
