#ifndef ROADLENS_CORE_JOBS_H_
#define ROADLENS_CORE_JOBS_H_

#include "absl/functional/function_ref.h"

namespace roadlens {

// ParallelFor for similar jobs that use ParallelFor themselves. A job that has
// a thread to itself never waits at a barrier, so they run side by side while
// there is one for each thread, and the rest one at a time on all threads.
void ParallelJobs(int count, absl::FunctionRef<void(int)> body);

}  // namespace roadlens

#endif  // ROADLENS_CORE_JOBS_H_
