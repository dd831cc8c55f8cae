#include "render/assets/gltf_document.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/check.h"
#include "core/status.h"
#include "render/assets/gltf_types.h"

namespace roadlens::render {
namespace {

using Json = nlohmann::json;

constexpr std::array<absl::string_view, 2> kExtensions = {
    "KHR_texture_transform", "KHR_mesh_quantization"};

absl::StatusOr<absl::string_view> JsonChunk(absl::string_view glb) {
  constexpr size_t kHeaderBytes = 20;
  constexpr size_t kChunkHeaderBytes = 8;
  const auto word = [&](size_t at) -> size_t {
    uint32_t value = 0;
    if (at + sizeof value <= glb.size())
      std::memcpy(&value, &glb[at], sizeof value);
    return value;
  };
  const size_t length = word(8);
  const size_t json_end = kHeaderBytes + word(12);
  if (length > glb.size() || json_end > length ||
      (json_end < length &&
       json_end + kChunkHeaderBytes + word(json_end) > length))
    return absl::InvalidArgumentError("the file is cut short");
  return glb.substr(kHeaderBytes, word(12));
}

// tinygltf recurses as deep as the JSON nests, and a file that needs an
// extension may fail in it with an error that does not say so. Throws for bad
// JSON.
absl::StatusOr<Json> CheckJson(absl::string_view text) {
  constexpr int kMaxDepth = 64;
  bool too_deep = false;
  Json root = Json::parse(
      text, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        too_deep |= depth > kMaxDepth;
        return !too_deep;
      });
  if (too_deep) return absl::InvalidArgumentError("its JSON nests too deeply");
  for (const Json& extension : root.value("extensionsRequired", Json())) {
    const auto name = extension.get<std::string>();
    if (std::ranges::count(kExtensions, name) == 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("it requires the extension ", Quoted(name),
                       ", which is not supported"));
    }
  }
  RETURN_IF_ERROR(CheckGltfTypes(root));
  return root;
}

// Serves the files that a document names.
struct Neighbours {
  static bool Read(std::vector<uint8_t>* out, std::string* /*error*/,
                   const std::string& uri, void* user) {
    Neighbours& self = *static_cast<Neighbours*>(user);
    // An embedded image of another type matters only if a material uses it.
    if (absl::StartsWith(uri, "data:")) return false;
    const auto renamed = self.names_with_plus.find(uri);
    const absl::StatusOr<FileBytes> file =
        absl::StrContains(uri, "://")
            ? Corrupt(uri, "the path leaves the cache")
            : self.cache.Read(self.folder /
                              (renamed == self.names_with_plus.end()
                                   ? uri
                                   : renamed->second));
    self.status.Update(file.status());
    if (file.ok()) out->assign(file->bytes.begin(), file->bytes.end());
    return file.ok();
  }

  // tinygltf decodes a URI as a web form, in which + is a space.
  void NoteNames(const Json& items) {
    for (const Json& item : items) {
      const std::string uri = item.is_object() ? item.value("uri", "") : "";
      if (absl::StartsWith(uri, "data:") || !absl::StrContains(uri, '+'))
        continue;
      const std::string name = absl::StrReplaceAll(uri, {{"%20", " "}});
      names_with_plus[absl::StrReplaceAll(name, {{"+", " "}})] = name;
    }
  }

  const CacheFolder& cache;
  std::filesystem::path folder;
  absl::Status status;
  std::map<std::string, std::string> names_with_plus;
};

bool KeepEncoded(tinygltf::Image* image, int /*index*/, std::string* /*error*/,
                 std::string* /*warning*/, int /*width*/, int /*height*/,
                 const uint8_t* bytes, int size, void* /*user*/) {
  // A view's range has not been checked yet.
  if (image->bufferView < 0) image->image.assign(bytes, bytes + size);
  return true;
}

