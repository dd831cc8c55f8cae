#include "render/image/plane.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <new>

#include "render/image/pool.h"

namespace roadlens::render {
namespace {

constexpr std::align_val_t kAlignment{64};

constexpr size_t kMaxIdleBuffers = 512;

class BufferPool {
 public:
  std::byte* Take(size_t bytes) {
    {
      const std::lock_guard lock(mutex_);
      // The most recently released buffer is the likeliest to be in cache.
      const auto match = std::ranges::find(idle_, bytes, &Idle::bytes);
      if (match != idle_.end()) {
        std::byte* data = match->data;
        idle_.erase(match);
        idle_bytes_ -= bytes;
        return data;
      }
    }
    return static_cast<std::byte*>(operator new(bytes, kAlignment));
  }

  void Give(std::byte* data, size_t bytes) {
    const std::lock_guard lock(mutex_);
    idle_.push_front({data, bytes});
    idle_bytes_ += bytes;
    Shrink(kMaxIdleBuffers);
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    Shrink(0);
  }

 private:
  struct Idle {
    std::byte* data;
    size_t bytes;
  };

  void Shrink(size_t max_buffers) {
    while (idle_bytes_ > kMaxIdleBufferBytes || idle_.size() > max_buffers) {
      operator delete(idle_.back().data, kAlignment);
      idle_bytes_ -= idle_.back().bytes;
      idle_.pop_back();
    }
  }

  std::mutex mutex_;
  std::deque<Idle> idle_;
  size_t idle_bytes_ = 0;
};

BufferPool& Pool() {
  // Never destroyed, as static planes may be released after it would be.
  static auto* const pool = new BufferPool;
  return *pool;
}

}  // namespace

void BufferReleaser::operator()(std::byte* data) const {
  Pool().Give(data, bytes);
}

void ReleaseIdleBuffers() { Pool().Clear(); }

Buffer AcquireBuffer(size_t bytes) { return {Pool().Take(bytes), {bytes}}; }

}  // namespace roadlens::render
