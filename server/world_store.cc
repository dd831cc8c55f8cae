#include "server/world_store.h"

#include <openssl/rand.h>

#include <array>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/log.h"

namespace roadlens::server {
namespace {

absl::Status WorldGone(const std::string& id) {
  return WithReason(
      absl::NotFoundError(
          absl::StrCat("world_id ", Quoted(id),
                       " was destroyed, has expired or is not on this server")),
      "WORLD_GONE");
}

}  // namespace

absl::Status WorldStore::CheckRoom() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(worlds_) < limits_.worlds.value
             ? absl::OkStatus()
             : Full("worlds", limits_.worlds);
}

absl::StatusOr<std::string> WorldStore::Add(std::shared_ptr<World> world) {
  std::array<char, 16> bits;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bits.data()), bits.size()) !=
      1) {
    return absl::InternalError("the system gave no random bytes for an id");
  }
  std::string id = absl::BytesToHexString({bits.data(), bits.size()});
  const std::lock_guard lock(mutex_);
  if (std::ssize(worlds_) >= limits_.worlds.value)
    return Full("worlds", limits_.worlds);
  worlds_[id].world = std::move(world);
  return id;
}

absl::StatusOr<std::shared_ptr<World>> WorldStore::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = worlds_.find(id);
  if (found == worlds_.end()) return WorldGone(id);
  found->second.last_use = Clock::now();
  return found->second.world;
}

absl::Status WorldStore::Remove(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto removed = worlds_.extract(id);
  lock.unlock();  // Freeing a world may take a while.
  return removed ? absl::OkStatus() : WorldGone(id);
}

absl::StatusOr<Lease> WorldStore::Keep(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = worlds_.find(id);
  if (found == worlds_.end()) return WorldGone(id);
  ++found->second.keepers;
  return Lease([this, id] {
    const std::lock_guard lock(mutex_);
    if (const auto kept = worlds_.find(id); kept != worlds_.end()) {
      --kept->second.keepers;
      kept->second.last_use = Clock::now();
    }
  });
}

void WorldStore::ExpireIdle() {
  const std::chrono::seconds lifetime(limits_.world_idle_s.value);
  if (lifetime.count() == 0) return;
  std::vector<std::shared_ptr<World>> expired;
  {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (auto at = worlds_.begin(); at != worlds_.end();) {
      Entry& entry = at->second;
      if (entry.keepers > 0 || entry.world.use_count() > 1)
        entry.last_use = now;
      if (now - entry.last_use <= lifetime) {
        ++at;
        continue;
      }
      expired.push_back(std::move(entry.world));
      at = worlds_.erase(at);
    }
    expired_ += std::ssize(expired);
  }
  if (expired.empty()) return;
  Log(LogLevel::kInfo, "idle worlds expired", {{"count", std::ssize(expired)}});
}

absl::StatusOr<Lease> WorldStore::AdmitStream() {
  const std::lock_guard lock(mutex_);
  if (streams_ >= limits_.streams.value)
    return Full("streams", limits_.streams);
  ++streams_;
  return Lease([this] {
    const std::lock_guard lock(mutex_);
    --streams_;
  });
}

void WorldStore::AddStats(BackendStats& stats) const {
  const std::lock_guard lock(mutex_);
  stats.worlds = std::ssize(worlds_);
  stats.worlds_expired = expired_;
  stats.streams = streams_;
}

}  // namespace roadlens::server
