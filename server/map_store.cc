#include "server/map_store.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <initializer_list>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/cancel.h"
#include "core/status.h"
#include "map/reader.h"
#include "render/town/limits.h"
#include "server/errors.h"
#include "server/log.h"

namespace roadlens::server {
namespace {

using MapPointer = std::shared_ptr<const LoadedMap>;
using StagePointer = std::shared_ptr<const render::Stage>;

void Warn(const std::string& line) { Log(LogLevel::kWarning, line); }

std::string ContentHash(absl::string_view bytes) {
  constexpr size_t kPieceBytes = 1 << 20;
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes) {
    CancellationPoint();
    const absl::string_view piece = bytes.substr(at, kPieceBytes);
    EVP_DigestUpdate(hash.get(), piece.data(), piece.size());
  }
  std::array<char, SHA256_DIGEST_LENGTH> digest;
  EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(digest.data()),
                  nullptr);
  return absl::BytesToHexString({digest.data(), digest.size()});
}

// Adds the flag of whichever of `limits` a refusal starts by naming.
absl::Status NameFlag(const absl::Status& status,
                      std::initializer_list<Limit> limits) {
  if (!absl::IsResourceExhausted(status)) return status;
  for (const Limit& limit : limits) {
    if (!absl::StartsWith(status.message(), limit.flag)) continue;
    return WithReason(absl::ResourceExhaustedError(absl::StrCat(
                          status.message(), " (--", limit.flag, ")")),
                      "LIMIT_EXCEEDED");
  }
  return status;
}

// Tells a client when raising its own budget cannot help.
absl::Status MentionCeiling(const absl::Status& status,
                            const map::BuildWork& budget,
                            const map::BuildWork& ceiling) {
  if (!absl::IsResourceExhausted(status)) return status;
  for (const auto& [counter, name] : map::BuildWork::kResources) {
    if (budget.*counter == ceiling.*counter &&
        absl::StartsWith(status.message(), name)) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "%s (the server's ceiling: see --%s)", status.message(), name));
    }
  }
  return status;
}

}  // namespace

MapStore::MapStore(const Limits& limits, Workers& workers, Memory& memory)
    : limits_(limits),
      workers_(workers),
      memory_(memory),
      maps_(limits.idle_maps.value),
      towns_(limits.idle_towns.value) {
  ContentHash("");  // OpenSSL takes milliseconds to set itself up.
}

absl::Status MapStore::OpenAssets(const std::string& manifest,
                                  const std::string& cache) {
  return workers_.Run([&]() -> absl::Status {
    ASSIGN_OR_RETURN(assets_, render::Registry::Open(manifest, cache, Warn));
    memory_.KeepWhatIsResident();
    return absl::OkStatus();
  });
}

absl::StatusOr<MapPointer> MapStore::BuildMap(const std::string& id,
                                              absl::string_view xodr,
                                              const map::BuildWork& budget) {
  int64_t bytes = 0;
  RETURN_IF_ERROR(workers_.Run([&] {
    bytes = map::EstimateLoadBytes(xodr);
    return absl::OkStatus();
  }));
  const auto loaded = std::make_shared<LoadedMap>();
  loaded->id = id;
  const absl::Status status =
      memory_.Build(bytes, "the map", workers_, [&]() -> absl::Status {
        ASSIGN_OR_RETURN(loaded->map,
                         map::Map::Load(xodr, budget, limits_.xml_depth.value));
        return absl::OkStatus();
      });
  if (absl::IsInvalidArgument(status)) return WithReason(status, "INVALID_MAP");
  RETURN_IF_ERROR(NameFlag(status, {limits_.xml_depth}));
  int index = 0;
  for (const map::Signal& signal : loaded->map->signals()) {
    loaded->signal_by_handle[signal.handle] = index++;
  }
  return loaded;
}

