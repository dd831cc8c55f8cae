#include "server/workers.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <list>
#include <mutex>
#include <new>

#include "core/status.h"
#include "core/task.h"
#include "server/call.h"
#include "server/errors.h"

namespace roadlens::server {
namespace {

thread_local bool has_place = false;

}  // namespace

// Each task runs on its caller's thread, in an arena of its own, so that it can
// pause without holding up another. The arenas share oneTBB's threads.
struct Workers::Pool {
  explicit Pool(int threads)
      : limit(tbb::global_control::max_allowed_parallelism, threads),
        turns(threads) {}

  absl::Status InArena(int threads, absl::FunctionRef<absl::Status()> work) {
    std::list<tbb::task_arena> own;
    {
      const std::lock_guard lock(mutex);
      if (idle.empty()) idle.emplace_back(threads);
      own.splice(own.begin(), idle, idle.begin());
    }
    const Lease arena([&] {
      const std::lock_guard lock(mutex);
      idle.splice(idle.begin(), own);
    });
    return own.front().execute(work);
  }

  tbb::global_control limit;
  Turns turns;
  std::mutex mutex;
  std::list<tbb::task_arena> idle;
};

Workers::Workers(int threads, Limit queued_calls)
    : threads_(threads),
      queued_calls_(queued_calls),
      pool_(std::make_unique<Pool>(threads)) {}

Workers::~Workers() = default;

Lease Workers::Place() {
  has_place = true;
  return Lease([this] {
    has_place = false;
    --admitted_;
  });
}

absl::StatusOr<Lease> Workers::Admit() {
  if (has_place) return Lease();
  int others = admitted_;
  do {
    if (others >= threads_ + queued_calls_.value)
      return Full("queued calls", queued_calls_);
  } while (!admitted_.compare_exchange_weak(others, others + 1));
  return Place();
}

Lease Workers::AdmitAnyway() {
  ++admitted_;
  return Place();
}

absl::Status Workers::Run(absl::FunctionRef<absl::Status()> work,
                          absl::FunctionRef<absl::Status()> check) {
  const CallScope& call = CallScope::Current();
  RETURN_IF_ERROR(call.Check());
  bool begun = false;  // Set before any other thread joins the task.
  const auto check_both = [&] {
    RETURN_IF_ERROR(call.Check());
    return begun ? check() : absl::OkStatus();
  };
  try {
    return Task::Run(pool_->turns, check_both, [&] {
      begun = true;
      return pool_->InArena(threads_, work);
    });
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

}  // namespace roadlens::server
