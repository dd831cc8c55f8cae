#include "render/assets/files.h"

#include <fstream>
#include <limits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/digest.h"
#include "core/status.h"

namespace roadlens::render {
namespace {

namespace fs = std::filesystem;

// Unlike Quoted, this keeps the end, where a file's name is.
std::string QuotedPath(absl::string_view path) {
  return absl::StrCat("\"", absl::Utf8SafeCEscape(path), "\"");
}

absl::Status Absent(const std::string& path) {
  return absl::NotFoundError(absl::StrCat(QuotedPath(path), " is absent"));
}

}  // namespace

absl::Status Corrupt(absl::string_view name, absl::string_view problem) {
  return absl::DataLossError(
      absl::StrCat("asset ", QuotedPath(name), ": ", problem));
}

absl::StatusOr<std::string> ReadWhole(const fs::path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) return Absent(path);
  // The decoders count bytes in an int.
  if (size > std::numeric_limits<int>::max())
    return Corrupt(path.string(), "it is over the limit of 2 GiB");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(bytes.data(), std::ssize(bytes)))
    return Corrupt(path.string(), "it cannot be read");
  return bytes;
}

absl::StatusOr<fs::path> CacheFolder::Locate(const std::string& path) const {
  const auto leaves = [](const fs::path& relative) {
    return relative.empty() || relative.is_absolute() ||
           *relative.begin() == "..";
  };
  if (absl::StrContains(path, '\0') ||
      leaves(fs::path(path).lexically_normal()))
    return Corrupt(path, "the path leaves the cache");
  std::error_code error;
  const fs::path root = fs::canonical(root_, error);
  if (error) return Absent(path);
  fs::path real = fs::canonical(root / path, error);
  if (error) return Absent(path);
  if (leaves(real.lexically_relative(root)))
    return Corrupt(path, "a link in the path leaves the cache");
  return real;
}

absl::StatusOr<FileBytes> CacheFolder::Read(const std::string& path) const {
  ASSIGN_OR_RETURN(const fs::path real, Locate(path));
  ASSIGN_OR_RETURN(std::string bytes, ReadWhole(real));
  digest_ += Digest().Add(path, bytes).value();
  return FileBytes{path, std::move(bytes)};
}

}  // namespace roadlens::render
