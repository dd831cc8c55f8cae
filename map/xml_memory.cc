#include "map/xml_memory.h"

#include <cstdint>
#include <cstdlib>
#include <pugixml.hpp>

#include "map/memory.h"

namespace roadlens::map {
namespace {

// A copy of the text, and the tree of a usual file. Untouched pages are free.
constexpr size_t kBytesPerTextByte = 5;

struct Block {
  char* start = nullptr;
  size_t size = 0;
  size_t used = 0;
};
thread_local Block block;

void* Allocate(size_t size) {
  constexpr size_t kAlign = alignof(std::max_align_t);
  if (size >= block.size - block.used) return std::malloc(size);
  void* memory = block.start + block.used;
  block.used += (size + kAlign - 1) / kAlign * kAlign;
  return memory;
}

void Deallocate(void* memory) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(memory) -
                           reinterpret_cast<uintptr_t>(block.start);
  if (offset >= block.size) std::free(memory);
}

// Set before any thread starts. With no block these are malloc and free.
[[maybe_unused]] const bool kInstalled = [] {
  pugi::set_memory_management_functions(Allocate, Deallocate);
  return true;
}();

}  // namespace

XmlMemory::XmlMemory(size_t text_bytes) {
  const size_t size =
      text_bytes * kBytesPerTextByte / kHugePageBytes * kHugePageBytes;
  if (size == 0) return;
  block.start = static_cast<char*>(std::aligned_alloc(kHugePageBytes, size));
  if (block.start == nullptr) return;
  block.size = size;
  AdviseHugePages(block.start, size);
}

XmlMemory::~XmlMemory() {
  std::free(block.start);
  block = {};
}

}  // namespace roadlens::map
