#ifndef ROADLENS_RENDER_ASSETS_FILES_H_
#define ROADLENS_RENDER_ASSETS_FILES_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace roadlens::render {

// A file, or a part of one.
struct FileBytes {
  std::string name;  // For messages.
  std::string bytes;
};

// DataLoss, saying "asset `name`: `problem`".
absl::Status Corrupt(absl::string_view name, absl::string_view problem);

// NotFound unless `path` is a regular file; DataLoss if it is unreadable, or 2
// GiB or more.
absl::StatusOr<std::string> ReadWhole(const std::filesystem::path& path);

// The only door to the asset cache. Paths are relative to it.
class CacheFolder {
 public:
  explicit CacheFolder(std::filesystem::path root) : root_(std::move(root)) {}

  // NotFound if the file is absent; DataLoss if its path leads out of the
  // folder, even through a link.
  absl::StatusOr<std::filesystem::path> Locate(const std::string& path) const;
  absl::StatusOr<FileBytes> Read(const std::string& path) const;

  // Of the names and bytes of all that has been read, in any order.
  uint64_t digest() const { return digest_; }

 private:
  std::filesystem::path root_;
  mutable std::atomic<uint64_t> digest_ = 0;
};

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ASSETS_FILES_H_
