#include "render/assets/registry.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/blueprint.h"
#include "core/cancel.h"
#include "core/check.h"
#include "core/digest.h"
#include "core/status.h"
#include "render/assets/loader.h"

namespace roadlens::render {
namespace {

// Clients choose blueprints and town names, and may not fill the log with them.
constexpr size_t kMaxLoggedKeys = 1000;
constexpr size_t kLoggedKeyBytes = 200;

const char* SkyKey(const Weather& weather) {
  if (weather.sun_altitude_deg < 0) return "sky.night";
  if (weather.cloudiness >= 60) return "sky.overcast";
  return weather.sun_altitude_deg < 25 ? "sky.low_sun" : "sky.clear";
}

}  // namespace

struct Registry::State {
  void FallBack(const std::string& key, absl::string_view reason) {
    const std::lock_guard lock(log_mutex);
    if (logged.size() < kMaxLoggedKeys &&
        logged.insert(key.substr(0, kLoggedKeyBytes)).second)
      log(absl::StrCat(Quoted(key), " is procedural: ", reason));
  }

  // Null if it is unbound or absent.
  const LoadedAsset* Find(AssetKind kind,
                          std::initializer_list<std::string> keys) {
    for (const std::string& key : keys) {
      const auto binding = manifest.bindings.find(key);
      if (binding == manifest.bindings.end()) continue;
      if (binding->second == Manifest::kNull) break;
      const LoadedAsset& asset = assets[binding->second];
      if (asset.entry->kind != kind) break;
      if (asset.absence.empty()) return &asset;
      FallBack(key, asset.absence);
      return nullptr;
    }
    FallBack(*keys.begin(), "nothing is bound to it");
    return nullptr;
  }

  const LoadedAsset* FindModel(const ActorState& actor) {
    const std::string& id = actor.blueprint;
    const ActorClass kind = actor.actor_class;
    if (kind != ActorClass::kWalker && kind != ActorClass::kProp) {
      const std::string all = absl::StrCat("vehicle.", ClassName(kind));
      return Find(AssetKind::kModel, {id.empty() ? all : id, all, "vehicle.*"});
    }
    // Any unknown blueprint is a prop, and `static.*` does not mean those.
    const std::string all = kind == ActorClass::kWalker ? "walker.*"
                            : id.empty()                ? "static.*"
                                         : id.substr(0, id.find('.')) + ".*";
    return Find(AssetKind::kModel, {id.empty() ? all : id, all});
  }

  CacheFolder cache;
  Log log;
  Manifest manifest;
  std::vector<LoadedAsset> assets;  // By entry.
  Digest digest;

  std::mutex log_mutex;
  std::set<std::string> logged;

