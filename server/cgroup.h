#ifndef ROADLENS_SERVER_CGROUP_H_
#define ROADLENS_SERVER_CGROUP_H_

#include <cstdint>
#include <optional>
#include <string>

// What Linux's control groups, v1 or v2, allow this process: the tightest limit
// of its group and of those above it, or nullopt if none has one. `root` is put
// in front of /proc and /sys.

namespace roadlens::server {

std::optional<double> CgroupCores(const std::string& root = "");
std::optional<int64_t> CgroupMemoryBytes(const std::string& root = "");

// The smaller of the CPU affinity and the quota, which is rounded up.
int UsableCores(const std::string& root = "");

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CGROUP_H_
