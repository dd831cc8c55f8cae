#include "server/files.h"

#include <array>
#include <cerrno>
#include <fstream>

namespace roadlens::server {

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  // Secrets often come through pipes, which have no size.
  std::array<char, 1 << 16> block;
  while (file.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot read the file");
  return bytes;
}

}  // namespace roadlens::server
