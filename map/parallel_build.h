#ifndef ROADLENS_MAP_PARALLEL_BUILD_H_
#define ROADLENS_MAP_PARALLEL_BUILD_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "map/budget.h"

namespace roadlens::map {

// A part of a list of items.
struct Run {
  int index;  // Below kMaxRuns.
  int begin;
  int end;
};
inline constexpr int kMaxRuns = 32;

// Calls `job` on runs that cover `count` items, in parallel, with the outcome
// of calling it on each in order with `ledger`. Each run is first tried on an
// equal share of what is left; if that fails, it is done again in its turn, so
// `job` must start afresh each time. The work is at most twice the budget.
absl::Status BuildInParallel(
    size_t count, BuildLedger& ledger,
    absl::FunctionRef<absl::Status(const Run&, BuildLedger&)> job);

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_PARALLEL_BUILD_H_
