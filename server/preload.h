#ifndef ROADLENS_SERVER_PRELOAD_H_
#define ROADLENS_SERVER_PRELOAD_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace roadlens::server {

struct Backend;
class World;

// Builds each map and its default town. A path is an OpenDRIVE file, or a
// folder of .xodr files. They stay loaded while the result is held.
absl::StatusOr<std::vector<std::shared_ptr<World>>> Preload(
    Backend& backend, const std::vector<std::string>& paths);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_PRELOAD_H_
