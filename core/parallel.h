#ifndef ROADLENS_CORE_PARALLEL_H_
#define ROADLENS_CORE_PARALLEL_H_

#include "absl/functional/function_ref.h"

namespace roadlens {

// Calls body(0) to body(count - 1) on the current oneTBB arena and waits.
// Items start in order, so put the slowest first. While it waits, the calling
// thread runs no unrelated work, so the caller may hold a lock.
void ParallelFor(int count, absl::FunctionRef<void(int)> body);

// Calls body(begin, end) on runs of `step` items that cover [0, count). The
// runs do not depend on the number of threads.
void ParallelRuns(int count, int step, absl::FunctionRef<void(int, int)> body);

// Runs `work` with ParallelFor on `threads` threads, even above the number of
// cores.
void WithThreads(int threads, absl::FunctionRef<void()> work);

}  // namespace roadlens

#endif  // ROADLENS_CORE_PARALLEL_H_
