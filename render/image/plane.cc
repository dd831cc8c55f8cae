#include "render/image/plane.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <new>
#include <thread>

#include "render/image/pool.h"

namespace roadlens::render {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr size_t kHeaderBytes = 64;  // They name the thread that took a buffer.

constexpr size_t kMaxIdleBuffers = 512;

class BufferPool {
 public:
  std::byte* Take(size_t bytes) {
    std::byte* data = TakeIdle(bytes);
    if (data == nullptr)
      data = static_cast<std::byte*>(operator new(kHeaderBytes + bytes,
                                                  kAlignment));
    new (data) std::thread::id(std::this_thread::get_id());
    return data + kHeaderBytes;
  }

  void Give(std::byte* contents, size_t bytes) {
    std::byte* data = contents - kHeaderBytes;
    const std::lock_guard lock(mutex_);
    idle_.push_front(
        {data, bytes, *std::launder(reinterpret_cast<std::thread::id*>(data))});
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
    std::thread::id taker;
  };

  // The buffer that this thread had last is the likeliest to be in its cache.
  std::byte* TakeIdle(size_t bytes) {
    const std::thread::id self = std::this_thread::get_id();
    const std::lock_guard lock(mutex_);
    const auto any = std::ranges::find(idle_, bytes, &Idle::bytes);
    if (any == idle_.end()) return nullptr;
    const auto own = std::find_if(any, idle_.end(), [&](const Idle& idle) {
      return idle.bytes == bytes && idle.taker == self;
    });
    const auto match = own == idle_.end() ? any : own;
    std::byte* data = match->data;
    idle_.erase(match);
    idle_bytes_ -= bytes;
    return data;
  }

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
