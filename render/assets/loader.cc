#include "render/assets/loader.h"

#include <map>
#include <utility>
#include <vector>

#include "core/parallel.h"
#include "core/status.h"
#include "render/assets/gltf_model.h"
#include "render/assets/hdri.h"
#include "render/assets/texture_maker.h"

namespace roadlens::render {
namespace {

// What an asset holds until its textures are made.
struct Draft {
  Gltf gltf;
  std::map<std::string, FileBytes> images_by_role;
};

absl::Status ReadFiles(const CacheFolder& cache, LoadedAsset& asset,
                       Draft& draft) {
  const AssetEntry& entry = *asset.entry;
  for (const AssetEntry::File& file : entry.files)
    RETURN_IF_ERROR(cache.Locate(file.path).status());
  if (entry.kind == AssetKind::kModel) {
    ASSIGN_OR_RETURN(draft.gltf, ReadGltf(cache, *entry.PathOf("model")));
  } else if (entry.kind == AssetKind::kHdri) {
    ASSIGN_OR_RETURN(const FileBytes file, cache.Read(*entry.PathOf("hdri")));
    ASSIGN_OR_RETURN(asset.sky, ReadHdri(file));
  } else if (entry.kind == AssetKind::kTextureSet) {
    for (const AssetEntry::File& file : entry.files) {
      ASSIGN_OR_RETURN(draft.images_by_role[file.role], cache.Read(file.path));
    }
  }
  return absl::OkStatus();
}

void RequestSet(Draft& draft, LoadedAsset& asset, TextureMaker& maker) {
  const auto image = [&](const char* role) {
    auto node = draft.images_by_role.extract(role);
    return node.empty() ? -1 : maker.AddImage(std::move(node.mapped()));
  };
  TextureSet& set = asset.textures;
  set.tile_m = asset.entry->tile_m;
  set.has_roughness = draft.images_by_role.contains("roughness");
  maker.Request({.color = image("albedo"), .occlusion = image("ao")},
                set.albedo);
  maker.Request({.kind = Texture::Kind::kData,
                 .normal = image("normal"),
                 .height = image("displacement"),
                 .roughness = image("roughness")},
                set.relief);
}

// Runs `step` on the assets that are bound and present, and gives the error of
// the first that fails, other than by lacking a file.
absl::Status ForEach(std::span<LoadedAsset> assets,
                     absl::FunctionRef<absl::Status(int)> step) {
  std::vector<absl::Status> statuses(assets.size());
  ParallelFor(static_cast<int>(assets.size()), [&](int i) {
    if (assets[i].entry == nullptr || !assets[i].absence.empty()) return;
    statuses[i] = step(i);
    if (absl::IsNotFound(statuses[i]))
      assets[i].absence =
          static_cast<std::string>(std::exchange(statuses[i], {}).message());
  });
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace

absl::Status LoadAssets(const CacheFolder& cache,
                        std::span<LoadedAsset> assets) {
  std::vector<Draft> drafts(assets.size());
  RETURN_IF_ERROR(ForEach(
      assets, [&](int i) { return ReadFiles(cache, assets[i], drafts[i]); }));
  TextureMaker maker;
  for (size_t i = 0; i < assets.size(); ++i) {
    if (assets[i].entry == nullptr || !assets[i].absence.empty()) continue;
    if (assets[i].entry->kind == AssetKind::kTextureSet)
      RequestSet(drafts[i], assets[i], maker);
    maker.Request(drafts[i].gltf);
  }
  RETURN_IF_ERROR(std::move(maker).Run());
  return ForEach(assets, [&](int i) -> absl::Status {
    const AssetEntry& entry = *assets[i].entry;
    if (entry.kind != AssetKind::kModel) return absl::OkStatus();
    ASSIGN_OR_RETURN(assets[i].model,
                     MakeModel(std::exchange(drafts[i].gltf, {}), entry));
    return absl::OkStatus();
  });
}

absl::StatusOr<Package> LoadPackage(const CacheFolder& cache,
                                    const AssetEntry& entry) {
  ASSIGN_OR_RETURN(Gltf gltf, ReadGltf(cache, *entry.PathOf("model")));
  if (gltf.parts.empty()) return Corrupt(gltf.path, "it has no triangles");
  TextureMaker maker;
  maker.Request(gltf);
  RETURN_IF_ERROR(std::move(maker).Run());
  return MakePackage(gltf, entry.credit.id);
}

}  // namespace roadlens::render
