#include "render/assets/manifest.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/check.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

using Json = nlohmann::json;

// By AssetKind.
constexpr std::array<const char*, 4> kKinds = {"texture_set", "hdri", "model",
                                               "town"};
constexpr std::array<const char*, 4> kMainRoles = {"albedo", "hdri", "model",
                                                   "model"};

// Null if `object` is no object or lacks it.
const Json& Member(const Json& object, const char* name) {
  static const Json none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

absl::Status Bad(absl::string_view field, const Json& value,
                 absl::string_view expected) {
  const std::string found = value.is_string() ? Quoted(value.get<std::string>())
                            : value.is_null() ? "missing"
                            : value.is_structured()
                                ? absl::StrCat("an ", value.type_name())
                                : value.dump();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is ", found, "; expected ", expected));
}

absl::StatusOr<std::string> Text(const Json& object, const char* name) {
  const Json& value = Member(object, name);
  if (!value.is_string()) return Bad(name, value, "a string");
  return value.get<std::string>();
}

template <size_t kCount>
absl::StatusOr<int> Choice(const Json& object, const char* name,
                           const std::array<const char*, kCount>& choices) {
  const Json& value = Member(object, name);
  for (size_t i = 0; i < kCount; ++i) {
    if (value == choices[i]) return static_cast<int>(i);
  }
  return Bad(name, value,
             absl::StrCat("one of ", absl::StrJoin(choices, ", ")));
}

absl::StatusOr<AssetEntry::File> ReadFile(const Json& given) {
  AssetEntry::File file;
  ASSIGN_OR_RETURN(file.role, Text(given, "role"));
  ASSIGN_OR_RETURN(file.path, Text(given, "path"));
  if (file.path.empty() || file.path[0] == '/' ||
      absl::StrContains(file.path, ".."))
    return Bad("path", file.path, "a relative path inside the cache");
  return file;
}

absl::Status ReadFiles(const Json& files, AssetEntry& entry) {
  if (!files.is_array()) return Bad("files", files, "an array");
  for (const Json& given : files) {
    ASSIGN_OR_RETURN(AssetEntry::File file, ReadFile(given));
    if (file.role != "archive") {
      entry.files.push_back(std::move(file));
      continue;
    }
    const Json& members = Member(given, "extract");
    if (!members.is_array()) return Bad("extract", members, "an array");
    for (const Json& member : members) {
      ASSIGN_OR_RETURN(entry.files.emplace_back(), ReadFile(member));
    }
  }
  const char* role = kMainRoles[static_cast<int>(entry.kind)];
  if (entry.PathOf(role) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("no file has the role ", role));
}

absl::Status ReadCredit(const Json& given, Credit& credit) {
  ASSIGN_OR_RETURN(credit.id, Text(given, "id"));
  ASSIGN_OR_RETURN(credit.author, Text(given, "author"));
  ASSIGN_OR_RETURN(credit.source, Text(given, "source"));
  constexpr std::array<const char*, 2> kLicenses = {"CC0-1.0", "CC-BY-4.0"};
  ASSIGN_OR_RETURN(const int license, Choice(given, "license", kLicenses));
  credit.license = kLicenses[license];
  credit.title = Text(given, "title").value_or(credit.id);
  credit.changes = Text(given, "changes").value_or("");
  return absl::OkStatus();
}

absl::Status ReadEntry(const Json& given, AssetEntry& entry) {
  RETURN_IF_ERROR(ReadCredit(given, entry.credit));
  ASSIGN_OR_RETURN(const int kind, Choice(given, "kind", kKinds));
  entry.kind = static_cast<AssetKind>(kind);
  if (entry.kind == AssetKind::kTextureSet) {
    const Json& tile = Member(given, "tile_meters");
    if (!tile.is_number()) return Bad("tile_meters", tile, "a number");
    entry.tile_m = tile.get<double>();
    RETURN_IF_ERROR(CheckRange("tile_meters", entry.tile_m, 1e-3, 1e4));
  } else if (entry.kind == AssetKind::kModel) {
    constexpr std::array<const char*, 4> kAxes = {"+x", "-x", "+z", "-z"};
    ASSIGN_OR_RETURN(const int axis, Choice(given, "forward", kAxes));
    entry.forward = Vec2(0);
    entry.forward[axis / 2] = axis % 2 == 0 ? 1 : -1;
  }
  return ReadFiles(Member(given, "files"), entry);
}

std::optional<AssetKind> KindForKey(const std::string& key) {
  const std::string family = key.substr(0, key.find('.'));
  if (family == "surface" || family == "ground" || family == "facade")
    return AssetKind::kTextureSet;
  if (family == "sky") return AssetKind::kHdri;
  if (family == "town") return AssetKind::kTown;
  if (family == "tree" || family == "vehicle" || family == "walker" ||
      family == "static")
    return AssetKind::kModel;
  return std::nullopt;
}

absl::Status ReadBindings(const Json& bindings,
                          const std::map<std::string, int>& index_by_id,
                          Manifest& manifest) {
  if (bindings.is_null()) return absl::OkStatus();
  if (!bindings.is_object()) return Bad("bindings", bindings, "an object");
  for (auto binding = bindings.begin(); binding != bindings.end(); ++binding) {
    int& index = manifest.bindings[binding.key()] = Manifest::kNull;
    if (binding->is_null()) continue;
    const std::string field = "binding " + Quoted(binding.key());
    const auto found = binding->is_string()
                           ? index_by_id.find(binding->get<std::string>())
                           : index_by_id.end();
    if (found == index_by_id.end())
      return Bad(field, *binding, "an entry's id, or null");
    index = found->second;
    const std::optional<AssetKind> kind = KindForKey(binding.key());
    if (kind && *kind != manifest.entries[index].kind) {
      return Bad(field, *binding,
                 absl::StrCat("an entry of the kind ",
                              kKinds[static_cast<int>(*kind)]));
    }
  }
  return absl::OkStatus();
}

absl::Status Read(const Json& root, Manifest& manifest) {
  if (Member(root, "format") != 1)
    return Bad("format", Member(root, "format"), "1");
  const Json& entries = Member(root, "entries");
  if (!entries.is_array()) return Bad("entries", entries, "an array");
  std::map<std::string, int> index_by_id;
  for (const Json& given : entries) {
    const int index = static_cast<int>(manifest.entries.size());
    AssetEntry& entry = manifest.entries.emplace_back();
    absl::Status status = ReadEntry(given, entry);
    if (status.ok() && !index_by_id.emplace(entry.credit.id, index).second)
      status = Bad("id", entry.credit.id, "one that no other entry has");
    if (!status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("entry ", index, " ",
                                                     Quoted(entry.credit.id),
                                                     ": ", status.message()));
    }
  }
  return ReadBindings(Member(root, "bindings"), index_by_id, manifest);
}

}  // namespace

const std::string* AssetEntry::PathOf(const std::string& role) const {
  const auto found = std::ranges::find(files, role, &File::role);
  return found == files.end() ? nullptr : &found->path;
}

absl::StatusOr<Manifest> ParseManifest(const FileBytes& file) {
  Manifest manifest;
  try {
    const absl::Status status = Read(Json::parse(file.bytes), manifest);
    if (!status.ok()) return Corrupt(file.name, status.message());
  } catch (const Json::exception& error) {
    return Corrupt(file.name, error.what());
  }
  return manifest;
}

}  // namespace roadlens::render
