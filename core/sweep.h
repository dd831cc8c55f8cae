#ifndef ROADLENS_CORE_SWEEP_H_
#define ROADLENS_CORE_SWEEP_H_

#include "absl/functional/function_ref.h"

namespace roadlens {

// One more than the highest `worker` that ParallelSweep passes on this thread.
int WorkerCount();

// ParallelFor for the tiles or rows of an image. Each pair of threads works
// through its own stretch of the items before it takes another's. A thread gets
// about the same items in every sweep, so it finds its earlier work in its own
// caches. No two calls with the same `worker` overlap.
void ParallelSweep(int count,
                   absl::FunctionRef<void(int item, int worker)> body);

}  // namespace roadlens

#endif  // ROADLENS_CORE_SWEEP_H_