absl::StatusOr<MapPointer> MapStore::Load(absl::string_view xodr,
                                          map::BuildWork budget) {
  RETURN_IF_ERROR(
      CheckSize("bytes of opendrive", xodr.size(), limits_.map_bytes));
  const map::BuildWork& ceiling = limits_.build_ceiling;
  for (const auto& [counter, name] : map::BuildWork::kResources) {
    RETURN_IF_ERROR(CheckLimit(name, budget.*counter));
    budget.*counter = std::min(budget.*counter, ceiling.*counter);
  }
  ASSIGN_OR_RETURN(const Lease place, workers_.Admit());
  std::string id;
  RETURN_IF_ERROR(workers_.Run([&] {
    id = ContentHash(xodr);
    return absl::OkStatus();
  }));
  absl::StatusOr<MapPointer> loaded =
      maps_.FindOrBuild(id, [&] { return BuildMap(id, xodr, budget); });
  RETURN_IF_ERROR(MentionCeiling(
      loaded.ok() ? (*loaded)->map->CheckBudget(budget) : loaded.status(),
      budget, ceiling));
  return loaded;
}

absl::StatusOr<MapPointer> MapStore::Find(const std::string& id) {
  if (MapPointer map = maps_.Find(id)) return map;
  return WithReason(absl::NotFoundError(absl::StrCat(
                        "map_id ", Quoted(id), " is not loaded; call LoadMap")),
                    "MAP_NOT_LOADED");
}

absl::StatusOr<StagePointer> MapStore::BuildTown(
    const map::Map& map, const render::TownSettings& settings) {
  if (assets_ == nullptr && !settings.package.empty()) {
    Warn(absl::StrCat(Quoted("town." + settings.package),
                      " is procedural: the server has no --assets"));
  }
  const render::TownLimits limits = {.road_km = limits_.road_km.value,
                                     .town_km = limits_.town_km.value,
                                     .detail = limits_.town_detail.value};
  const auto explain = [&](const absl::Status& status) {
    if (!absl::IsResourceExhausted(status)) return status;
    return WithReason(NameFlag(status, {limits_.road_km, limits_.town_km,
                                        limits_.town_detail}),
                      "LIMIT_EXCEEDED");
  };
  int64_t bytes = 0;
  RETURN_IF_ERROR(explain(workers_.Run([&]() -> absl::Status {
    ASSIGN_OR_RETURN(bytes, render::EstimateTownBytes(map, settings, limits));
    return absl::OkStatus();
  })));
  StagePointer stage;
  RETURN_IF_ERROR(memory_.Build(bytes, "the town", workers_, [&] {
    auto town = render::BuildTown(map, settings, assets_.get(), limits);
    if (town.ok()) {
      stage = std::make_shared<render::Stage>(*town, assets_.get(),
                                              settings.package);
    }
    return explain(town.status());
  }));
  return stage;
}

absl::Status MapStore::CheckPackage(const std::string& name) const {
  const absl::Status status =
      assets_ == nullptr
          ? absl::NotFoundError("it was started without --assets")
          : assets_->CheckPackage(name);
  if (status.ok()) return status;
  return WithReason(WithContext(absl::StrCat("package is ", Quoted(name),
                                             ", and the server has no ",
                                             Quoted("town." + name)),
                                status),
                    "ASSET_NOT_FOUND");
}

absl::StatusOr<StagePointer> MapStore::Town(
    const LoadedMap& map, const render::TownSettings& settings) {
  if (StagePointer stage = towns_.Find({map.id, settings})) return stage;
  ASSIGN_OR_RETURN(const Lease place, workers_.Admit());
  return towns_.FindOrBuild({map.id, settings},
                            [&] { return BuildTown(*map.map, settings); });
}

bool MapStore::EvictOne() {
  return towns_.OldestIdleUse() <= maps_.OldestIdleUse() ? towns_.EvictOne()
                                                         : maps_.EvictOne();
}

}  // namespace roadlens::server
