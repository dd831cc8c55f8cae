#ifndef ROADLENS_MAP_MEMORY_H_
#define ROADLENS_MAP_MEMORY_H_

// Hints that change only speed. On a large map, most of a query's time goes on
// waiting for memory.

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace roadlens::map {

inline constexpr size_t kHugePageBytes = 2 << 20;

// Asks for `object` to be brought into the cache.
template <class T>
[[gnu::always_inline]] inline void Prefetch(const T& object) {
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (size_t byte = 0; byte < sizeof(T); byte += 64)
    __builtin_prefetch(bytes + byte);
  __builtin_prefetch(bytes + sizeof(T) - 1);
}

// Asks for huge pages wherever whole ones fit in the range.
inline void AdviseHugePages(void* start, size_t bytes) {
  const size_t skip = -reinterpret_cast<uintptr_t>(start) % kHugePageBytes;
  if (bytes < skip + kHugePageBytes) return;
  madvise(static_cast<char*>(start) + skip,
          (bytes - skip) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

template <class T>
void ReserveOnHugePages(std::vector<T>& items, size_t count) {
  items.reserve(count);
  AdviseHugePages(items.data(), count * sizeof(T));
}

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_MEMORY_H_