absl::Status Load(const std::string& bytes, Neighbours& neighbours,
                  tinygltf::Model& document) {
  const bool binary = absl::StartsWith(bytes, "glTF");
  absl::string_view json = bytes;
  if (binary) {
    ASSIGN_OR_RETURN(json, JsonChunk(bytes));
  }
  ASSIGN_OR_RETURN(const Json root, CheckJson(json));
  for (const char* list : {"buffers", "images"})
    neighbours.NoteNames(root.value(list, Json()));

  tinygltf::TinyGLTF loader;
  loader.SetImageLoader(KeepEncoded, nullptr);
  loader.SetFsCallbacks(
      {.FileExists = [](const std::string&, void*) { return true; },
       .ExpandFilePath = [](const std::string& uri, void*) { return uri; },
       .ReadWholeFile = Neighbours::Read,
       .user_data = &neighbours});
  std::string error, warning;
  const auto size = static_cast<unsigned>(bytes.size());
  if (binary ? loader.LoadBinaryFromMemory(
                   &document, &error, &warning,
                   reinterpret_cast<const uint8_t*>(bytes.data()), size)
             : loader.LoadASCIIFromString(&document, &error, &warning,
                                          bytes.data(), size, ""))
    return absl::OkStatus();
  constexpr size_t kLongestError = 300;  // It may quote a whole data URI.
  return absl::InvalidArgumentError(absl::CHexEscape(
      absl::StripAsciiWhitespace(error).substr(0, kLongestError)));
}

}  // namespace

absl::Status ParseGltf(const CacheFolder& cache, const std::string& path,
                       tinygltf::Model& document) {
  ASSIGN_OR_RETURN(const FileBytes file, cache.Read(path));
  Neighbours neighbours{cache, std::filesystem::path(path).parent_path()};
  absl::Status status;
  try {
    status = Load(file.bytes, neighbours, document);
  } catch (const std::exception& error) {
    status = absl::InvalidArgumentError(absl::CHexEscape(error.what()));
  }
  if (absl::IsDataLoss(neighbours.status)) {
    return absl::InvalidArgumentError(
        absl::StrCat("it names ", neighbours.status.message()));
  }
  return neighbours.status.ok() ? status : neighbours.status;
}

absl::Status CheckIndex(const char* what, int64_t index, size_t count) {
  if (index >= 0 && static_cast<size_t>(index) < count) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "%s %d is out of range; there are %d", what, index, count));
}

absl::StatusOr<std::span<const uint8_t>> ViewBytes(
    const tinygltf::Model& document, int view) {
  RETURN_IF_ERROR(CheckIndex("buffer view", view, document.bufferViews.size()));
  const tinygltf::BufferView& range = document.bufferViews[view];
  RETURN_IF_ERROR(CheckIndex("buffer", range.buffer, document.buffers.size()));
  const std::span<const uint8_t> bytes = document.buffers[range.buffer].data;
  if (range.byteOffset > bytes.size() ||
      range.byteLength > bytes.size() - range.byteOffset) {
    return absl::InvalidArgumentError(
        absl::StrFormat("buffer view %d runs past its buffer", view));
  }
  return bytes.subspan(range.byteOffset, range.byteLength);
}

const tinygltf::Value& MemberOf(const tinygltf::Value& object,
                                const std::string& name) {
  static const tinygltf::Value none;
  return object.Has(name) ? object.Get(name) : none;
}

std::string TextOf(const tinygltf::Value& value) {
  return value.IsString() ? value.Get<std::string>() : "";
}

absl::StatusOr<Gltf> ReadGltf(const CacheFolder& cache,
                              const std::string& path) {
  Gltf gltf{.path = path};
  const absl::Status status = [&]() -> absl::Status {
    tinygltf::Model document;
    RETURN_IF_ERROR(ParseGltf(cache, path, document));
    ASSIGN_OR_RETURN(const auto mappings, ReadSurfaces(document, gltf));
    return ReadScene(document, mappings, gltf);
  }();
  if (absl::IsInvalidArgument(status)) return Corrupt(path, status.message());
  RETURN_IF_ERROR(status);
  return gltf;
}

}  // namespace roadlens::render
