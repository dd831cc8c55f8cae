#ifndef ROADLENS_SERVER_CACHE_H_
#define ROADLENS_SERVER_CACHE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace roadlens::server {

// Immutable values that are costly to build, shared by key. A value stays while
// anyone holds it. Of the others, Trim and each build keep only the
// `idle_capacity` most recently used. Thread-safe.
template <class Key, class Value>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit Cache(int idle_capacity) : idle_capacity_(idle_capacity) {}

  // Null if the value is absent or still being built.
  Pointer Find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    found->second->last_use = ++uses_;
    return found->second->value;
  }

  // Callers with the same key wait for one build; other keys are not held up.
  // A failure is not remembered, so the next caller tries its own `build`.
  absl::StatusOr<Pointer> FindOrBuild(
      const Key& key, absl::FunctionRef<absl::StatusOr<Pointer>()> build) {
    const std::shared_ptr<Entry> entry = EntryFor(key);
    const std::lock_guard building(entry->build_mutex);
    if (Pointer value = Find(key)) return value;
    absl::StatusOr<Pointer> built = build();
    std::vector<Pointer> evicted;  // Freed after the lock is released.
    const std::lock_guard lock(mutex_);
    if (built.ok()) entry->value = *built;
    entry->last_use = ++uses_;
    evicted = Evict();
    return built;
  }

  void Trim() {
    std::vector<Pointer> evicted;  // Freed after the lock is released.
    const std::lock_guard lock(mutex_);
    evicted = Evict();
  }

 private:
  struct Entry {
    std::mutex build_mutex;
    Pointer value;
    uint64_t last_use = 0;
  };

  std::shared_ptr<Entry> EntryFor(const Key& key) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Entry>& entry = entries_[key];
    if (!entry) entry = std::make_shared<Entry>();
    return entry;
  }

  std::vector<Pointer> Evict() {
    std::vector<Entry*> idle;
    for (const auto& [key, entry] : entries_) {
      if (entry.use_count() == 1 && entry->value.use_count() == 1) {
        idle.push_back(entry.get());
      }
    }
    std::ranges::sort(idle, std::greater(), &Entry::last_use);
    std::vector<Pointer> evicted;
    for (size_t i = idle_capacity_; i < idle.size(); ++i) {
      evicted.push_back(std::move(idle[i]->value));
    }
    std::erase_if(entries_, [](const auto& item) {
      return item.second.use_count() == 1 && !item.second->value;
    });
    return evicted;
  }

  const int idle_capacity_;
  std::mutex mutex_;  // Guards all below, and each entry's value and last_use.
  std::map<Key, std::shared_ptr<Entry>> entries_;
  uint64_t uses_ = 0;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_CACHE_H_
