#include "core/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace roadlens {

void ParallelFor(int count, absl::FunctionRef<void(int)> body) {
  // A shared counter, unlike range splitting, starts the items in order.
  std::atomic<int> next = 0;
  const auto drain = [&](int) {
    for (int i = next++; i < count; i = next++) body(i);
  };
  const int workers = std::min(count, tbb::this_task_arena::max_concurrency());
  if (workers <= 1) return drain(0);
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(0, workers, drain, tbb::simple_partitioner()); });
}

void ParallelRuns(int count, int step, absl::FunctionRef<void(int, int)> body) {
  ParallelFor((count + step - 1) / step, [&](int run) {
    body(run * step, std::min(count, (run + 1) * step));
  });
}

void WithThreads(int threads, absl::FunctionRef<void()> work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace roadlens
