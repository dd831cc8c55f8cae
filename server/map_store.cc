#include "server/map_store.h"

#include <openssl/sha.h>

#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "server/errors.h"
#include "server/limits.h"
#include "server/log.h"

namespace roadlens::server {
namespace {

using MapPointer = std::shared_ptr<const LoadedMap>;
using StagePointer = std::shared_ptr<const render::Stage>;

void Warn(const std::string& line) { Log(LogLevel::kWarning, line); }

std::string ContentHash(absl::string_view bytes) {
  std::array<char, SHA256_DIGEST_LENGTH> digest;
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString({digest.data(), digest.size()});
}

absl::StatusOr<MapPointer> Build(const std::string& id, absl::string_view xodr,
                                 const map::BuildWork& budget,
                                 Workers& workers) {
  const auto loaded = std::make_shared<LoadedMap>();
  loaded->id = id;
  const absl::Status status = workers.Run([&]() -> absl::Status {
    ASSIGN_OR_RETURN(loaded->map, map::Map::Load(xodr, budget));
    return absl::OkStatus();
  });
  if (absl::IsInvalidArgument(status)) return WithReason(status, "INVALID_MAP");
  RETURN_IF_ERROR(status);
  int index = 0;
  for (const map::Signal& signal : loaded->map->signals()) {
    loaded->signal_by_handle[signal.handle] = index++;
  }
  return loaded;
}

// Tells a client when raising its own budget cannot help.
absl::Status MentionCeiling(const absl::Status& status,
                            const map::BuildWork& budget,
                            const map::BuildWork& ceiling) {
  if (!absl::IsResourceExhausted(status)) return status;
  for (const auto& [counter, name] : map::BuildWork::kResources) {
    if (budget.*counter == ceiling.*counter &&
        absl::StrContains(status.message(), name)) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "%s (the server's ceiling: see --%s)", status.message(), name));
    }
  }
  return status;
}

}  // namespace

MapStore::MapStore(const map::BuildWork& ceiling, Workers& workers)
    : ceiling_(ceiling),
      workers_(workers),
      maps_(kIdleMaps),
      towns_(kIdleTowns) {
  ContentHash("");  // OpenSSL takes milliseconds to set itself up.
}

absl::Status MapStore::OpenAssets(const std::string& manifest,
                                  const std::string& cache) {
  return workers_.Run([&]() -> absl::Status {
    ASSIGN_OR_RETURN(assets_, render::Registry::Open(manifest, cache, Warn));
    return absl::OkStatus();
  });
}

absl::StatusOr<MapPointer> MapStore::Load(absl::string_view xodr,
                                          map::BuildWork budget) {
  RETURN_IF_ERROR(CheckSize("bytes of opendrive", xodr.size(), kMaxMapBytes));
  for (const auto& [counter, name] : map::BuildWork::kResources) {
    RETURN_IF_ERROR(CheckLimit(name, budget.*counter));
    budget.*counter = std::min(budget.*counter, ceiling_.*counter);
  }
  const std::string id = ContentHash(xodr);
  absl::StatusOr<MapPointer> loaded =
      maps_.FindOrBuild(id, [&] { return Build(id, xodr, budget, workers_); });
  RETURN_IF_ERROR(MentionCeiling(
      loaded.ok() ? (*loaded)->map->CheckBudget(budget) : loaded.status(),
      budget, ceiling_));
  return loaded;
}

absl::StatusOr<MapPointer> MapStore::Find(const std::string& id) {
  if (MapPointer map = maps_.Find(id)) return map;
  return WithReason(absl::NotFoundError(absl::StrCat(
                        "map_id ", Quoted(id), " is not loaded; call LoadMap")),
                    "MAP_NOT_LOADED");
}

absl::StatusOr<StagePointer> MapStore::Town(
    const LoadedMap& map, const render::TownSettings& settings) {
  const auto build = [&]() -> absl::StatusOr<StagePointer> {
    if (assets_ == nullptr && !settings.package.empty()) {
      Warn(absl::StrCat(Quoted("town." + settings.package),
                        " is procedural: the server has no --assets"));
    }
    StagePointer stage;
    const absl::Status status = workers_.Run([&]() -> absl::Status {
      ASSIGN_OR_RETURN(auto town,
                       render::BuildTown(*map.map, settings, assets_.get()));
      stage = std::make_shared<render::Stage>(std::move(town), assets_.get(),
                                              settings.package);
      return absl::OkStatus();
    });
    if (absl::IsResourceExhausted(status))
      return WithReason(status, "LIMIT_EXCEEDED");
    RETURN_IF_ERROR(status);
    return stage;
  };
  return towns_.FindOrBuild({map.id, settings}, build);
}

}  // namespace roadlens::server
