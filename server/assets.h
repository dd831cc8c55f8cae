#ifndef ROADLENS_SERVER_ASSETS_H_
#define ROADLENS_SERVER_ASSETS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "render/assets/registry.h"

namespace roadlens::server {

// The operator's assets, if there are any. Thread-safe once it is open.
class Assets {
 public:
  static absl::StatusOr<Assets> Open(const std::string& manifest,
                                     const std::string& cache);

  // Null without any.
  const render::Registry* registry() const { return registry_.get(); }

  // Reads the town package `name`, which a town's build then finds in use. The
  // registry would let a procedural town stand in for one that it lacks; this
  // is NotFound, with the reason ASSET_NOT_FOUND, and says why.
  absl::StatusOr<std::shared_ptr<const render::Package>> Package(
      const std::string& name) const;

 private:
  std::unique_ptr<const render::Registry> registry_;
  std::vector<std::string> packages_;  // Those that the manifest binds.
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_ASSETS_H_
