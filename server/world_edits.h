#ifndef ROADLENS_SERVER_WORLD_EDITS_H_
#define ROADLENS_SERVER_WORLD_EDITS_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "render/edits/override_cache.h"
#include "roadlens/v1/assets.pb.h"
#include "server/edit_totals.h"

namespace roadlens::server {

// One world's asset edits, both as they were sent and as they are drawn. Not
// thread-safe.
class WorldEdits {
 public:
  // `totals` must outlive it.
  WorldEdits(const std::vector<render::MaterialPtr>& sources,
             EditTotals& totals)
      : cache_(sources), totals_(totals) {}
  WorldEdits(const WorldEdits&) = delete;
  ~WorldEdits();

  // Adds `edits` to the earlier ones, or on an error changes nothing.
  absl::Status Apply(const v1::AssetEdits& edits, bool restore_all);

  const render::OverrideCache& cache() const { return cache_; }
  size_t sent_bytes() const;  // Of the textures.
  // Edits that take a fresh world to where this one is.
  void Save(v1::AssetEdits& edits) const;

 private:
  render::OverrideCache cache_;
  EditTotals& totals_;
  int64_t claimed_bytes_ = 0;
  // The cache reads its pixels from these.
  std::map<std::string, std::shared_ptr<const v1::TextureEdit>> textures_;
  std::map<std::string, v1::MaterialEdit> materials_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORLD_EDITS_H_
