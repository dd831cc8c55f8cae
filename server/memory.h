#ifndef ROADLENS_SERVER_MEMORY_H_
#define ROADLENS_SERVER_MEMORY_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/claims.h"
#include "server/lease.h"
#include "server/limits.h"
#include "server/workers.h"

namespace roadlens::server {

// Keeps the process's resident memory under a limit. What it holds is measured,
// so nothing can be left out of the count; what work is about to take is
// estimated, and reserved first. Thread-safe.
class Memory {
 public:
  // `evict` frees one thing that is not in use, and returns false if none is.
  Memory(Limit limit_mib, std::function<bool()> evict);
  ~Memory();

  // Notes that what is resident now, such as assets, is never freed.
  void KeepWhatIsResident();

  // Refuses `what` as LIMIT_EXCEEDED if even an idle server would have no room.
  absl::Status CheckCouldFit(int64_t bytes, absl::string_view what) const;

  // The same, and then makes room: waits a little for other work, then frees
  // caches, or refuses it as OVERLOADED. The thread must hold no other
  // reservation.
  absl::StatusOr<Lease> Reserve(int64_t bytes, absl::string_view what);
  // Small work passes however full the server is, as it may be what frees it.
  absl::StatusOr<Lease> ReserveIfLarge(int64_t bytes, absl::string_view what) {
    return bytes > (4 << 20) ? Reserve(bytes, what) : Lease();
  }

  // For reserved work to call as it runs, since estimates can be wrong. Frees
  // caches if the process is over its limit, and is OVERLOADED if it stays so.
  absl::Status CheckWithinLimit(absl::string_view what);

  // Reserves `bytes` and runs a build, which is stopped if it turns out to need
  // more than there is.
  absl::Status Build(int64_t bytes, absl::string_view what, Workers& workers,
                     absl::FunctionRef<absl::Status()> build);

  int64_t ResidentBytes() const;
  // What running work has reserved and not yet taken.
  int64_t ReservedBytes() const;

 private:
  // Frees what is idle until `is_enough`, or returns false.
  bool Relieve(absl::FunctionRef<bool()> is_enough);
  absl::Status NoRoom(absl::string_view need, bool for_now) const;

  const Limit limit_mib_;
  const int64_t limit_bytes_;
  const std::function<bool()> evict_;
  const int statm_;  // A descriptor of /proc/self/statm.
  std::atomic<int64_t> least_bytes_;
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable released_;
  mutable Claims claims_;  // Reading it takes a new measure.
};

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_MEMORY_H_