  std::mutex package_mutex;  // Held while one is read.
  std::map<const LoadedAsset*, std::weak_ptr<const Package>> packages;
};

Registry::Registry() = default;
Registry::~Registry() = default;

absl::StatusOr<std::unique_ptr<const Registry>> Registry::Open(
    const std::string& manifest_path, const std::string& cache_folder,
    Log log) {
  std::unique_ptr<Registry> registry(new Registry);
  registry->state_.reset(new State{CacheFolder(cache_folder), std::move(log)});
  State& state = *registry->state_;
  ASSIGN_OR_RETURN(std::string text, ReadWhole(manifest_path));
  state.digest.Add(text);
  ASSIGN_OR_RETURN(state.manifest,
                   ParseManifest({manifest_path, std::move(text)}));
  state.assets.resize(state.manifest.entries.size());
  for (const auto& [key, index] : state.manifest.bindings) {
    if (index != Manifest::kNull)
      state.assets[index].entry = &state.manifest.entries[index];
  }
  RETURN_IF_ERROR(LoadAssets(state.cache, state.assets));
  state.digest.Add(state.cache.digest());
  for (const LoadedAsset& asset : state.assets)
    state.digest.Add(asset.absence.empty());
  return registry;
}

uint64_t Registry::digest() const { return state_->digest.value(); }

const TextureSet* Registry::Textures(
    std::initializer_list<std::string> keys) const {
  const LoadedAsset* asset = state_->Find(AssetKind::kTextureSet, keys);
  return asset ? &asset->textures : nullptr;
}

const SkyImage* Registry::SkyFor(const Weather& weather) const {
  const LoadedAsset* asset = state_->Find(AssetKind::kHdri, {SkyKey(weather)});
  return asset ? &asset->sky : nullptr;
}

const Model* Registry::ModelFor(const ActorState& actor) const {
  const LoadedAsset* asset = state_->FindModel(actor);
  return asset ? &asset->model : nullptr;
}

const Model* Registry::Tree() const {
  const LoadedAsset* asset = state_->Find(AssetKind::kModel, {"tree"});
  return asset ? &asset->model : nullptr;
}

absl::Status Registry::CheckPackage(const std::string& name) const {
  std::vector<absl::string_view> names;
  for (const auto& [key, index] : state_->manifest.bindings) {
    absl::string_view bound = key;
    if (index == Manifest::kNull || !absl::ConsumePrefix(&bound, "town.") ||
        state_->assets[index].entry->kind != AssetKind::kTown) {
      continue;
    }
    const std::string& absence = state_->assets[index].absence;
    if (bound != name) {
      names.push_back(bound);
    } else if (absence.empty()) {
      return absl::OkStatus();
    } else {
      return absl::NotFoundError(
          "a file of it is not in the asset cache; run `roadlens assets fetch` "
          "there, and start the server again");
    }
  }
  return absl::NotFoundError(names.empty()
                                 ? "its manifest binds no package"
                                 : absl::StrCat("its manifest's packages are ",
                                                absl::StrJoin(names, ", ")));
}

absl::StatusOr<std::shared_ptr<const Package>> Registry::PackageFor(
    const std::string& name) const {
  const LoadedAsset* asset = state_->Find(AssetKind::kTown, {"town." + name});
  if (asset == nullptr) return nullptr;
  const auto lock = LockInterruptibly(state_->package_mutex);
  std::weak_ptr<const Package>& in_use = state_->packages[asset];
  if (std::shared_ptr<const Package> package = in_use.lock()) return package;
  absl::StatusOr<Package> loaded = LoadPackage(state_->cache, *asset->entry);
  // Its files were there at the start, so its images would be credited to it.
  if (absl::IsNotFound(loaded.status()))
    return Corrupt(*asset->entry->PathOf("model"), loaded.status().message());
  RETURN_IF_ERROR(loaded.status());
  auto package = std::make_shared<const Package>(*std::move(loaded));
  in_use = package;
  return package;
}

std::vector<MaterialPtr> Registry::ActorMaterials() const {
  std::vector<MaterialPtr> materials;
  for (const LoadedAsset& asset : state_->assets) {
    if (asset.model.levels.empty()) continue;
    const std::vector<MaterialPtr>& own = asset.model.levels[0].mesh.materials;
    materials.insert(materials.end(), own.begin(), own.end());
  }
  return materials;
}

std::vector<const Credit*> Registry::CreditsFor(const std::string& package,
                                                const Snapshot& snapshot,
                                                bool photograph) const {
  std::vector<const Credit*> credits;
  const auto owe = [&](const LoadedAsset* asset) {
    if (asset != nullptr && asset->entry->NeedsCredit() &&
        std::ranges::count(credits, &asset->entry->credit) == 0)
      credits.push_back(&asset->entry->credit);
  };
  const LoadedAsset* town =
      package.empty() ? nullptr
                      : state_->Find(AssetKind::kTown, {"town." + package});
  owe(town ? town : state_->Find(AssetKind::kModel, {"tree"}));
  for (const ActorState& actor : snapshot.actors) owe(state_->FindModel(actor));
  if (photograph) {
    owe(state_->Find(AssetKind::kHdri, {SkyKey(snapshot.weather)}));
    for (const LoadedAsset& asset : state_->assets) {
      if (town == nullptr && asset.textures.albedo != nullptr) owe(&asset);
    }
  }
  std::ranges::sort(credits, {}, &Credit::id);
  return credits;
}

}  // namespace roadlens::render
