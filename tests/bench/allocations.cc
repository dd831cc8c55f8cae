#include "tests/bench/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace roadlens::bench {
namespace {

std::atomic<size_t> counted_bytes = SIZE_MAX;
std::atomic<int> count = 0;

void* Allocate(size_t bytes, size_t alignment) {
  if (bytes >= counted_bytes.load(std::memory_order_relaxed)) ++count;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

}  // namespace

int CountAllocations(size_t least_bytes, absl::FunctionRef<void()> work) {
  count = 0;
  counted_bytes = least_bytes;
  work();
  counted_bytes = SIZE_MAX;
  return count;
}

}  // namespace roadlens::bench

// The library's operator delete calls free, which suits these.
// NOLINTBEGIN(misc-new-delete-overloads)
void* operator new(size_t bytes) {
  return roadlens::bench::Allocate(bytes, alignof(std::max_align_t));
}
void* operator new(size_t bytes, std::align_val_t alignment) {
  return roadlens::bench::Allocate(bytes, static_cast<size_t>(alignment));
}
// NOLINTEND(misc-new-delete-overloads)
