#include "server/assets.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "render/assets/manifest.h"
#include "server/errors.h"
#include "server/log.h"

namespace roadlens::server {
namespace {

constexpr char kTownPrefix[] = "town.";

absl::Status Missing(const std::string& name, absl::string_view why) {
  return WithReason(absl::NotFoundError(absl::StrCat(
                        "package is ", Quoted(name), ", and the server has no ",
                        Quoted(kTownPrefix + name), ": ", why)),
                    "ASSET_NOT_FOUND");
}

}  // namespace

absl::StatusOr<Assets> Assets::Open(const std::string& manifest,
                                    const std::string& cache) {
  Assets assets;
  ASSIGN_OR_RETURN(
      assets.registry_,
      render::Registry::Open(manifest, cache, [](const std::string& line) {
        Log(LogLevel::kWarning, line);
      }));
  ASSIGN_OR_RETURN(std::string text, render::ReadWhole(manifest));
  ASSIGN_OR_RETURN(const render::Manifest parsed,
                   render::ParseManifest({manifest, std::move(text)}));
  for (const auto& [key, entry] : parsed.bindings) {
    absl::string_view name = key;
    if (absl::ConsumePrefix(&name, kTownPrefix) &&
        entry != render::Manifest::kNull) {
      assets.packages_.emplace_back(name);
    }
  }
  return assets;
}

absl::StatusOr<std::shared_ptr<const render::Package>> Assets::Package(
    const std::string& name) const {
  if (registry_ == nullptr)
    return Missing(name, "it was started without --assets");
  if (packages_.empty()) return Missing(name, "its manifest binds no package");
  if (std::ranges::count(packages_, name) == 0) {
    return Missing(name, absl::StrCat("its manifest's packages are ",
                                      absl::StrJoin(packages_, ", ")));
  }
  ASSIGN_OR_RETURN(auto package, registry_->PackageFor(name));
  if (package != nullptr) return package;
  return Missing(name,
                 "a file of it is not in --asset_cache; run `roadlens assets "
                 "fetch` there, and start the server again");
}

}  // namespace roadlens::server
