#include "server/cgroup.h"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"

namespace roadlens::server {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool ListHolds(const std::string& commas, const std::string& name) {
  return absl::c_linear_search(Words(absl::StrSplit(commas, ',')), name);
}

// This process's group in the hierarchy of a v1 controller, or of v2 for "".
std::optional<fs::path> OwnGroup(const std::string& root,
                                 const std::string& controller) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const Words words = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (words.size() == 3 && ListHolds(words[1], controller)) return words[2];
  }
  return std::nullopt;
}

// mountinfo writes a space as \040.
std::string Unescaped(const std::string& word) {
  std::string text;
  absl::CUnescape(word, &text);
  return text;
}

// The folders of this process's group and of those above it that it can see.
std::vector<fs::path> GroupFolders(const std::string& root,
                                   const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream file(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    // ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE OPTIONS
    const Words words = absl::StrSplit(line, ' ');
    if (words.size() < 10) continue;
    const std::string& type = words[words.size() - 3];
    const bool v1 = type == "cgroup" && ListHolds(words.back(), controller);
    if (!v1 && type != "cgroup2") continue;
    const std::optional<fs::path> group = OwnGroup(root, v1 ? controller : "");
    if (!group) continue;
    // A container sees only its own part of the hierarchy.
    const fs::path below = group->lexically_relative(Unescaped(words[3]));
    if (below.empty() || *below.begin() == "..") continue;
    folders.emplace_back(root + Unescaped(words[4]));
    for (const fs::path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

// Zero stands for an absent file, and for "max".
template <class Number>
void Tighten(Number limit, std::optional<Number>& tightest) {
  if (limit > 0) tightest = std::min(limit, tightest.value_or(limit));
}

}  // namespace

std::optional<double> CgroupCores(const std::string& root) {
  std::optional<double> cores;
  for (const fs::path& folder : GroupFolders(root, "cpu")) {
    double quota_us = 0;
    double period_us = 0;
    std::ifstream(folder / "cpu.max") >> quota_us >> period_us;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(folder / "cpu.cfs_period_us") >> period_us;
    if (period_us > 0) Tighten(quota_us / period_us, cores);
  }
  return cores;
}

std::optional<int64_t> CgroupMemoryBytes(const std::string& root) {
  // v1 writes "no limit" as a number near 2^63.
  constexpr int64_t kUnlimited = int64_t{1} << 62;
  std::optional<int64_t> tightest;
  for (const fs::path& folder : GroupFolders(root, "memory")) {
    int64_t bytes = 0;
    std::ifstream(folder / "memory.max") >> bytes;
    std::ifstream(folder / "memory.limit_in_bytes") >> bytes;
    if (bytes < kUnlimited) Tighten(bytes, tightest);
  }
  return tightest;
}

int UsableCores(const std::string& root) {
  // oneTBB follows the affinity, but not the quota.
  const double affinity = tbb::info::default_concurrency();
  return static_cast<int>(
      std::ceil(std::min(affinity, CgroupCores(root).value_or(affinity))));
}

}  // namespace roadlens::server
