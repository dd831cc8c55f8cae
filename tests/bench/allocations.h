#ifndef ROADLENS_TESTS_BENCH_ALLOCATIONS_H_
#define ROADLENS_TESTS_BENCH_ALLOCATIONS_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace roadlens::bench {

// How many times `work`, on any thread, asks operator new for `least_bytes` or
// more. A program that calls this has its operator new replaced.
int CountAllocations(size_t least_bytes, absl::FunctionRef<void()> work);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_ALLOCATIONS_H_
