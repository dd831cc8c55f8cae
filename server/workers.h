#ifndef ROADLENS_SERVER_WORKERS_H_
#define ROADLENS_SERVER_WORKERS_H_

#include <atomic>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/lease.h"
#include "server/limits.h"

namespace roadlens::server {

// The one pool that builds, renders and queries, however many clients call.
// Thread-safe.
class Workers {
 public:
  // At most `threads` threads work at a time.
  Workers(int threads, Limit queued_calls);
  ~Workers();

  // A place for this thread's call, to hold while it needs the pool. It is
  // refused, as OVERLOADED, if the queue is full and the thread has none yet.
  absl::StatusOr<Lease> Admit();
  // The same for a stream's tick, which waits however full the queue is.
  Lease AdmitAnyway();

  // Waits for a turn and runs `work`, with core/parallel.h spreading over idle
  // threads. It is stopped, as core/cancel.h describes, if this thread's call
  // is cancelled or, once it has begun, `check` fails. `work` must not call
  // Run.
  absl::Status Run(absl::FunctionRef<absl::Status()> work,
                   absl::FunctionRef<absl::Status()> check = absl::OkStatus);

  int threads() const { return threads_; }
  int admitted() const { return admitted_; }

 private:
  struct Pool;

  Lease Place();

  const int threads_;
  const Limit queued_calls_;
  std::atomic<int> admitted_ = 0;
  std::unique_ptr<Pool> pool_;
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WORKERS_H_
