#ifndef ROADLENS_SERVER_CACHE_H_
#define ROADLENS_SERVER_CACHE_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/turns.h"
#include "server/call.h"
#include "server/errors.h"
#include "server/stats.h"

namespace roadlens::server {

// Immutable values that are costly to build, shared by key. A value stays while
// anyone holds it. Of the others, Trim and each build keep only the
// `idle_capacity` most recently used. Thread-safe.
template <class Key, class Value>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;
  using Clock = std::chrono::steady_clock;

  explicit Cache(int64_t idle_capacity) : idle_capacity_(idle_capacity) {}

  // Null if the value is absent or still being built.
  Pointer Find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found != entries_.end() ? Use(found->second) : nullptr;
  }

  // Callers with the same key wait for one build, which counts as cancelled
  // only when all their calls are. Other keys are not held up. A failure is not
  // remembered, so the next caller tries its own `build`.
  absl::StatusOr<Pointer> FindOrBuild(
      const Key& key, absl::FunctionRef<absl::StatusOr<Pointer>()> build) {
    const CallScope& call = CallScope::Current();
    std::vector<Pointer> evicted;  // Freed after the lock is released.
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[key];
    ++entry.callers;
    absl::StatusOr<Pointer> result = Pointer();
    while (entry.building && result.ok()) {
      built_.wait_for(lock, kPollPeriod);
      lock.unlock();
      if (absl::Status status = call.Check(); !status.ok()) result = status;
      lock.lock();
    }
    if (result.ok()) result = Use(entry);
    if (result.ok() && *result == nullptr) {
      entry.building = true;
      ++stats_.builds;
      lock.unlock();
      {
        const CallScope all(
            [&] { return entry.callers == 1 && !call.Check().ok(); });
        result = OrOutOfMemory(build);
      }
      lock.lock();
      entry.building = false;
      entry.value = result.value_or(nullptr);
      entry.last_use = Clock::now();
      built_.notify_all();
      evicted = Evict(idle_capacity_);
    }
    if (--entry.callers == 0 && entry.value == nullptr) entries_.erase(key);
    return result;
  }

  // Also notes that the values which are held now are in use.
  void Trim() {
    std::vector<Pointer> evicted;
    const std::lock_guard lock(mutex_);
    for (auto& [key, entry] : entries_) {
      if (!entry.idle()) entry.last_use = Clock::now();
    }
    evicted = Evict(idle_capacity_);
  }

  // When the next to be evicted was last used; the end of time if none is idle.
  Clock::time_point OldestIdleUse() {
    const std::lock_guard lock(mutex_);
    const auto idle = Idle();
    return idle.empty() ? Clock::time_point::max()
                        : idle.back()->second.last_use;
  }

  // Returns false if none is idle.
  bool EvictOne() {
    std::vector<Pointer> evicted;
    const std::lock_guard lock(mutex_);
    evicted = Evict(std::max<int64_t>(std::ssize(Idle()) - 1, 0));
    return !evicted.empty();
  }

  CacheStats stats() const {
    const std::lock_guard lock(mutex_);
    CacheStats stats = stats_;
    for (const auto& [key, entry] : entries_) stats.held += !!entry.value;
    return stats;
  }

 private:
  struct Entry {
    Pointer value;
    Clock::time_point last_use;
    bool building = false;
    std::atomic<int> callers = 0;  // Those in FindOrBuild.

    bool idle() const { return callers == 0 && value.use_count() == 1; }
  };
  using Entries = std::map<Key, Entry>;

  // An exception would leave the entry's callers waiting for ever.
  static absl::StatusOr<Pointer> OrOutOfMemory(
      absl::FunctionRef<absl::StatusOr<Pointer>()> build) {
    try {
      return build();
    } catch (const std::bad_alloc&) {
      return OutOfMemory();
    }
  }

  Pointer Use(Entry& entry) {
    entry.last_use = Clock::now();
    stats_.hits += entry.value != nullptr;
    return entry.value;
  }

  // The most recently used come first.
  std::vector<typename Entries::iterator> Idle() {
    std::vector<typename Entries::iterator> idle;
    for (auto at = entries_.begin(); at != entries_.end(); ++at) {
      if (at->second.idle()) idle.push_back(at);
    }
    std::ranges::sort(idle, std::greater(),
                      [](auto at) { return at->second.last_use; });
    return idle;
  }

  std::vector<Pointer> Evict(size_t keep) {
    const auto idle = Idle();
    std::vector<Pointer> evicted;
    for (size_t i = keep; i < idle.size(); ++i) {
      evicted.push_back(std::move(idle[i]->second.value));
      entries_.erase(idle[i]);
      ++stats_.evictions;
    }
    return evicted;
  }

  const int64_t idle_capacity_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable built_;
  Entries entries_;
  CacheStats stats_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CACHE_H_
