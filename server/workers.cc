#include "server/workers.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

namespace roadlens::server {

struct Workers::Pool {
  explicit Pool(int threads)
      : limit(tbb::global_control::max_allowed_parallelism, threads),
        arena(threads) {}

  tbb::global_control limit;
  tbb::task_arena arena;
};

Workers::Workers(int threads)
    : pool_(std::make_unique<Pool>(
          threads > 0 ? threads : tbb::info::default_concurrency())) {}

Workers::~Workers() = default;

absl::Status Workers::Run(absl::FunctionRef<absl::Status()> work) {
  return pool_->arena.execute(work);
}

}  // namespace roadlens::server
