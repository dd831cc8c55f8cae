#include "core/jobs.h"

#include <oneapi/tbb/task_arena.h>

#include "core/parallel.h"

namespace roadlens {

void ParallelJobs(int count, absl::FunctionRef<void(int)> body) {
  const int side_by_side =
      count - count % tbb::this_task_arena::max_concurrency();
  ParallelFor(side_by_side, body);
  for (int job = side_by_side; job < count; ++job) body(job);
}

}  // namespace roadlens
