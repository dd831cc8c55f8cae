#ifndef ROADLENS_SERVER_WORLD_EDITS_H_
#define ROADLENS_SERVER_WORLD_EDITS_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "render/edits/override_cache.h"
#include "roadlens/v1/assets.pb.h"

namespace roadlens::server {

// One world's asset edits, both as they were sent and as they are drawn. Not
// thread-safe.
class WorldEdits {
 public:
  explicit WorldEdits(const std::vector<render::MaterialPtr>& sources)
      : cache_(sources) {}

  // Adds `edits` to the earlier ones, or on an error changes nothing.
  absl::Status Apply(const v1::AssetEdits& edits, bool restore_all);

  const render::OverrideCache& cache() const { return cache_; }
  // Edits that take a fresh world to where this one is.
  void Save(v1::AssetEdits& edits) const;

 private:
  render::OverrideCache cache_;
  // The cache reads its pixels from these.
  std::map<std::string, std::shared_ptr<const v1::TextureEdit>> textures_;
  std::map<std::string, v1::MaterialEdit> materials_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORLD_EDITS_H_
