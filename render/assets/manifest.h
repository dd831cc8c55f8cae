#ifndef ROADLENS_RENDER_ASSETS_MANIFEST_H_
#define ROADLENS_RENDER_ASSETS_MANIFEST_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/vector.h"
#include "render/assets/files.h"

namespace roadlens::render {

// Who made an asset, and on what terms.
struct Credit {
  std::string id, title, author, source, license, changes;
};

enum class AssetKind : uint8_t { kTextureSet, kHdri, kModel, kTown };

struct AssetEntry {
  struct File {
    std::string role;
    std::string path;  // Relative to the cache.
  };

  // Of the first file with that role; null if there is none.
  const std::string* PathOf(const std::string& role) const;
  bool NeedsCredit() const { return credit.license != "CC0-1.0"; }

  Credit credit;
  AssetKind kind = AssetKind::kModel;
  // Archives are replaced by what they extract. The kind's main role is here.
  std::vector<File> files;
  double tile_m = 0;   // The side of a texture set.
  Vec2 forward{1, 0};  // A model's nose, as glTF's x and z.
};

struct Manifest {
  static constexpr int kNull = -1;

  std::vector<AssetEntry> entries;
  // To an index into `entries`, of the kind that the key calls for, or kNull.
  std::map<std::string, int> bindings;
};

// Reads format 1, which docs/assets.md describes. DataLoss names the field.
absl::StatusOr<Manifest> ParseManifest(const FileBytes& file);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_MANIFEST_H_
