#include "core/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

#include "core/cancel.h"
#include "core/sweep.h"
#include "core/task.h"

namespace roadlens {
namespace {

// One ParallelFor. Its caller works to the end. In a task, helpers join while
// turns are spare, and leave as soon as another thread waits for one.
class Loop {
 public:
  Loop(int count, absl::FunctionRef<void(int)> body)
      : count_(count), body_(body) {}

  void Run(int most_helpers) {
    tbb::task_group helpers;
    do {
      int wanted = std::min(most_helpers - helpers_, count_ - next_ - 1);
      if (role_.task != nullptr)
        wanted = std::min(wanted, role_.task->turns().spare() - on_their_way_);
      for (; wanted > 0; --wanted) {
        ++helpers_;
        ++on_their_way_;
        helpers.run([this] { Help(); });
      }
    } while (RunItem());
    helpers.wait();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // Returns false if none was left. A shared counter, unlike range splitting,
  // starts the items in order.
  bool RunItem() {
    const int item = next_++;
    if (item >= count_) return false;
    try {
      CancellationPoint();
      body_(item);
    } catch (...) {
      next_ = count_;
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
    return true;
  }

  void Help() {
    --on_their_way_;
    const auto drain = [this] {
      while (RunItem()) {
        if (role_.task != nullptr && role_.task->turns().waiting() > 0) break;
      }
    };
    // The caller runs, when all is done, the helpers that no thread took.
    if (std::this_thread::get_id() == caller_) return;
    role_.task != nullptr ? Task::Help(role_, drain) : drain();
    --helpers_;
  }

  const int count_;
  const absl::FunctionRef<void(int)> body_;
  const Task::Role role_ = Task::CurrentRole();
  const std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<int> next_ = 0;
  std::atomic<int> helpers_ = 0;
  std::atomic<int> on_their_way_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

void ParallelFor(int count, absl::FunctionRef<void(int)> body) {
  const int threads = std::min(count, tbb::this_task_arena::max_concurrency());
  if (threads > 1) {
    tbb::this_task_arena::isolate([&] { Loop(count, body).Run(threads - 1); });
    return;
  }
  for (int item = 0; item < count; ++item) {
    CancellationPoint();
    body(item);
  }
}

void ParallelRuns(int count, int step, absl::FunctionRef<void(int, int)> body) {
  ParallelSweep((count + step - 1) / step, [&](int run, int /*worker*/) {
    body(run * step, std::min(count, (run + 1) * step));
  });
}

void WithThreads(int threads, absl::FunctionRef<void()> work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace roadlens
