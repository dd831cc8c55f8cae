#ifndef ROADLENS_RENDER_ASSETS_LOADER_H_
#define ROADLENS_RENDER_ASSETS_LOADER_H_

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "render/assets/registry.h"

namespace roadlens::render {

// A manifest's entry, with the member for its kind filled in.
struct LoadedAsset {
  const AssetEntry* entry = nullptr;  // Null if nothing is bound to it.
  std::string absence;                // Says which file it lacks, if any.
  TextureSet textures;
  SkyImage sky;
  Model model;
};

// Works in parallel. Of a town, it only looks for the files.
absl::Status LoadAssets(const CacheFolder& cache,
                        std::span<LoadedAsset> assets);

absl::StatusOr<Package> LoadPackage(const CacheFolder& cache,
                                    const AssetEntry& entry);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_LOADER_H_
