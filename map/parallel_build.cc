#include "map/parallel_build.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/status.h"
#include "core/sweep.h"

namespace roadlens::map {

absl::Status BuildInParallel(
    size_t count, BuildLedger& ledger,
    absl::FunctionRef<absl::Status(const Run&, BuildLedger&)> job) {
  const int runs = static_cast<int>(std::min<size_t>(count, kMaxRuns));
  if (runs == 0) return absl::OkStatus();
  const auto run_at = [&](int i) {
    return Run{i, static_cast<int>(count * i / runs),
               static_cast<int>(count * (i + 1) / runs)};
  };
  BuildWork share;
  for (const Resource<BuildWork>& resource : BuildWork::kResources) {
    share.*resource.counter = ledger.Left(resource.counter) / runs;
  }
  std::array<std::optional<BuildWork>, kMaxRuns> spent;
  // A sweep, so that each thread finds its earlier passes in its own caches.
  ParallelSweep(runs, [&](int i, int /*worker*/) {
    BuildLedger own(share);
    if (job(run_at(i), own).ok()) spent[i] = own.spent();
  });
  for (int i = 0; i < runs; ++i) {
    if (BuildLedger trial = ledger; spent[i] && trial.Charge(*spent[i])) {
      ledger = trial;
    } else {
      RETURN_IF_ERROR(job(run_at(i), ledger));
    }
  }
  return absl::OkStatus();
}

}  // namespace roadlens::map
