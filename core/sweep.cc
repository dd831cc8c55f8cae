#include "core/sweep.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/parallel.h"

namespace roadlens {
namespace {

// Items that two threads take from the middle outward, and on round from the
// other end, until they meet. The middle of an image is the slowest, with the
// horizon in it, and the last items should be quick ones.
class alignas(64) Stretch {
 public:
  void Set(int begin, int end) {
    begin_ = begin;
    left_ = count_ = end - begin;
    up_ = count_ / 2;
    down_ = count_ / 2 + int64_t{count_};
  }

  std::optional<int> Take(bool upward) {
    if (left_-- <= 0) return std::nullopt;
    return begin_ + static_cast<int>((upward ? up_++ : --down_) % count_);
  }

 private:
  int begin_, count_;
  std::atomic<int> left_;
  std::atomic<int64_t> up_, down_;
};

}  // namespace

// An arena of one thread still has a second slot.
int WorkerCount() { return tbb::this_task_arena::max_concurrency() + 1; }

void ParallelSweep(int count,
                   absl::FunctionRef<void(int item, int worker)> body) {
  const int64_t pairs = WorkerCount() / 2;
  std::vector<Stretch> stretches(pairs);
  for (int i = 0; i < pairs; ++i) {
    stretches[i].Set(static_cast<int>(count * int64_t{i} / pairs),
                     static_cast<int>(count * int64_t{i + 1} / pairs));
  }
  // There are as many calls as items, so each finds one.
  ParallelFor(count, [&](int) {
    const int worker =
        std::max(tbb::this_task_arena::current_thread_index(), 0);
    for (int i = worker / 2;; ++i) {
      if (const auto item = stretches[i % pairs].Take(worker % 2 == 1))
        return body(*item, worker);
    }
  });
}

}  // namespace roadlens
